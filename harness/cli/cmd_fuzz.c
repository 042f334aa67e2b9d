// warpdiff fuzz: runs a campaign.
#include "harness/base/process.h"
#include "harness/cli/changes.h"
#include "harness/cli/progress.h"
#include "harness/cli/settings.h"
#include <inttypes.h>

#define DEFAULT_SECONDS 600

static void print_start(const Config *config, const Lab *lab, const Matrix *matrix) {
  for (unsigned i = 0; i < matrix->notes->len; i++)
    g_printerr("%s\n", (char *)matrix->notes->pdata[i]);
  g_printerr("Fuzzing on %s from seed %" PRIu64 ", %u jobs, with these builds for %s:\n",
             device_info(lab->device)->name, config->seed, config->jobs, lab->arch);
  for (unsigned i = 0; i < matrix->builds->len; i++) {
    const Build *build = matrix->builds->pdata[i];
    g_printerr("  %s%s\n", build->name, trial_can_run(lab, build) ? "" : "  (compiled, not run)");
  }
}

static void print_json(const Config *config, const Lab *lab, const Matrix *matrix,
                       const CampaignSummary *s, const Display *display, const Changes *changes) {
  const Tally *t = &s->tally;
  cli_print_json(g_variant_new_parsed(
      "{'device': <%s>, 'kernels': <%t>, 'builds': <%u>, 'divergences': <%x>, 'bugs': <%x>,"
      " 'new_bugs': <%x>, 'seconds': <%d>, 'median_ops': <%u>, 'compiler_cpu_share': <%d>,"
      " 'campaign': <%x>, 'seed': <%t>, 'compared': <%t>, 'regressed': <%u>, 'queued': <%x>,"
      " 'unconfirmed': <%x>, 'suspect': <%x>, 'first_bug_seconds': <%md>, 'cpu_busy': <%d>,"
      " 'main_megabytes': <%d>, 'worker_megabytes': <%d>, 'interrupted': <%b>, 'baseline': "
      "<%m@a{sv}>}",
      device_info(lab->device)->gpu ? "gpu" : "cpu", s->totals.kernels, matrix->builds->len,
      t->divergences, t->bugs, t->new_bugs, s->totals.seconds, s->median_ops, s->compiler_cpu_share,
      s->id, config->seed, s->totals.compared,
      changes ? changes->counts[CHANGE_REGRESSED] : display->regressed, t->queued, t->unconfirmed,
      t->suspect, display->new_bugs > 0, display->first_bug_seconds, s->cpu_busy, s->main_megabytes,
      s->worker_megabytes, process_interrupted(), changes ? changes_to_json(changes) : NULL));
}

static void print_summary(const CliArgs *args, const Lab *lab, const Matrix *matrix,
                          const CampaignSummary *s) {
  g_print("%s%" PRIu64 " kernels in %u builds, in %.0f s (%.1f a second).\n"
          "%" PRId64 " divergences from %" PRId64 " bugs, %" PRId64 " of them new.\n",
          process_interrupted() ? "Stopped early; all results so far are kept.\n" : "",
          s->totals.kernels, matrix->builds->len, s->totals.seconds,
          (double)s->totals.kernels / s->totals.seconds, s->tally.divergences, s->tally.bugs,
          s->tally.new_bugs);
  if (!device_info(lab->device)->gpu)
    g_print("Kernels ran on the CPU, so no GPU code was checked.\n");
  g_autofree char *db = settings_db_option(args);
  display_advice(&s->tally, db);
  if (!s->tally.divergences)
    g_print("For a longer run with new seeds:\n  warpdiff fuzz --time 1h%s\n", db);
}

static Changes *sort_hits(const Lab *lab, const Matrix *matrix, const Toolchain *baseline,
                          Store *store, gint64 campaign, GError **error) {
  g_autoptr(GPtrArray) today = matrix_toolchains(matrix);
  g_autoptr(GPtrArray) bugs = store_campaign_bugs(store, campaign, error);
  const Comparison comparison = {store, lab, baseline, today, campaign};
  return bugs ? changes_new(&comparison, bugs, error) : NULL;
}

