// warpdiff fuzz: runs a campaign.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/cli/settings.h"
#include "harness/cli/summary.h"
#include <inttypes.h>

#define DEFAULT_SECONDS 600
#define MAX_SHARDS 100000

// What a campaign runs with, in the order in which it is made.
typedef struct {
  Plan plan;
  Store *store;
  Bench *bench;
  const Toolchain *baseline;
  Matrix *matrix;
  Fleet *fleet;
} Setup;

static void setup_clear(Setup *s) {
  g_clear_pointer(&s->fleet, fleet_close);
  g_clear_pointer(&s->matrix, matrix_free);
  g_clear_pointer(&s->bench, settings_close_bench);
  store_close(s->store);
  plan_clear(&s->plan);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setup, setup_clear)

// Job arrays count from 0 or from 1, so 0/N is N/N.
static bool read_shard(const char *text, Plan *plan, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text ? text : "1/1", "/", -1);
  guint64 shard, shards;
  if (g_strv_length(parts) != 2 ||
      !g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_SHARDS, &shards, NULL) ||
      !g_ascii_string_to_unsigned(parts[0], 10, 0, shards, &shard, NULL))
    return wd_fail(error, WD_ERROR_INPUT,
                   "--shard: \"%s\" is not like 2/4, the second of four; there may be up to %d",
                   text, MAX_SHARDS);
  plan->shard = (unsigned)(shard ? shard : shards);
  plan->shards = (unsigned)shards;
  return true;
}

static bool fail_to_change(const char *option, GError **error) {
  return wd_fail(error, WD_ERROR_INPUT,
                 "%s: the campaign to resume has another; leave it out, or start a new campaign",
                 option);
}

static bool resume(Setup *s, const char *db, const SettingFlags *flags, GError **error) {
  Config *config = s->plan.config;
  double time = config->time;
  guint64 count = config->count;
  g_auto(GStrv) families = g_strdupv(config->families);
  if (!(s->store = store_open(db, config->has_seed, error)) ||
      !plan_resume(&s->plan, s->store, error))
    return false;
  if (!s->plan.row) // With a seed, one command line both starts a campaign and resumes it.
    return config->has_seed ||
           wd_fail(error, WD_ERROR_INPUT, "%s: there is no such campaign to resume", db);
  config->time = flags->time ? time : config->time;
  if (flags->count && count != config->count)
    return fail_to_change("--count", error);
  if (flags->family &&
      !g_strv_equal((const char *const *)families, (const char *const *)config->families))
    return fail_to_change("--family", error);
  if (flags->baseline && !s->plan.baseline)
    return fail_to_change("--baseline", error);
  g_printerr("Resuming campaign %" PRId64 " with its own settings, after %" PRId64 " kernels.\n",
             s->plan.row->id, s->plan.row->kernels);
  return true;
}

// A resumed campaign's builds are in its config, with those of its baseline.
static bool choose_builds(Setup *s, const SettingFlags *flags, GError **error) {
  const Lab *lab = &s->bench->lab;
  bool fresh = !s->plan.row;
  const char *baseline = fresh ? flags->baseline : s->plan.baseline;
  g_auto(GStrv) toolchains = settings_split(fresh ? flags->toolchain : NULL);
  if ((baseline && !(s->baseline = baseline_find(lab->toolchains, baseline, error))) ||
      !(s->matrix = matrix_new(lab, s->plan.config, (const char *const *)toolchains, error)))
    return false;
  if (!fresh || !baseline)
    return true;
  s->plan.baseline = g_strdup(s->baseline->name);
  return matrix_add_baseline(s->matrix, lab, s->plan.config, s->baseline, error);
}

static void print_notes(const GPtrArray *notes) {
  for (unsigned i = 0; i < notes->len; i++)
    g_printerr("%s\n", (char *)notes->pdata[i]);
}

static void print_start(const Setup *s) {
  const Lab *lab = &s->bench->lab;
  print_notes(s->matrix->notes);
  print_notes(s->fleet->notes);
  g_printerr("Fuzzing on %s", device_info(lab->device)->name);
  if (s->fleet->count > 1)
    g_printerr(" (%u GPUs)", s->fleet->count);
  if (s->plan.shards > 1)
    g_printerr(" as shard %u of %u", s->plan.shard, s->plan.shards);
  g_printerr(" from seed %" PRIu64 ", %u jobs, with these builds for %s:\n", s->plan.config->seed,
             s->plan.config->jobs, lab->arch);
  for (unsigned i = 0; i < s->matrix->builds->len; i++) {
    const Build *build = s->matrix->builds->pdata[i];
    g_printerr("  %s%s\n", build->name, trial_can_run(lab, build) ? "" : "  (compiled, not run)");
  }
}

