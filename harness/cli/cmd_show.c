// warpdiff show: one bug or divergence, in full.
#include "harness/base/error.h"
#include "harness/cli/settings.h"
#include "harness/report/describe.h"

int cmd_show(int argc, char **argv) {
  const CliCommand command = {
      "ID",
      "Shows a bug or a divergence: its kernel, what went wrong, and in which builds.",
      "Examples:\n  warpdiff show B7\n  warpdiff show D1234 --json",
      NULL,
      1,
      1};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  if (!cli_parse(&command, argc, argv, &args, &error))
    return cli_fail(error);
  gint64 id;
  char letter = settings_parse_id(args.operands[0], &id);
  if (!letter)
    wd_fail(&error, WD_ERROR_INPUT, "\"%s\" is not an id, such as B7 or D1234; see `warpdiff list`",
            args.operands[0]);
  g_autoptr(Store) store = letter ? store_open(args.db, false, &error) : NULL;
  g_autoptr(Description) description =
      store ? (letter == 'B' ? describe_bug : describe_divergence)(store, id, &error) : NULL;
  if (!description)
    return cli_fail(error);
  if (args.json)
    cli_print_json(g_variant_dict_end(description->fields));
  else
    g_print("%s", description->text->str);
  return EXIT_CLEAN;
}