static int run(const CliArgs *args, const Config *config, const Lab *lab, const Matrix *matrix,
               const Toolchain *baseline, Store *store) {
  g_autoptr(GError) error = NULL;
  Lab triage_lab = *lab;
  // A GPU in exclusive mode refuses a second context, and then the two share one.
  bool own = config->triage.enabled && device_info(lab->device)->gpu;
  g_autoptr(Device) second = own ? device_open(DEVICE_GPU, 0, NULL) : NULL;
  triage_lab.device = second ? second : lab->device;
  print_start(config, lab, matrix);
  Display display;
  display_begin(&display);
  CampaignSummary summary;
  bool ok =
      campaign_run(config, lab, &triage_lab, matrix, store, &display.listener, &summary, &error);
  display_end(&display);
  g_autoptr(Changes) changes = NULL;
  bool sorting = baseline && !process_interrupted();
  if (!ok || (sorting && !(changes = sort_hits(lab, matrix, baseline, store, summary.id, &error))))
    return cli_fail(error);
  if (args->json)
    print_json(config, lab, matrix, &summary, &display, changes);
  else
    print_summary(args, lab, matrix, &summary);
  if (changes && !args->json)
    changes_print(changes);
  const Tally *t = &summary.tally;
  bool news = changes    ? changes_are_bad(changes) || changes->counts[CHANGE_SKIP]
              : baseline ? t->bugs
                         : t->new_bugs || display.new_bugs || display.regressed;
  return news || t->queued || t->suspect ? EXIT_FOUND : EXIT_CLEAN;
}

int cmd_fuzz(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  gboolean no_triage = FALSE;
  const GOptionEntry options[] = {
      {"time", 0, 0, G_OPTION_ARG_STRING, &flags.time, "Stop after this long (10m)", "TIME"},
      {"count", 0, 0, G_OPTION_ARG_STRING, &flags.count, "Stop after this many kernels", "N"},
      {"seed", 0, 0, G_OPTION_ARG_STRING, &flags.seed, "The first seed (a fresh one)", "N"},
      {"family", 0, 0, G_OPTION_ARG_STRING, &flags.family, "Kinds of kernel (all)", "F,…"},
      {"toolchain", 0, 0, G_OPTION_ARG_STRING, &flags.toolchain, "Test only these", "T,…"},
      {"jobs", 'j', 0, G_OPTION_ARG_STRING, &flags.jobs, "Compilers at once (one a core)", "N"},
      {"no-triage", 0, 0, G_OPTION_ARG_NONE, &no_triage, "Only store divergences", NULL},
      CHANGES_OPTION(flags),
      SETTINGS_LAB_OPTIONS(flags),
      {0}};
  const CliCommand command = {
      "",
      "Compiles random kernels in many builds, runs them, and reduces what goes wrong to bugs.",
      "Examples:\n  warpdiff fuzz --time 10m\n"
      "  warpdiff fuzz --count 5000 --seed 1 --family arith --toolchain nvrtc,clang@22\n"
      "  warpdiff fuzz --toolchain nvrtc@13.0 --baseline nvrtc@12.9\n"
      "  warpdiff fuzz --config configs/nightly.yaml",
      options,
      0,
      0};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_autoptr(Config) config = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !(config = settings_load(&args, &flags, &error)) || !store_check(args.db, &error))
    return cli_fail(error);
  config->time = config->time == 0 && !config->count ? DEFAULT_SECONDS : config->time;
  config->triage.enabled &= !no_triage;
  g_auto(GStrv) toolchains = settings_split(flags.toolchain);
  g_autoptr(Bench) bench = settings_open_bench(config, &error);
  const Toolchain *baseline = NULL;
  g_autoptr(Matrix) matrix = NULL;
  g_autoptr(Store) store = NULL;
  if (!bench ||
      (flags.baseline && !(baseline = baseline_find(bench->toolchains, flags.baseline, &error))) ||
      !(matrix = matrix_new(&bench->lab, config, (const char *const *)toolchains, &error)) ||
      (baseline && !matrix_add_baseline(matrix, &bench->lab, config, baseline, &error)) ||
      !(store = store_open(args.db, true, &error)))
    return cli_fail(error);
  return run(&args, config, &bench->lab, matrix, baseline, store);
}
