// The path of one divergence through triage, and the queue in front of it.
#include "harness/bugs/triage.h"
#include "harness/base/error.h"
#include "harness/bugs/group.h"
#include "harness/bugs/history.h"
#include "harness/diagnose/blame.h"
#include "harness/diagnose/hang.h"
#include "harness/diagnose/reduce_batch.h"
#include "harness/diagnose/reduce_tree.h"

// After the deadline, for filing what was reduced in time.
#define FILING_SECONDS 5
// Until reducing its hits has taken this long, a bug is too rare to be assumed.
#define SECONDS_PER_BUG 20

struct Triage {
  Store *store;
  Runner runner;
  const Config *config;
  TriageListener listener;
  void *listener_data;
  GMutex lock, grouping;
  Known *known;
  GQueue queue; // Of kernel ids.
};

// One divergence on its way.
typedef struct {
  Triage *triage;
  Runner runner; // The triage's own, or hang_runner's.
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

static double seconds_left(const Triage *t) {
  if (!t->runner.deadline)
    return G_MAXDOUBLE;
  return (double)(t->runner.deadline - g_get_monotonic_time()) / G_USEC_PER_SEC - FILING_SECONDS;
}

static bool count_hit(Triage *t, const Divergence *d, const Toolchain *tool, GError **error) {
  g_autoptr(Bug) bug = store_original_bug(t->store, d->bug, error);
  const char *result;
  if (!bug || !store_add_hits(t->store, d->bug, 1, error) ||
      !history_note(t->store, bug, tool, t->runner.arch, true, &result, error))
    return false;
  if (g_str_equal(result, "regressed") && !g_str_equal(bug->status, "invalid"))
    announce(t, TRIAGE_REGRESSED, bug->id, bug->title);
  return true;
}

// Another process may have settled it meanwhile, so the hit moves from the bug that it has now.
static bool write_verdict(Triage *t, Divergence *d, const Toolchain *tool, GError **error) {
  g_autoptr(Divergence) stored = store_load(t->store, &divergences_table, d->id, error);
  return stored && (!stored->bug || store_add_hits(t->store, stored->bug, -1, error)) &&
         store_save(t->store, &divergences_table, d, error) &&
         (!d->bug || count_hit(t, d, tool, error));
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
  return store_begin(t->store, error) &&
         store_end(t->store, write_verdict(t, job->divergence, tool, error), error);
}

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

static bool hangs(const Job *job) { return job->failure->result->status == STATUS_COMPILER_HANG; }

// Observes the stored failure under the full time limit, and shortens the limit if that is a hang.
// `hung` is the compiler that this kernel has hung already, which need not be waited out again.
static bool observe_first(Job *job, const Toolchain **hung, GError **error) {
  const Runner *full = &job->triage->runner;
  job->runner = *hung ? hang_runner(full) : *full;
  if (!observe(job, job->test, job->build, error))
    return false;
  bool doubtful = *hung && hangs(job) && job->failure->result->tool != *hung;
  job->runner = *full;
  if (doubtful && !observe(job, job->test, job->build, error))
    return false;
  if (hangs(job)) {
    *hung = job->failure->result->tool;
    job->runner = hang_runner(full);
  }
  return true;
}

// Blames the failure just observed, and observes it again if the blame chose a plainer build.
static bool place_blame(Job *job, bool refine, GError **error) {
  Failure *failure = job->failure;
  g_autoptr(Build) observed = build_ref(failure->bad);
  if (!(refine ? blame_refine : blame_find)(failure, &job->runner, error))
    return false;
  return failure->bad == observed || observe(job, failure->test, failure->bad, error);
}

static bool attribute(Job *job, gint64 *bug, GError **error) {
  bool by_message;
  if (!group_find_by_message(job->triage->store, job->failure, &by_message, bug, error))
    return false;
  if (by_message || job->test->batch->len > 1)
    return true;
  if (!known_explain(job->known, &job->runner, job->test->generated, job->failure->stage,
                     job->failure->bad, job->failure->result, true, bug, error))
    return false;
  gint64 spent = SECONDS_PER_BUG;
  if (*bug && job->triage->config->triage.resample > 0 &&
      status_in_results(job->failure->result->status) &&
      !store_reduce_seconds(job->triage->store, *bug, &spent, error))
    return false;
  *bug = spent < SECONDS_PER_BUG ? 0 : *bug;
  return true;
}

// If the kernel still fails with all known patterns broken, that is the one to reduce.
static Generated *reduce_alone(Job *job, const Runner *runner, double seconds, GError **error) {
  const Build *bad = job->failure->bad;
  const Generated *start = job->test->generated;
  g_autoptr(GPtrArray) patterns =
      known_select(job->known, job->failure->tool ? job->failure->stage : "", 0);
  unsigned rewrites;
  g_autoptr(Generated) broken = known_break(patterns, start, &rewrites);
  g_autoptr(Result) result = broken ? generated_try(broken, bad, runner, error) : NULL;
  if (broken && !result)
    return NULL;
  if (broken && result_same_failure(job->failure->result, result))
    return reduce_kernel(runner, broken, bad, result, patterns, seconds, error);
  return reduce_kernel(runner, start, bad, job->failure->result, broken ? NULL : patterns, seconds,
                       error);
}

static Test *reduce(Job *job, double seconds, GError **error) {
  Runner quick = job->runner;
  if (hangs(job) && job->failure->good &&
      !hang_hasten(&quick, job->test, job->failure->good, error))
    return NULL;
  if (job->test->batch->len > 1)
    return reduce_batch(&quick, job->test, job->failure->bad, job->failure->result, seconds, error);
  Generated *smallest = reduce_alone(job, &quick, seconds, error);
  return smallest ? generated_test_new(smallest) : NULL;
}

// A bug's example stays with it, or the bug could be left with nothing to report.
static bool find_own_bug(const Job *job, gint64 *own, GError **error) {
  const Divergence *d = job->divergence;
  if (!d->bug)
    return true;
  g_autoptr(Bug) bug = store_load(job->triage->store, &bugs_table, d->bug, error);
  g_autoptr(Divergence) example = bug ? store_example(job->triage->store, bug, error) : NULL;
  *own = example && example->id == d->id ? d->bug : 0;
  return example != NULL;
}

static bool file_failure(Job *job, const Test *test, gint64 kernel, GError **error) {
  Triage *t = job->triage;
  Filing filing = {job->failure, kernel, job->divergence->campaign, 0};
  g_autoptr(Pattern) pattern = NULL;
  if (!find_own_bug(job, &filing.own_bug, error) ||
      !group_find_pattern(&job->runner, test, job->failure->bad, &pattern, error))
    return false;
  g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&t->grouping);
  g_autoptr(Known) before = triage_known(t);
  bool is_new;
  g_autoptr(Bug) bug = group_file(t->store, &job->runner, before, &filing, pattern, &is_new, error);
  Known *after = bug ? known_load(t->store, error) : NULL;
  if (!after)
    return false;
  g_mutex_lock(&t->lock);
  known_unref(t->known);
  t->known = after;
  g_mutex_unlock(&t->lock);
  if (is_new)
    announce(t, TRIAGE_NEW_BUG, bug->id, bug->title);
  return settle(job, "grouped", bug->id, error);
}

