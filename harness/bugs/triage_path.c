// Takes one divergence to a bug: confirm, blame, attribute or reduce, and file. docs/triage.md
// describes the steps.
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/bugs/group.h"
#include "harness/bugs/history.h"
#include "harness/bugs/naming.h"
#include "harness/bugs/triage_state.h"
#include "harness/diagnose/blame.h"
#include "harness/diagnose/hang.h"
#include "harness/diagnose/reduce.h"

// Until reducing its hits has taken this long, a bug is too rare to be assumed.
#define SECONDS_PER_BUG 20
// The same where time is limited, and more than so many kernels for each job are waiting.
#define SECONDS_PER_BUG_IN_HASTE 3
#define HASTE_KERNELS_PER_JOB 2
// How many of one reduction's candidates may fault or hang on a GPU.
#define TROUBLED_RUNS 16

// What the divergences of one kernel learn from each other.
typedef struct {
  const Test *test;
  // The bugs that they went to, by the compiler blamed and the first thing wrong. The same two
  // again are the same bug.
  GHashTable *bugs;
  const Toolchain *hung; // A compiler that the kernel has hung, which need not be waited out again.
  unsigned new_bugs;
} Siblings;

// One divergence on its way.
typedef struct {
  Triage *triage;
  Siblings *siblings;
  Runner full;   // With the full time limits.
  Runner runner; // That, or hang_runner's.
  const Build *build;
  Divergence *divergence;
  const Test *test;
  Known *known;
  Failure *failure; // Of the test or of its reduced form. Its result is that of its bad build.
  bool thorough;    // Reduce it even if a known bug explains it.
} Job;

