// warpdiff list: the stored bugs.
#include "harness/bugs/naming.h"
#include "harness/cli/settings.h"
#include "harness/report/describe.h"
#include <inttypes.h>

int cmd_list(int argc, char **argv) {
  gboolean all = FALSE;
  const GOptionEntry options[] = {
      {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Also list duplicates", NULL}, {0}};
  const CliCommand command = {"",
                              "Lists the bugs found so far.",
                              "Examples:\n  warpdiff list\n  warpdiff list --all --json",
                              options,
                              0,
                              0};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Store) store = NULL;
  g_autoptr(GPtrArray) bugs = NULL;
  gint64 open[2];
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !(store = store_open(args.db, false, &error)) || !(bugs = store_bugs(store, all, &error)) ||
      !store_count_open(store, &open[0], &open[1], &error))
    return cli_fail(error);
  if (!args.json)
    g_print(bugs->len ? "ID     STATUS        HITS  OPS  TITLE\n" : "No bugs are stored.\n");
  for (unsigned i = 0; i < bugs->len; i++) {
    const Bug *bug = bugs->pdata[i];
    Naming naming;
    if (!naming_of_bug(store, bug, &naming, &error))
      return cli_fail(error);
    if (args.json) {
      g_autoptr(GVariantDict) fields = describe_fields(&bugs_table, bug);
      naming_add_fields(naming, fields);
      cli_print_json(g_variant_dict_end(fields));
    } else {
      g_autofree char *title = naming_title(naming, bug->title);
      g_print("B%-5" PRId64 " %-9s %8" PRId64 " %4" PRId64 "  %s\n", bug->id, bug->status,
              bug->hits, bug->ops, title);
    }
  }
  g_autofree char *db = settings_db_option(&args);
  if (open[0])
    g_printerr("Divergences not yet triaged: %" PRId64 ", from D%" PRId64
               " on. Run `warpdiff reduce%s`.\n",
               open[0], open[1], db);
  return EXIT_CLEAN;
}