static bool file_blamed(Job *job, const Test *test, gint64 kernel, GError **error) {
  if (!status_fails(job->failure->result->status))
    return settle(job, "unconfirmed", 0, error);
  if (job->failure->tool)
    return file_failure(job, test, kernel, error);
  announce(job->triage, TRIAGE_SUSPECT, job->divergence->id, job->failure->result->detail);
  return settle(job, "suspect", 0, error);
}

// For when short limits have led to a kernel or a build that is only slow.
static bool conclude_unhurried(Job *job, GError **error) {
  job->runner = job->triage->runner;
  job->divergence->reduced = 0;
  return observe(job, job->test, job->build, error) && place_blame(job, true, error) &&
         file_blamed(job, job->test, job->divergence->kernel, error);
}

// Blames the test anew, now that it is as small as it gets, and files it.
static bool conclude(Job *job, const Test *test, gint64 kernel, GError **error) {
  if (!place_blame(job, true, error))
    return false;
  const Runner *full = &job->triage->runner;
  bool holds = job->runner.compile_timeout == full->compile_timeout;
  if (!holds && hangs(job) &&
      !hang_confirm(full, test, job->failure->bad, job->failure->result->tool, &holds, error))
    return false;
  return holds ? file_blamed(job, test, kernel, error) : conclude_unhurried(job, error);
}

static bool reduce_and_conclude(Job *job, GError **error) {
  Triage *t = job->triage;
  Divergence *d = job->divergence;
  gint64 start = g_get_monotonic_time();
  g_autoptr(Test) reduced = reduce(job, MIN(seconds_left(t), t->config->triage.reduce_time), error);
  if (!reduced || seconds_left(t) < 0)
    return reduced != NULL;
  d->reduce_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
  if (!observe(job, reduced, job->failure->bad, error))
    return false;
  if (!status_fails(job->failure->result->status)) // It fails only now and then.
    return observe(job, job->test, job->failure->bad, error) &&
           conclude(job, job->test, d->kernel, error);
  g_autoptr(KernelRow) original = store_load(t->store, &kernels_table, d->kernel, error);
  g_autoptr(KernelRow) row = original ? stored_test_row(reduced, original->seed) : NULL;
  if (!row || !store_save(t->store, &kernels_table, row, error))
    return false;
  d->reduced = row->id;
  return conclude(job, reduced, row->id, error);
}