static int run(Setup *s, const CliArgs *args, const char *junit_path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Junit) junit = junit_new("warpdiff.fuzz");
  g_autoptr(GHashTable) regressed = g_hash_table_new(NULL, NULL);
  Display display;
  display_begin(&display);
  display.regressed_ids = regressed;
  CampaignSummary campaign;
  bool ok =
      campaign_run(&s->plan, s->fleet, s->matrix, s->store, &display.listener, &campaign, &error);
  display_end(&display);
  g_autoptr(GPtrArray) bugs = ok ? store_campaign_bugs(s->store, campaign.id, &error) : NULL;
  if (!bugs)
    return cli_fail(error);
  g_autoptr(GPtrArray) today = matrix_toolchains(s->matrix);
  const Comparison comparison = {s->store, &s->bench->lab, s->baseline, today, campaign.id};
  g_autoptr(Changes) changes = NULL;
  if (s->baseline && !process_interrupted() && !(changes = changes_new(&comparison, bugs, &error)))
    return cli_fail(error);
  const Summary summary = {&s->plan, s->fleet, s->matrix, &campaign, &display, bugs, changes};
  summary_print(&summary, args);
  summary_add_cases(&summary, junit);
  return !junit_path || junit_write(junit, junit_path, &error) ? summary_status(&summary)
                                                               : cli_fail(error);
}

int cmd_fuzz(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  gboolean no_triage = FALSE, resuming = FALSE;
  const GOptionEntry options[] = {
      {"time", 0, 0, G_OPTION_ARG_STRING, &flags.time, "Stop after this long (10m)", "TIME"},
      {"count", 0, 0, G_OPTION_ARG_STRING, &flags.count, "Stop after this many kernels", "N"},
      {"seed", 0, 0, G_OPTION_ARG_STRING, &flags.seed, "The first seed (a fresh one)", "N"},
      {"family", 0, 0, G_OPTION_ARG_STRING, &flags.family, "Kinds of kernel (all)", "F,…"},
      {"toolchain", 0, 0, G_OPTION_ARG_STRING, &flags.toolchain, "Test only these", "T,…"},
      {"jobs", 'j', 0, G_OPTION_ARG_STRING, &flags.jobs, "Compilers at once (one a core)", "N"},
      {"no-triage", 0, 0, G_OPTION_ARG_NONE, &no_triage, "Only store divergences", NULL},
      {"shard", 0, 0, G_OPTION_ARG_STRING, &flags.shard, "Run one of N equal parts", "I/N"},
      {"resume", 0, 0, G_OPTION_ARG_NONE, &resuming, "Go on with the last campaign", NULL},
      CHANGES_OPTIONS(flags),
      SETTINGS_LAB_OPTIONS(flags),
      {0}};
  const CliCommand command = {
      "",
      "Compiles random kernels in many builds, runs them, and reduces what goes wrong to bugs.",
      "Examples:\n  warpdiff fuzz --time 10m\n"
      "  warpdiff fuzz --count 5000 --seed 1 --family arith --toolchain nvrtc,clang@22\n"
      "  warpdiff fuzz --toolchain nvrtc@13.0 --baseline nvrtc@12.9\n"
      "  warpdiff fuzz --time 8h --seed 7000000 --shard 2/4 --resume\n"
      "  warpdiff fuzz --config configs/nightly.yaml",
      options,
      0,
      0};
  g_autoptr(GError) error = NULL;
  g_auto(CliArgs) args = {0};
  g_auto(Setup) s = {0};
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !(s.plan.config = settings_load(&args, &flags, &error)) ||
      !read_shard(flags.shard, &s.plan, &error) || !store_check(args.db, &error))
    return cli_fail(error);
  Config *config = s.plan.config;
  config->has_seed |= flags.seed != NULL;
  config->time = config->time == 0 && !config->count ? DEFAULT_SECONDS : config->time;
  config->triage.enabled &= !no_triage;
  if ((resuming && !resume(&s, args.db, &flags, &error)) ||
      !(s.bench = settings_open_bench(config, &error)) || !choose_builds(&s, &flags, &error) ||
      (!s.store && !(s.store = store_open(args.db, true, &error))))
    return cli_fail(error);
  s.fleet = fleet_open(&s.bench->lab, config->triage.enabled, &error);
  if (!s.fleet)
    return cli_fail(error);
  print_start(&s);
  return run(&s, &args, flags.junit);
}
