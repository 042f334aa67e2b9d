// warpdiff dashboard: the results as a web page.
#include "harness/base/error.h"
#include "harness/base/output.h"
#include "harness/cli/settings.h"
#include "harness/report/dashboard.h"

// The page is published, so it names the database from the current folder, or by its base name.
static char *public_db_option(const CliArgs *args) {
  g_autofree char *whole = g_canonicalize_filename(args->db, NULL);
  g_autofree char *current = g_get_current_dir();
  g_autofree char *prefix = g_strconcat(current, "/", NULL);
  if (g_str_has_prefix(whole, prefix))
    return settings_db_option(&(CliArgs){.db = whole + strlen(prefix)});
  return settings_db_option(&(CliArgs){.db = strrchr(whole, '/') + 1});
}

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
      !(store = store_open(args.db, false, &error)) ||
      !output_check(OUTPUT_DASHBOARD, output, &error))
    return cli_fail(error);
  g_autofree char *db = public_db_option(&args), *shown = g_filename_display_name(output);
  unsigned bugs = 0;
  if (!dashboard_write(store, db, output, &bugs, &error))
    return cli_fail(error);
  if (args.json)
    cli_print_json(g_variant_new_parsed("{'file': <%^ay>, 'bugs': <%u>}", output, bugs));
  else
    g_print("Wrote %s, with %u bug%s. Open it in a browser.\n", shown, bugs, bugs == 1 ? "" : "s");
  return EXIT_CLEAN;
}