static void job_clear(Job *job) {
  known_unref(job->known);
  failure_free(job->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static void announce(Triage *t, TriageEvent event, gint64 id, const char *text) {
  if (t->listener)
    t->listener(event, id, text, t->listener_data);
}

static void announce_bug(Triage *t, TriageEvent event, const Bug *bug) {
  g_autofree char *text = naming_title(naming_stored(bug), bug->title);
  announce(t, event, bug->id, text);
}

static double seconds_left(const Triage *t) {
  if (!t->runner.deadline)
    return G_MAXDOUBLE;
  return (double)(t->runner.deadline - g_get_monotonic_time()) / G_USEC_PER_SEC -
         TRIAGE_FILING_SECONDS;
}

// Recording

static bool count_hit(Triage *t, const Divergence *d, const Toolchain *tool, GError **error) {
  g_autoptr(Bug) bug = store_original_bug(t->store, d->bug, error);
  if (!bug || !store_add_hits(t->store, d->bug, 1, error))
    return false;
  const char *result;
  if (!history_note(t->store, bug, tool, t->runner.arch, true, &result, error))
    return false;
  if (g_str_equal(result, "regressed") && !g_str_equal(bug->status, "invalid"))
    announce_bug(t, TRIAGE_REGRESSED, bug);
  return true;
}

// Another process may have settled it meanwhile, so the hit moves from the bug that it has now.
static bool write_verdict(Triage *t, Divergence *d, const Toolchain *tool, GError **error) {
  g_autoptr(Divergence) stored = store_load(t->store, &divergences_table, d->id, error);
  if (!stored)
    return false;
  if (stored->bug && !store_add_hits(t->store, stored->bug, -1, error))
    return false;
  if (!store_save(t->store, &divergences_table, d, error))
    return false;
  if (!d->bug)
    return true;
  return count_hit(t, d, tool, error);
}

// A divergence belongs to the architecture of its campaign.
static bool is_for_arch(Triage *t, const Divergence *d) {
  g_autoptr(CampaignRow) campaign = store_load(t->store, &campaigns_table, d->campaign, NULL);
  return campaign && g_str_equal(campaign->arch, t->runner.arch);
}

static bool settle(Job *job, const char *state, gint64 bug, GError **error) {
  Triage *t = job->triage;
  if (!bug && (job->divergence->bug || !is_for_arch(t, job->divergence)))
    return wd_fail(error, WD_ERROR_UNTESTED,
                   "D%" G_GINT64_FORMAT " does not fail here as it did, and is left as it is; try "
                   "the toolchain and the architecture that found it",
                   job->divergence->id);
  const Toolchain *tool = job->failure->tool;
  record_set(&job->divergence->state, state);
  record_set(&job->divergence->stage, job->failure->stage);
  job->divergence->bug = bug;
  if (!store_begin(t->store, error))
    return false;
  bool written = write_verdict(t, job->divergence, tool, error);
  return store_end(t->store, written, error);
}

// Confirming and blaming

// Makes the job's failure that of this test in this build. It may turn out not to fail.
static bool observe(Job *job, const Test *test, const Build *build, GError **error) {
  Result *result = test_confirm(test, build, PTX_UNPROBED, &job->runner, error);
  if (!result)
    return false;
  Failure *failure = job->failure;
  result_free(failure->result);
  failure->result = result;
  failure->test = test;
  failure_set_builds(failure, build, failure->good);
  return true;
}

static bool fails(const Job *job) { return status_fails(job->failure->result->status); }

static bool hangs(const Job *job) { return job->failure->result->status == STATUS_COMPILER_HANG; }

// Observes the stored failure under the full time limit, and shortens the limit if that is a hang.
static bool observe_first(Job *job, GError **error) {
  Siblings *siblings = job->siblings;
  const Runner *full = &job->full;
  if (siblings->hung)
    job->runner = hang_runner(full);
  if (!observe(job, job->test, job->build, error))
    return false;
  job->runner = *full;
  bool doubtful = siblings->hung && hangs(job) && job->failure->result->tool != siblings->hung;
  if (doubtful && !observe(job, job->test, job->build, error))
    return false;
  if (hangs(job)) {
    siblings->hung = job->failure->result->tool;
    job->runner = hang_runner(full);
  }
  return true;
}

typedef bool Blame(Failure *failure, const Runner *runner, GError **error);

// Blames the failure just observed, and observes it again if the blame chose a plainer build.
static bool place_blame(Job *job, Blame *blame, GError **error) {
  Failure *failure = job->failure;
  g_autoptr(Build) observed = build_ref(failure->bad);
  if (!blame(failure, &job->runner, error))
    return false;
  if (failure->bad == observed)
    return true;
  return observe(job, failure->test, failure->bad, error);
}

static gint64 seconds_per_bug(Triage *t) {
  if (t->runner.deadline && triage_waiting(t) > HASTE_KERNELS_PER_JOB * t->config->jobs)
    return SECONDS_PER_BUG_IN_HASTE;
  return SECONDS_PER_BUG;
}

// Sets *bug to a known bug that the failure can go to unreduced, or to 0.
static bool attribute(Job *job, gint64 *bug, GError **error) {
  Triage *t = job->triage;
  const Failure *failure = job->failure;
  bool by_message;
  if (!group_find_by_message(t->store, failure, &by_message, bug, error))
    return false;
  if (by_message || job->test->batch->len > 1)
    return true;
  if (!known_explain(job->known, &job->runner, failure, true, bug, error))
    return false;
  if (!*bug || t->config->triage.resample <= 0 || !status_in_results(failure->result->status))
    return true;
  gint64 spent = 0;
  if (!store_reduce_seconds(t->store, *bug, &spent, error))
    return false;
  if (spent < seconds_per_bug(t))
    *bug = 0;
  return true;
}

// Reducing

// If the kernel still fails with all known patterns broken, that is the one to reduce.
static Test *reduce_alone(const Job *job, const Runner *runner, ReduceOptions *options,
                          GError **error) {
  const Failure *failure = job->failure;
  g_autoptr(GPtrArray) patterns = known_select(job->known, failure->stage, 0);
  unsigned rewrites;
  Generated *broken = known_break(patterns, job->test->generated, &rewrites);
  if (!broken) {
    options->shunned = patterns;
    return reduce_failure(failure, runner, options, error);
  }
  g_autoptr(Test) test = generated_test_new(broken);
  Result *result = test_try(test, failure->bad, runner, error);
  if (!result)
    return NULL;
  g_autoptr(Failure) without_patterns = failure_new(test, failure->bad, result);
  if (!result_same_failure(failure->result, result))
    return reduce_failure(failure, runner, options, error);
  options->shunned = patterns;
  return reduce_failure(without_patterns, runner, options, error);
}

static Test *reduce(const Job *job, unsigned helpers, GError **error) {
  const Triage *t = job->triage;
  ReduceOptions options = {MIN(seconds_left(t), t->config->triage.reduce_time),
                           .restarts_clock = true, .helpers = helpers};
  if (runner_has_gpu(&job->runner))
    options.troubled_runs = TROUBLED_RUNS;
  Runner quick = job->runner;
  const Build *good = job->failure->good;
  if (hangs(job) && good && !hang_shorten_limit(&quick, job->test, good, error))
    return NULL;
  if (job->test->batch->len > 1)
    return reduce_failure(job->failure, &quick, &options, error);
  return reduce_alone(job, &quick, &options, error);
}

static bool save_reduced(const Job *job, const Test *reduced, GError **error) {
  Store *store = job->triage->store;
  g_autoptr(KernelRow) original = store_load(store, &kernels_table, job->divergence->kernel, error);
  if (!original)
    return false;
  g_autoptr(KernelRow) row = stored_test_row(reduced, original->seed);
  if (!store_save(store, &kernels_table, row, error))
    return false;
  job->divergence->reduced = row->id;
  return true;
}

// Filing

// A bug's example stays with it, or the bug could be left with nothing to report.
static bool find_own_bug(const Job *job, gint64 *own, GError **error) {
  const Divergence *d = job->divergence;
  if (!d->bug)
    return true;
  g_autoptr(Bug) bug = store_load(job->triage->store, &bugs_table, d->bug, error);
  if (!bug)
    return false;
  g_autoptr(Divergence) example = store_example(job->triage->store, bug, error);
  if (!example)
    return false;
  if (example->id == d->id)
    *own = d->bug;
  return true;
}

// A known bug that has come back is announced when its hit is counted.
static void announce_first_hit(Job *job, const Bug *bug) {
  if (!naming_is_known(naming_stored(bug))) {
    job->siblings->new_bugs++;
    announce_bug(job->triage, TRIAGE_NEW_BUG, bug);
  } else if (g_str_equal(bug->status, "known")) {
    announce_bug(job->triage, TRIAGE_KNOWN_BUG, bug);
  }
}

static bool file_failure(Job *job, gint64 kernel, GError **error) {
  Triage *t = job->triage;
  Filing filing = {job->failure, kernel, job->divergence->campaign,
                   .catalogue = t->config->triage.catalogue};
  if (!find_own_bug(job, &filing.own_bug, error))
    return false;
  g_autoptr(Pattern) pattern = NULL;
  if (!group_find_pattern(&job->runner, job->failure->test, job->failure->bad, &pattern, error))
    return false;
  g_autoptr(Known) before = triage_known(t);
  g_autoptr(Grouping) grouping =
      group_match(t->store, &job->runner, before, &filing, pattern, error);
  if (!grouping)
    return false;
  g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&t->grouping);
  g_autoptr(Known) latest = triage_known(t);
  bool is_new;
  g_autoptr(Bug) bug = group_file(grouping, latest, &is_new, error);
  if (!bug || !triage_reload_known(t, error))
    return false;
  if (is_new)
    announce_first_hit(job, bug);
  return settle(job, "grouped", bug->id, error);
}

// `kernel` is the row of the failure's test.
static bool file_blamed(Job *job, gint64 kernel, GError **error) {
  if (!fails(job))
    return settle(job, "unconfirmed", 0, error);
  if (job->failure->tool)
    return file_failure(job, kernel, error);
  announce(job->triage, TRIAGE_SUSPECT, job->divergence->id, job->failure->result->detail);
  return settle(job, "suspect", 0, error);
}

// For when short limits have led to a kernel or a build that is only slow.
static bool file_unreduced(Job *job, GError **error) {
  job->runner = job->full;
  job->divergence->reduced = 0;
  if (!observe(job, job->test, job->build, error))
    return false;
  if (!place_blame(job, blame_refine, error))
    return false;
  return file_blamed(job, job->divergence->kernel, error);
}

// Blames the failure anew, now that its test is as small as it gets, and files it.
static bool conclude(Job *job, gint64 kernel, GError **error) {
  if (!place_blame(job, blame_refine, error))
    return false;
  const Runner *full = &job->full;
  if (job->runner.compile_timeout == full->compile_timeout)
    return file_blamed(job, kernel, error);
  bool still_hangs = false;
  if (hangs(job) && !hang_confirm(full, job->failure, &still_hangs, error))
    return false;
  if (!still_hangs)
    return file_unreduced(job, error);
  return file_blamed(job, kernel, error);
}

static bool reduce_and_conclude(Job *job, GError **error) {
  Divergence *d = job->divergence;
  g_autoptr(GTimer) timer = g_timer_new();
  Status status = job->failure->result->status;
  unsigned helpers = 0;
  if (!status_is_trouble(status)) // Those wait for executors, and not cores.
    helpers = triage_take_helpers(job->triage);
  g_autoptr(Test) reduced = reduce(job, helpers, error);
  triage_return_helpers(job->triage, helpers);
  if (!reduced)
    return false;
  if (process_interrupted())
    return wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  if (seconds_left(job->triage) < 0)
    return true; // It stays queued.
  d->reduce_seconds = g_timer_elapsed(timer, NULL);
  if (!observe(job, reduced, job->failure->bad, error))
    return false;
  if (fails(job)) {
    if (!save_reduced(job, reduced, error))
      return false;
    return conclude(job, d->reduced, error);
  }
  // It fails only now and then.
  if (!observe(job, job->test, job->failure->bad, error))
    return false;
  return conclude(job, d->kernel, error);
}

// The whole path

// `bug` is the one that a sibling with the same failure went to, or 0.
static bool settle_blamed(Job *job, gint64 bug, GError **error) {
  if (!bug && !job->thorough && !attribute(job, &bug, error))
    return false;
  if (bug)
    return settle(job, "grouped", bug, error);
  return reduce_and_conclude(job, error);
}

static bool run_job(Job *job, GError **error) {
  Siblings *siblings = job->siblings;
  if (!observe_first(job, error))
    return false;
  if (fails(job) && !place_blame(job, blame_find, error))
    return false;
  if (!fails(job))
    return settle(job, "unconfirmed", 0, error);
  const Failure *failure = job->failure;
  if (!failure->tool)
    return reduce_and_conclude(job, error);
  char *key = g_strdup_printf("%s %s", failure->tool->name, failure->result->detail);
  gint64 bug = (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(siblings->bugs, key));
  bool settled = settle_blamed(job, bug, error);
  g_hash_table_insert(siblings->bugs, key, GSIZE_TO_POINTER(job->divergence->bug));
  return settled;
}

static bool triage_in_build(Triage *t, Siblings *siblings, Divergence *d, const Build *build,
                            bool thorough, GError **error) {
  const Runner runner = runner_expecting(&t->runner, status_find(d->symptom));
  g_auto(Job) job = {.triage = t,
                     .siblings = siblings,
                     .full = runner,
                     .runner = runner,
                     .build = build,
                     .divergence = d,
                     .test = siblings->test,
                     .known = triage_known(t),
                     .failure = failure_new(siblings->test, NULL, NULL),
                     .thorough = thorough};
  return run_job(&job, error);
}

// A divergence from a GPU that the interpreter does not repeat must not become unconfirmed.
static bool check_device(Triage *t, const Divergence *d, GError **error) {
  if (!runner_interprets(&t->runner))
    return true;
  g_autoptr(CampaignRow) campaign = store_load(t->store, &campaigns_table, d->campaign, error);
  if (!campaign)
    return false;
  if (!g_str_equal(campaign->device, device_names[DEVICE_GPU]))
    return true;
  Divergence unblamed = *d;
  unblamed.state = "queued";
  unblamed.stage = NULL;
  g_autoptr(Failure) failure =
      stored_failure_of_divergence(t->store, t->runner.toolchains, &unblamed, error);
  bool needs_gpu;
  if (!failure || !failure_needs_gpu(failure, &t->runner, &needs_gpu, error))
    return false;
  if (needs_gpu)
    return wd_fail(error, WD_ERROR_UNTESTED, "D%" G_GINT64_FORMAT " needs a GPU", d->id);
  return true;
}

static Build *build_here(Triage *t, const Divergence *d, GError **error) {
  const Runner *runner = &t->runner;
  g_autoptr(Build) build = build_parse_one(runner->toolchains, d->build, error);
  if (!build || !check_device(t, d, error))
    return NULL;
  if (runner_can_run(runner, build) || status_in_compiler(status_find(d->symptom)))
    return g_steal_pointer(&build);
  wd_fail(error, WD_ERROR_UNTESTED, "D%" G_GINT64_FORMAT " needs %s", d->id,
          build_is_host(build) ? "--device cpu" : "a GPU");
  return NULL;
}

static bool is_due(Triage *t, const Siblings *siblings, const Divergence *d) {
  if (!g_str_equal(d->state, "queued") || !is_for_arch(t, d))
    return false;
  if (status_find(d->symptom) != STATUS_COMPILER_HANG || siblings->hung)
    return true;
  // A compiler's hang is waited out twice. With less time than that, it would hold a core in vain.
  return seconds_left(t) > 2 * t->runner.compile_timeout;
}

// Spread evenly over the kernels' ids, so that a rerun samples the same ones.
static bool is_sampled(const Triage *t, gint64 kernel) {
  guint32 hash = (guint32)((guint64)kernel * 2654435769U);
  return hash < t->config->triage.resample * 0x1p32;
}

static bool troubles_gpu(const Triage *t, const Divergence *d) {
  return runner_has_gpu(&t->runner) && status_is_trouble(status_find(d->symptom));
}

static bool settle_all(Triage *t, gint64 kernel, const GPtrArray *divergences,
                       TriageOutcome *outcome, GError **error) {
  g_autoptr(Test) test = stored_generated_load(t->store, kernel, error);
  if (!test)
    return false;
  g_autoptr(GHashTable) bugs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Siblings siblings = {.test = test, .bugs = bugs};
  for (unsigned i = 0; i < divergences->len; i++) {
    Divergence *d = divergences->pdata[i];
    if (!is_due(t, &siblings, d))
      continue;
    g_autoptr(Build) build = build_here(t, d, NULL);
    bool thorough = is_sampled(t, kernel) && !troubles_gpu(t, d);
    if (build && !triage_in_build(t, &siblings, d, build, thorough, error))
      return false;
    *outcome = (TriageOutcome){g_intern_string(d->build), siblings.new_bugs};
  }
  return true;
}

bool triage_kernel(Triage *t, gint64 kernel, TriageOutcome *outcome, GError **error) {
  *outcome = (TriageOutcome){0};
  g_autoptr(GPtrArray) divergences =
      store_children(t->store, &divergences_table, "kernel", kernel, -1, error);
  if (!divergences)
    return false;
  if (!divergences->len)
    return true;
  bool troubles = false;
  for (unsigned i = 0; i < divergences->len; i++)
    troubles |= troubles_gpu(t, divergences->pdata[i]);
  if (!troubles)
    return settle_all(t, kernel, divergences, outcome, error);
  if (!triage_begin_trouble(t, kernel))
    return true;
  bool settled = settle_all(t, kernel, divergences, outcome, error);
  triage_end_trouble(t);
  return settled;
}

bool triage_divergence(Triage *t, Divergence *divergence, GError **error) {
  g_autoptr(Test) test = stored_generated_load(t->store, divergence->kernel, error);
  if (!test)
    return false;
  g_autoptr(Build) build = build_here(t, divergence, error);
  if (!build)
    return false;
  g_autoptr(GHashTable) bugs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return triage_in_build(t, &(Siblings){.test = test, .bugs = bugs}, divergence, build, true,
                         error);
}