// `settled` holds the bugs that this kernel's other divergences went to, by the compiler blamed and
// the first thing wrong. The same two again are the same bug.
static bool run_job(Job *job, GHashTable *settled, const Toolchain **hung, GError **error) {
  if (!observe_first(job, hung, error))
    return false;
  if (status_fails(job->failure->result->status) && !place_blame(job, false, error))
    return false;
  if (!status_fails(job->failure->result->status))
    return settle(job, "unconfirmed", 0, error);
  char *fingerprint = g_strdup_printf("%s %s", job->failure->tool ? job->failure->tool->name : "",
                                      job->failure->result->detail);
  gint64 bug =
      job->failure->tool ? (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(settled, fingerprint)) : 0;
  bool ok = bug || job->thorough || !job->failure->tool || attribute(job, &bug, error);
  if (ok && bug)
    ok = settle(job, "grouped", bug, error);
  else if (ok)
    ok = reduce_and_conclude(job, error);
  g_hash_table_insert(settled, fingerprint, GSIZE_TO_POINTER(job->divergence->bug));
  return ok;
}

static Build *build_here(const Runner *runner, const Divergence *d, GError **error) {
  g_autoptr(Build) build = build_parse_one(runner->toolchains, d->build, error);
  if (build && !runner_can_run(runner, build) && !status_in_compiler(status_find(d->symptom))) {
    wd_fail(error, WD_ERROR_UNTESTED, "D%" G_GINT64_FORMAT " needs %s", d->id,
            build_is_host(build) ? "--device cpu" : "a GPU");
    return NULL;
  }
  return g_steal_pointer(&build);
}

// A compiler's hang is waited out twice. With less time than that, it would hold a core in vain.
static bool has_time_for(const Triage *t, const Divergence *d) {
  return status_find(d->symptom) != STATUS_COMPILER_HANG ||
         seconds_left(t) > 2 * t->runner.compile_timeout;
}

static bool run_jobs(Triage *t, Divergence *const *divergences, unsigned count, bool forced,
                     GError **error) {
  g_autoptr(Test) test = stored_test_load(t->store, divergences[0]->kernel, error);
  g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  const Toolchain *hung = NULL;
  for (unsigned i = 0; test && i < count; i++) {
    Divergence *d = divergences[i];
    if (!forced &&
        !(g_str_equal(d->state, "queued") && is_for_arch(t, d) && (hung || has_time_for(t, d))))
      continue;
    g_autoptr(Build) build = build_here(&t->runner, d, forced ? error : NULL);
    // Spread evenly over the kernels' ids, so that a rerun samples the same ones.
    bool sampled =
        (guint32)((guint64)d->kernel * 2654435769u) < t->config->triage.resample * 0x1p32;
    g_auto(Job) job = {t,
                       t->runner,
                       build,
                       d,
                       test,
                       triage_known(t),
                       failure_new(test, NULL, NULL),
                       forced || sampled};
    if (build ? !run_job(&job, settled, &hung, error) : forced)
      return false;
  }
  return test != NULL;
}

bool triage_kernel(Triage *t, gint64 kernel, GError **error) {
  g_autoptr(GPtrArray) all =
      store_children(t->store, &divergences_table, "kernel", kernel, -1, error);
  return all && (!all->len || run_jobs(t, (Divergence **)all->pdata, all->len, false, error));
}

bool triage_divergence(Triage *t, Divergence *divergence, GError **error) {
  return run_jobs(t, &divergence, 1, true, error);
}

Triage *triage_new(Store *store, const Runner *runner, const Config *config,
                   TriageListener listener, void *data, GError **error) {
  if (!group_prepare(store, runner, error))
    return NULL;
  g_autoptr(GArray) queued = store_queued_kernels(store, error);
  Known *known = queued ? known_load(store, error) : NULL;
  if (!known)
    return NULL;
  Triage *t = g_new(Triage, 1);
  *t = (Triage){store, *runner, config, listener, data, .known = known};
  g_mutex_init(&t->lock);
  g_mutex_init(&t->grouping);
  for (unsigned i = 0; i < queued->len; i++)
    g_queue_push_tail(&t->queue, GSIZE_TO_POINTER(g_array_index(queued, gint64, i)));
  return t;
}

void triage_free(Triage *t) {
  if (!t)
    return;
  known_unref(t->known);
  g_queue_clear(&t->queue);
  g_mutex_clear(&t->lock);
  g_mutex_clear(&t->grouping);
  g_free(t);
}

Known *triage_known(Triage *t) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&t->lock);
  return known_ref(t->known);
}

void triage_enqueue(Triage *t, gint64 kernel, const Kernel *tree) {
  g_autoptr(Known) known = triage_known(t);
  bool familiar =
      pattern_occurs((const Pattern **)known->patterns->pdata, known->patterns->len, tree);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&t->lock);
  (familiar ? g_queue_push_tail : g_queue_push_head)(&t->queue, GSIZE_TO_POINTER(kernel));
}

gint64 triage_take(Triage *t) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&t->lock);
  return (gint64)GPOINTER_TO_SIZE(g_queue_pop_head(&t->queue));
}

unsigned triage_waiting(Triage *t) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&t->lock);
  return t->queue.length;
}

void triage_set_deadline(Triage *t, gint64 deadline) {
  t->runner.deadline = deadline + (gint64)FILING_SECONDS * G_USEC_PER_SEC;
}
