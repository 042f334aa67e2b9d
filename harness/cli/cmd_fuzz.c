// warpdiff fuzz: runs a campaign.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/cli/junit_file.h"
#include "harness/cli/settings.h"
#include "harness/cli/summary.h"
#include <inttypes.h>

#define DEFAULT_SECONDS 600
#define MAX_SHARDS 100000

// What a campaign runs with, in the order in which it is made.
typedef struct {
  Plan plan;
  Store *store;
  Runner *runner;
  const Toolchain *baseline;
  Matrix *matrix;
  Devices *devices;
} Setup;

static void setup_clear(Setup *s) {
  g_clear_pointer(&s->devices, devices_close);
  g_clear_pointer(&s->matrix, matrix_free);
  g_clear_pointer(&s->runner, runner_close);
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
  plan->has_shard = text != NULL;
  return true;
}

static bool open_store(Setup *s, const char *db, bool create, GError **error) {
  s->store = store_open(db, create, error);
  if (!s->store)
    return false;
  s->plan.claims = claims_open(db, error);
  return s->plan.claims != NULL;
}

// With a seed, one command line both starts a campaign and resumes it.
static bool resume(Setup *s, const char *db, GError **error) {
  bool may_start = s->plan.config->has_seed;
  if (!open_store(s, db, may_start, error) || !plan_resume(&s->plan, s->store, error))
    return false;
  if (!s->plan.row && !may_start)
    return wd_fail(error, WD_ERROR_INPUT, "%s: there is no such campaign to resume", db);
  return true;
}

static bool choose_baseline(Setup *s, const char *spec, GError **error) {
  Plan *plan = &s->plan;
  if (!spec)
    spec = plan->baseline;
  if (!spec)
    return true;
  s->baseline = baseline_find(s->runner->toolchains, spec, error);
  if (!s->baseline)
    return false;
  if (plan->row && g_strcmp0(plan->baseline, s->baseline->name) != 0)
    return plan_refuse(plan, "--baseline", plan->baseline ? plan->baseline : "none",
                       s->baseline->name, error);
  record_set(&plan->baseline, s->baseline->name);
  return true;
}

static bool make_matrix(Setup *s, const char *toolchain_list, GError **error) {
  const Runner *runner = s->runner;
  const Config *config = s->plan.config;
  if (s->plan.row && !toolchain_list && !config->builds) {
    s->matrix = matrix_from_rows(runner, s->plan.stored_builds, config->jobs, error);
    return s->matrix != NULL;
  }
  g_auto(GStrv) toolchains = settings_split(toolchain_list);
  s->matrix = matrix_new(runner, config, (const char *const *)toolchains, error);
  if (!s->matrix)
    return false;
  if (!s->baseline)
    return true;
  return matrix_add_baseline(s->matrix, runner, config, s->baseline, error);
}

// What the command line says beside its SettingFlags.
typedef struct {
  gboolean no_triage, no_catalogue, resume;
} Switches;

static bool make_plan(Plan *plan, const CliArgs *args, const SettingFlags *flags,
                      const Switches *switches, GError **error) {
  Config *config = plan->config = settings_load(args, flags, error);
  if (!config)
    return false;
  config->has_seed |= flags->seed != NULL;
  plan->new_time = flags->time != NULL;
  if (config->time == 0 && !config->count)
    config->time = DEFAULT_SECONDS;
  if (switches->no_triage) {
    config->triage.enabled = false;
    config_set_given(config, &config->triage.enabled, true);
  }
  if (switches->no_catalogue) {
    config->triage.catalogue = false;
    config_set_given(config, &config->triage.catalogue, true);
  }
  return read_shard(flags->shard, plan, error);
}

// A new database is made last, so that a mistake leaves none behind.
static bool set_up(Setup *s, const CliArgs *args, const SettingFlags *flags,
                   const Switches *switches, GError **error) {
  Plan *plan = &s->plan;
  if (!make_plan(plan, args, flags, switches, error) || !store_check(args->db, error))
    return false;
  if (switches->resume && !resume(s, args->db, error))
    return false;
  if (!plan->row && !config_is_given(plan->config, &plan->config->share_batches))
    plan->config->share_batches = !plan->config->builds && !flags->toolchain && !flags->baseline;
  s->runner = settings_open_runner(plan->config, error);
  if (!s->runner || !choose_baseline(s, flags->baseline, error) ||
      !make_matrix(s, flags->toolchain, error))
    return false;
  if (plan->row && !plan_check_builds(plan, s->matrix->rows, error))
    return false;
  g_autoptr(GPtrArray) tools = matrix_toolchains(s->matrix);
  if (!plan_set_toolchains(plan, tools, error))
    return false;
  s->devices = devices_open(s->runner, plan->config->triage.enabled, error);
  if (!s->devices)
    return false;
  if (s->store)
    return true;
  return open_store(s, args->db, true, error);
}

