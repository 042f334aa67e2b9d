// warpdiff reduce: triages one divergence, one bug's kernel, or all that are queued.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/cli/file_targets.h"
#include "harness/cli/progress.h"
#include "harness/cli/settings.h"
#include "harness/report/describe.h"

static int reduce_queue(const CliArgs *args, const Config *config, const Runner *runner,
                        Store *store) {
  g_autoptr(GError) error = NULL;
  Display display;
  display_begin(&display);
  Tally tally;
  bool ok = campaign_drain(config, runner, store, &display.listener, &error);
  display_end(&display);
  if (!ok || !store_tally(store, 0, &tally, &error))
    return cli_fail(error);
  g_autofree char *db = settings_db_option(args);
  if (args->json) {
    cli_print_json(g_variant_new_parsed("{'new_bugs': <%u>, 'queued': <%x>, 'suspect': <%x>}",
                                        display.new_bugs, tally.queued, tally.suspect));
  } else {
    g_print("%u new bugs.\n", display.new_bugs);
    if (tally.queued && !process_interrupted())
      g_print("Some need a toolchain, a device or an architecture that is not here.\n");
    display_advice(&tally, db);
  }
  if (display.new_bugs || display.regressed)
    return EXIT_FOUND;
  if (process_interrupted())
    return EXIT_STOPPED;
  if (tally.queued)
    return EXIT_UNTESTED;
  return EXIT_CLEAN;
}

static int reduce_one(const CliArgs *args, const Config *config, const Runner *runner, Store *store,
                      Divergence *divergence) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Triage) triage = triage_new(store, runner, config, NULL, NULL, &error);
  if (!triage || !triage_divergence(triage, divergence, &error))
    return cli_fail(error);
  g_autoptr(Description) description = describe_divergence(store, divergence->id, &error);
  if (!description)
    return cli_fail(error);
  if (args->json)
    cli_print_json(g_variant_dict_end(description->fields));
  else
    g_print("%s", description->text->str);
  if (g_str_equal(divergence->state, "unconfirmed"))
    return EXIT_UNTESTED;
  return EXIT_CLEAN;
}

// For a bug, the divergence that its kernel came from.
static Divergence *load_target(Store *store, const char *target, GError **error) {
  gint64 id;
  char letter = settings_parse_id(target, &id);
  if (letter == 'D')
    return store_load(store, &divergences_table, id, error);
  g_autoptr(Bug) bug = settings_load_bug(store, target, error);
  if (!bug)
    return NULL;
  return store_example(store, bug, error);
}

static int reduce_stored(const CliArgs *args, const SettingFlags *flags) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Config) config = settings_load(args, flags, &error);
  if (!config)
    return cli_fail(error);
  g_autoptr(Store) store = store_open(args->db, false, &error);
  if (!store)
    return cli_fail(error);
  g_autoptr(Divergence) divergence = NULL;
  if (*args->operands) {
    divergence = load_target(store, *args->operands, &error);
    if (!divergence)
      return cli_fail(error);
  }
  g_autoptr(Runner) runner = settings_open_runner(config, &error);
  if (!runner)
    return cli_fail(error);
  if (divergence)
    return reduce_one(args, config, runner, store, divergence);
  return reduce_queue(args, config, runner, store);
}

// An option for the other kind of target would be dropped.
static bool check_options(bool is_file, const SettingFlags *flags, const char *output,
                          GError **error) {
  const CheckingGiven *given = &checking_given;
  if (is_file && flags->arch)
    return wd_fail(error, WD_ERROR_INPUT,
                   "--arch is for bugs and divergences; your file is built for the GPU, or with "
                   "none for the `arch` of --config");
  if (!is_file && (output || file_target_time || given->toolchains || given->includes ||
                   given->defines || given->ignore || given->timeout))
    return wd_fail(
        error, WD_ERROR_INPUT,
        "-o, --time, --toolchain, -I, -D, --ignore and --timeout are for your own files; "
        "`warpdiff show ID --case DIR` writes a stored kernel out");
  return true;
}

int cmd_reduce(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  g_autofree char *output = NULL;
  const GOptionEntry options[] = {
      {"jobs", 'j', 0, G_OPTION_ARG_STRING, &flags.jobs, "Reductions at once (one a core)", "N"},
      SETTINGS_RUNNER_OPTIONS(flags),
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Where your reduced file goes (stdout)",
       "FILE"},
      FILE_TARGET_OPTIONS,
      {0}};
  const CliCommand command = {
      "[TARGET]",
      "Reduces a divergence, a bug, a case file, a program or a recording.\n"
      "With no target, triages all that is queued.",
      "Examples:\n  warpdiff reduce\n  warpdiff reduce D1234\n"
      "  warpdiff reduce scan.yaml -o small.cu",
      options,
      0,
      1};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  if (!checking_parse(&command, argc, argv, &args, &error))
    return cli_fail(error);
  checking_given.device = flags.device;
  bool is_file = checking_given.run || (*args.operands && file_target_is(*args.operands));
  if (!check_options(is_file, &flags, output, &error))
    return cli_fail(error);
  if (is_file)
    return file_target_reduce(&args, output);
  return reduce_stored(&args, &flags);
}
