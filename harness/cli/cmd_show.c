// warpdiff show: one bug or divergence, in full or as a case file.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/words.h"
#include "harness/cli/settings.h"
#include "harness/report/describe.h"
#include "harness/report/export.h"
#include "harness/report/report.h"

static int write_case(const CliArgs *args, Store *store, char letter, gint64 id,
                      const char *folder) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Toolchains) set = toolchains_discover();
  g_autoptr(Report) report = report_load(store, set, letter, id, &error);
  if (!report)
    return cli_fail(error);
  const Failure *failure = report->failure;
  g_autoptr(GPtrArray) words = export_case(failure, set, folder, &error);
  if (!words)
    return cli_fail(error);
  if (failure_is_on_host(failure))
    g_printerr("%s is in a compiler for the CPU, and `check` tries those for CUDA.\n",
               failure->test->name);
  g_autofree char *next = process_quote(words_get(words));
  g_autofree char *shown = g_filename_display_name(folder), *command = g_utf8_make_valid(next, -1);
  if (args->json)
    cli_print_json(g_variant_new_parsed("{'id': <%s>, 'folder': <%^ay>, 'next': <%^ay>}",
                                        failure->test->name, folder, next));
  else
    g_print("Wrote %s as a case in %s\nNext: %s\n", failure->test->name, shown, command);
  return EXIT_CLEAN;
}

static int describe(const CliArgs *args, Store *store, char letter, gint64 id) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Description) description = NULL;
  if (letter == 'B')
    description = describe_bug(store, id, &error);
  else
    description = describe_divergence(store, id, &error);
  if (!description)
    return cli_fail(error);
  if (args->json)
    cli_print_json(g_variant_dict_end(description->fields));
  else
    g_print("%s", description->text->str);
  return EXIT_CLEAN;
}

int cmd_show(int argc, char **argv) {
  g_autofree char *folder = NULL;
  const GOptionEntry options[] = {{"case", 0, 0, G_OPTION_ARG_FILENAME, &folder,
                                   "Write it as a case file, in this new folder", "DIR"},
                                  {0}};
  const CliCommand command = {
      "ID",
      "Shows a bug or a divergence: its kernel, what went wrong, and in which builds.",
      "Examples:\n  warpdiff show B7\n  warpdiff show D1234 --json\n  warpdiff show B7 --case b7",
      options,
      1,
      1};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  if (!cli_parse(&command, argc, argv, &args, &error))
    return cli_fail(error);
  gint64 id;
  char letter = settings_parse_id(args.operands[0], &id);
  if (!letter) {
    wd_fail(&error, WD_ERROR_INPUT, "\"%s\" is not an id, such as B7 or D1234; see `warpdiff list`",
            args.operands[0]);
    return cli_fail(error);
  }
  g_autoptr(Store) store = store_open(args.db, false, &error);
  if (!store)
    return cli_fail(error);
  if (folder)
    return write_case(&args, store, letter, id, folder);
  return describe(&args, store, letter, id);
}
