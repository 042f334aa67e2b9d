// warpdiff dashboard: the results as a web page.
#include "harness/base/error.h"
#include "harness/cli/settings.h"
#include "harness/report/dashboard.h"

int cmd_dashboard(int argc, char **argv) {
  g_autofree char *output = NULL;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The page to write", "FILE"}, {0}};
  const CliCommand command = {
      "-o FILE",
      "Writes one HTML page with what is new, every bug, its versions, and plots.",
      "Examples:\n  warpdiff dashboard -o results/dashboard.html\n"
      "  warpdiff dashboard --db team.db -o public/index.html",
      options,
      0,
      0};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Store) store = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !(output ||
        wd_fail(&error, WD_ERROR_INPUT, "name the page: warpdiff dashboard -o FILE.html")) ||
      !cli_check_other_file(&args, "-o", output, &error) ||
      !(store = store_open(args.db, false, &error)))
    return cli_fail(error);
  g_autofree char *db = settings_db_option(&args), *shown = g_filename_display_name(output);
  unsigned bugs = 0;
  if (!dashboard_write(store, db, output, &bugs, &error))
    return cli_fail(error);
  if (args.json)
    cli_print_json(g_variant_new_parsed("{'file': <%^ay>, 'bugs': <%u>}", output, bugs));
  else
    g_print("Wrote %s, with %u bug%s. Open it in a browser.\n", shown, bugs, bugs == 1 ? "" : "s");
  return EXIT_CLEAN;
}