static void print_notes(const GPtrArray *notes) {
  for (unsigned i = 0; i < notes->len; i++)
    g_printerr("%s\n", (char *)notes->pdata[i]);
}

static void print_start(const Setup *s) {
  const Runner *runner = s->runner;
  if (s->plan.row)
    g_printerr("Resuming campaign %" PRId64 " with its own settings, after %" PRId64 " kernels.\n",
               s->plan.row->id, s->plan.row->kernels);
  print_notes(s->matrix->notes);
  print_notes(s->devices->notes);
  g_printerr("Fuzzing on %s%s", runner_interprets(runner) ? "the " : "",
             device_info(runner->device)->name);
  if (s->devices->count > 1)
    g_printerr(" (%u GPUs)", s->devices->count);
  if (s->plan.shards > 1)
    g_printerr(" as shard %u of %u", s->plan.shard, s->plan.shards);
  g_printerr(" from seed %" PRIu64 ", %u jobs, with these builds for %s:\n", s->plan.config->seed,
             s->plan.config->jobs, runner->arch);
  for (unsigned i = 0; i < s->matrix->builds->len; i++) {
    const Build *build = s->matrix->builds->pdata[i];
    g_printerr("  %s%s\n", build->name,
               runner_can_run(runner, build) ? "" : "  (compiled, not run)");
  }
  if (plan_shares_batches(&s->plan))
    g_printerr("The builds share the kernels out, so each sees only some.\n");
}

static int run(Setup *s, const CliArgs *args, JunitFile *results) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GHashTable) regressed = g_hash_table_new(NULL, NULL);
  Display display;
  display_begin(&display);
  display.regressed_ids = regressed;
  g_auto(CampaignSummary) campaign = {0};
  bool ok =
      campaign_run(&s->plan, s->devices, s->matrix, s->store, &display.listener, &campaign, &error);
  display_end(&display);
  if (!ok)
    return junit_file_fail(results, error);
  g_autoptr(GPtrArray) bugs = store_campaign_bugs(s->store, campaign.id, &error);
  if (!bugs)
    return junit_file_fail(results, error);
  g_autoptr(GPtrArray) today = matrix_toolchains(s->matrix);
  const Baseline comparison = {s->store, s->runner, s->baseline, today, campaign.id};
  g_autoptr(Changes) changes = NULL;
  if (s->baseline && !process_interrupted()) {
    changes = changes_new(&comparison, bugs, &error);
    if (!changes)
      return junit_file_fail(results, error);
  }
  const Summary summary = {&s->plan, s->devices, s->matrix, &campaign, &display, bugs, changes};
  summary_print(&summary, args);
  summary_add_cases(&summary, results->junit);
  int status = summary_status(&summary);
  if (status == EXIT_FOUND && !junit_has_failure(results->junit))
    junit_add(results->junit, "bugs", JUNIT_FAILED,
              "An earlier campaign's hit is a new or regressed bug, or a bug could not be compared "
              "with the baseline",
              NULL);
  return junit_file_finish(results, status);
}

int cmd_fuzz(int argc, char **argv) {
  g_auto(SettingFlags) flags = {0};
  Switches switches = {0};
  const GOptionEntry options[] = {
      {"time", 0, 0, G_OPTION_ARG_STRING, &flags.time, "Stop after this long (10m)", "TIME"},
      {"count", 0, 0, G_OPTION_ARG_STRING, &flags.count, "Stop after this many kernels", "N"},
      {"seed", 0, 0, G_OPTION_ARG_STRING, &flags.seed, "The first seed (a fresh one)", "N"},
      {"family", 0, 0, G_OPTION_ARG_STRING, &flags.family, "Kinds of kernel (all)", "F,…"},
      {"toolchain", 0, 0, G_OPTION_ARG_STRING, &flags.toolchain, "Test only these", "T,…"},
      {"jobs", 'j', 0, G_OPTION_ARG_STRING, &flags.jobs, "Compilers at once (one a core)", "N"},
      {"no-triage", 0, 0, G_OPTION_ARG_NONE, &switches.no_triage, "Only store divergences", NULL},
      {"no-catalogue", 0, 0, G_OPTION_ARG_NONE, &switches.no_catalogue,
       "Call the known bugs new too", NULL},
      {"shard", 0, 0, G_OPTION_ARG_STRING, &flags.shard, "Run one of N equal parts", "I/N"},
      {"resume", 0, 0, G_OPTION_ARG_NONE, &switches.resume, "Go on with the last campaign", NULL},
      CHANGES_OPTIONS(flags),
      SETTINGS_RUNNER_OPTIONS(flags),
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
  g_auto(JunitFile) results = {0};
  if (!cli_parse(&command, argc, argv, &args, &error) ||
      !junit_file_open(&results, "warpdiff.fuzz", &args, flags.junit, &error))
    return cli_fail(error);
  if (!set_up(&s, &args, &flags, &switches, &error))
    return junit_file_fail(&results, error);
  print_start(&s);
  return run(&s, &args, &results);
}
