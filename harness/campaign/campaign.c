// The threads of a campaign, and which job each takes next.
#include "harness/campaign/campaign.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/campaign/shares.h"
#include "harness/campaign/usage.h"
#include "harness/store/progress.h"
#include "harness/toolchain/promise.h"
#include <malloc.h>
#include <math.h>

#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 4)
#define ATTEMPTS 2
#define FAILED_JOBS_IN_A_ROW 3
// Not in a row: a full disk still takes the small batches, which are those with no findings.
#define UNSAVED_BATCHES 3
#define LEAST_PATIENCE_SECONDS 10
// The slowest triage is still under way, so is not in the mean. Starting too soon loses nothing.
#define TRIAGE_MARGIN 2
#define SPARE_HEAP_BYTES (128 << 10)
#define JOBS_PER_SPARE_THREAD 16 // About one batch in so many is waiting for the GPU.

typedef struct {
  BatchContext context; // With no matrix there is only triage, and neither plan nor devices.
  const CampaignListener *listener;
  const Plan *plan;
  const Devices *devices;
  const Known *fixed;                      // What to avoid, where that must not change on the way.
  gint64 began, stop_fuzzing, stop_triage; // Of this run.
  GMutex lock;                             // For all below.
  GCond changed;
  Shares *shares;
  guint64 next_batch;
  unsigned running, fuzzing, triaging, turn, batches_left, unsaved;
  BatchCounts counts;
  guint64 earlier_kernels;
  guint64 triaged;       // Kernels,
  double triage_seconds; // and the time that they took.
  GError *error;
} Campaign;

// A batch, or else a stored kernel to triage.
typedef struct {
  Batch batch;
  unsigned turn;
  gint64 kernel;
  TriageOutcome outcome;
  gint64 start;
  double patience; // A batch's time limit for each compiler.
} Job;

static unsigned next_batch_size(const Campaign *c) {
  if (!c->context.matrix)
    return 0;
  // However short its time, a campaign does not pass with no kernel.
  bool has_begun = c->turn || c->earlier_kernels;
  if (has_begun && g_get_monotonic_time() >= c->stop_fuzzing)
    return 0;
  return plan_batch_size(c->plan, c->next_batch);
}

// Whether the queue needs all the time that is left for batches. The first half of that time stays
// theirs, or a long queue from an earlier campaign would leave this one nothing.
static bool triage_is_behind(const Campaign *c) {
  if (!c->triaged || c->stop_fuzzing == G_MAXINT64)
    return false;
  const Config *config = c->context.config;
  double left = (double)(c->stop_fuzzing - g_get_monotonic_time()) / G_USEC_PER_SEC;
  double usual = c->triage_seconds / (double)c->triaged;
  unsigned kernels = c->triaging + triage_waiting(c->context.triage);
  double needed = TRIAGE_MARGIN * usual * kernels / config->jobs;
  return left < MIN(needed, config->time / 2);
}

static unsigned triage_threads(const Campaign *c) {
  if (!c->triaging)
    return 0;
  return c->triaging + triage_helpers(c->context.triage);
}

// Where its share rounds up to every job, triage takes turns with the batches instead. Otherwise a
// long queue would leave a timed campaign none.
static bool triage_has_its_share(const Campaign *c) {
  const Config *config = c->context.config;
  double cores = config->triage.share * config->jobs;
  if (triage_threads(c) >= ceil(cores))
    return true;
  if (c->stop_fuzzing == G_MAXINT64 || ceil(cores) < config->jobs)
    return false;
  double seconds = (double)(g_get_monotonic_time() - c->began) / G_USEC_PER_SEC;
  return !c->turn || c->triage_seconds >= cores * seconds;
}

// While there are batches to run, triage gets its share of the jobs, and afterwards all of them.
static gint64 next_kernel(Campaign *c) {
  if (!c->context.triage || g_get_monotonic_time() >= c->stop_triage)
    return 0;
  if (next_batch_size(c) && triage_has_its_share(c) && !triage_is_behind(c))
    return 0;
  return triage_take(c->context.triage);
}

// Four times what a batch takes in one build, so that a hang does not keep the campaign past its
// time. Triage then waits out the full limit. Results by count must not depend on the load.
static double patience(const Campaign *c, const Batch *batch) {
  const Config *config = c->context.config;
  double usual = shares_usual_seconds(c->shares, batch->builds);
  if (!c->context.triage || config->count || usual == 0)
    return config->timeouts.compile;
  return MIN(config->timeouts.compile, MAX(LEAST_PATIENCE_SECONDS, 4 * usual));
}

// Threads past the number of jobs fill the cores that batches leave while they wait for a GPU.
static unsigned count_threads(const Campaign *c) {
  unsigned jobs = c->context.config->jobs;
  if (!c->devices || !runner_has_gpu(&c->devices->first))
    return jobs;
  return jobs + jobs / JOBS_PER_SPARE_THREAD;
}

// The spare threads would slow a reduction, which gives its cores up at every step.
static bool has_free_core(const Campaign *c) {
  return !c->triaging || triage_threads(c) + c->fuzzing < c->context.config->jobs;
}

static bool take_job(Campaign *c, Job *job) {
  *job = (Job){.kernel = next_kernel(c), .start = g_get_monotonic_time()};
  if (job->kernel) {
    c->triaging++;
    return true;
  }
  unsigned size = next_batch_size(c);
  if (!size)
    return false;
  job->batch = (Batch){c->next_batch, size, shares_begin_batch(c->shares, c->next_batch)};
  job->turn = c->turn++;
  job->patience = patience(c, &job->batch);
  c->next_batch = plan_next_batch(c->plan, c->next_batch + 1);
  c->fuzzing++;
  return true;
}

static bool step(const Campaign *c, Job *job, BatchCounts *counts, GError **error) {
  BatchContext context = c->context;
  if (job->kernel) {
    if (!triage_kernel(context.triage, job->kernel, &job->outcome, error))
      return false;
    return store_thin_out(context.store, job->kernel, error);
  }
  Runner runner = devices_runner(c->devices, job->turn++);
  runner.compile_timeout = job->patience;
  context.runner = &runner;
  if (c->fixed)
    return batch_fuzz(&context, &job->batch, c->fixed, counts, error);
  g_autoptr(Known) latest = triage_known(context.triage);
  return batch_fuzz(&context, &job->batch, latest, counts, error);
}

static bool is_trouble(const GError *error) {
  return g_error_matches(error, WD_ERROR, WD_ERROR_MACHINE);
}

static GError *do_job(const Campaign *c, Job *job, BatchCounts *counts) {
  GError *error = NULL;
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    g_clear_error(&error);
    if (step(c, job, counts, &error) || !is_trouble(error))
      break;
    c->listener->trouble(error, c->listener->data);
  }
  malloc_trim(0); // Or each thread's heap stays as large as its largest job.
  return error;
}

static void end_triage(Campaign *c, const TriageOutcome *outcome, double seconds) {
  c->triaging--;
  c->triaged++;
  c->triage_seconds += seconds;
  const Matrix *matrix = c->context.matrix;
  for (unsigned b = 0; matrix && b < matrix->builds->len; b++)
    if (g_strcmp0(((const Build *)matrix->builds->pdata[b])->name, outcome->build) == 0)
      shares_add_triage(c->shares, b, seconds, outcome->new_bugs);
}

static void end_job(Campaign *c, Job *job, const BatchCounts *counts, bool cut_short) {
  double seconds = (double)(g_get_monotonic_time() - job->start) / G_USEC_PER_SEC;
  if (job->kernel) {
    end_triage(c, &job->outcome, seconds);
    return;
  }
  c->fuzzing--;
  shares_end_batch(c->shares, job->batch.builds, seconds);
  g_array_unref(job->batch.builds);
  if (cut_short)
    c->batches_left++;
  if (counts->unsaved)
    c->unsaved++;
  if (counts->kernels)
    batch_counts_add(&c->counts, counts, c->context.matrix->builds->len);
}

static void *work(void *data) {
  Campaign *c = data;
  g_mutex_lock(&c->lock);
  for (unsigned failures = 0; !c->error && !process_interrupted();) {
    if (!has_free_core(c)) {
      g_cond_wait(&c->changed, &c->lock);
      continue;
    }
    Job job;
    if (!take_job(c, &job)) {
      if (!c->fuzzing)
        break;
      g_cond_wait(&c->changed, &c->lock); // A batch that is still running may queue more.
      continue;
    }
    g_mutex_unlock(&c->lock);
    g_auto(BatchCounts) counts = {0};
    g_autoptr(GError) error = do_job(c, &job, &counts);
    g_mutex_lock(&c->lock);
    end_job(c, &job, &counts, is_trouble(error));
    if (g_error_matches(error, WD_ERROR, WD_ERROR_INTERRUPTED)) // By Ctrl-C, or triage's deadline.
      g_clear_error(&error);
    failures = error ? failures + 1 : 0;
    if (error && !c->error && !process_interrupted() &&
        (!is_trouble(error) || failures == FAILED_JOBS_IN_A_ROW || c->unsaved >= UNSAVED_BATCHES))
      c->error = g_steal_pointer(&error);
    g_cond_broadcast(&c->changed);
  }
  c->running--;
  g_cond_broadcast(&c->changed);
  g_mutex_unlock(&c->lock);
  return NULL;
}

static Progress progress_of(Campaign *c) {
  unsigned waiting = c->triaging;
  if (c->context.triage)
    waiting += triage_waiting(c->context.triage);
  return (Progress){c->earlier_kernels + c->counts.kernels, c->counts.divergences,
                    c->counts.compared, waiting,
                    (double)(g_get_monotonic_time() - c->context.start) / G_USEC_PER_SEC};
}

static bool run_threads(Campaign *c, GError **error) {
  // malloc_trim leaves the top of a thread's heap to this limit, which glibc would keep raising.
  mallopt(M_TRIM_THRESHOLD, SPARE_HEAP_BYTES);
  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  g_mutex_lock(&c->lock);
  for (; c->running < count_threads(c); c->running++)
    g_ptr_array_add(threads, g_thread_new("campaign", work, c));
  for (gint64 due = g_get_monotonic_time() + PROGRESS_INTERVAL; c->running;) {
    if (g_cond_wait_until(&c->changed, &c->lock, due))
      continue;
    due = g_get_monotonic_time() + PROGRESS_INTERVAL;
    Progress progress = progress_of(c);
    g_mutex_unlock(&c->lock);
    c->listener->progress(&progress, c->listener->data);
    g_mutex_lock(&c->lock);
  }
  g_mutex_unlock(&c->lock);
  for (unsigned i = 0; i < threads->len; i++)
    g_thread_join(threads->pdata[i]);
  if (c->error)
    g_propagate_error(error, c->error);
  return !c->error;
}

static unsigned median_size(const BatchCounts *counts) {
  unsigned ops = 0;
  for (guint64 seen = counts->sizes[0]; 2 * seen < counts->kernels;)
    seen += counts->sizes[++ops];
  return ops;
}

// When the time is up, triage goes on for a twentieth of it more, from 5 to 60 seconds.
static void set_deadlines(Campaign *c, double seconds) {
  c->began = g_get_monotonic_time();
  c->stop_fuzzing = c->stop_triage = G_MAXINT64;
  if (seconds == 0)
    return;
  c->stop_fuzzing = c->context.start + (gint64)(seconds * G_USEC_PER_SEC);
  c->stop_triage = MAX(c->stop_fuzzing, g_get_monotonic_time()) +
                   (gint64)(CLAMP(seconds / 20, 5, 60) * G_USEC_PER_SEC);
  if (c->context.triage)
    triage_set_deadline(c->context.triage, c->stop_triage);
}

static bool run_and_sum_up(Campaign *c, CampaignSummary *summary, GError **error) {
  const BatchContext *context = &c->context;
  Usage before = usage_so_far(c->devices->all);
  double earlier = progress_of(c).seconds;
  set_deadlines(c, context->config->time);
  for (unsigned i = 0; i < c->devices->all->len; i++)
    device_begin_campaign(c->devices->all->pdata[i], c->stop_triage);
  c->counts.builds = g_new0(BuildCounts, context->matrix->builds->len);
  bool ok = run_threads(c, error);
  *summary = (CampaignSummary){context->campaign, progress_of(c), .batches_left = c->batches_left,
                               .median_ops = median_size(&c->counts), .builds = c->counts.builds};
  summary->none_taken = summary->totals.kernels > 0 && !c->earlier_kernels && !c->counts.taken;
  summary->left_out = c->counts.kernels - c->counts.taken;
  Usage after = usage_so_far(c->devices->all);
  double all = after.all - before.all;
  summary->compiler_cpu_share = (after.compilers - before.compilers) / all;
  summary->interpreter_cpu_share = (after.interpreter - before.interpreter) / all;
  summary->cpu_busy = all / ((summary->totals.seconds - earlier) * context->config->jobs);
  summary->main_megabytes = after.main_megabytes;
  summary->worker_megabytes = after.worker_megabytes;
  CampaignRow *row = c->plan->row;
  row->kernels = (gint64)summary->totals.kernels;
  row->seconds = summary->totals.seconds;
  g_clear_pointer(&row->finished, g_free);
  if (!ok) {
    store_save(context->store, &campaigns_table, row, NULL);
    return false;
  }
  if (!process_interrupted() && !c->batches_left)
    row->finished = record_now();
  if (!store_save(context->store, &campaigns_table, row, error))
    return false;
  return store_tally(context->store, row->id, &summary->tally, error);
}

void campaign_summary_clear(CampaignSummary *summary) { g_clear_pointer(&summary->builds, g_free); }

static bool brings_toolchain(GHashTable *used, const Build *build) {
  bool new_front = g_hash_table_add(used, (Toolchain *)build->front.tool);
  bool new_last = g_hash_table_add(used, (Toolchain *)build_last_stage(build)->tool);
  return new_front || new_last;
}

static double promise_here(const Runner *runner, const Build *build) {
  if (!runner_can_run(runner, build))
    return PROMISE_LEAST;
  if (runner_interprets(runner))
    return promise_of_ptx(runner->toolchains, build);
  return promise_of(runner->toolchains, build);
}

static Shares *make_shares(const Plan *plan, const Runner *runner, const Matrix *matrix) {
  unsigned count = matrix->builds->len;
  g_autofree SharesBuild *builds = g_new(SharesBuild, count);
  g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
  for (unsigned b = 0; b < count; b++) {
    const Build *build = matrix->builds->pdata[b];
    builds[b] = (SharesBuild){promise_here(runner, build), brings_toolchain(used, build)};
  }
  SharesMode mode = SHARES_BY_YIELD;
  if (!plan_shares_batches(plan))
    mode = SHARES_NONE;
  else if (plan_is_repeatable(plan))
    mode = SHARES_BY_NUMBER;
  const Config *config = plan->config;
  return shares_new(mode, builds, count, (config->count + config->batch - 1) / config->batch);
}

bool campaign_run(Plan *plan, const Devices *devices, const Matrix *matrix, Store *store,
                  const CampaignListener *listener, CampaignSummary *summary, GError **error) {
  const Config *config = plan->config;
  g_autoptr(Triage) triage =
      triage_new(store, &devices->triage, config, listener->triage, listener->data, error);
  if (!triage)
    return false;
  g_autoptr(Known) known = triage_known(triage);
  if (!usage_begin(store, plan, &devices->first, matrix, known->snapshot, error))
    return false;
  g_autoptr(GPtrArray) patterns = plan_patterns(plan, store, error);
  if (!patterns)
    return false;
  const CampaignRow *row = plan->row;
  const Known at_start = {.patterns = patterns, .snapshot = row->snapshot};
  bool fixed = plan_is_repeatable(plan) || !config->triage.enabled;
  g_autoptr(Shares) shares = make_shares(plan, &devices->first, matrix);
  Campaign c = {{config, NULL, matrix, store, config->triage.enabled ? triage : NULL, row->id,
                 g_get_monotonic_time() - (gint64)(row->seconds * G_USEC_PER_SEC)},
                listener,
                plan,
                devices,
                fixed ? &at_start : NULL,
                .shares = shares,
                .next_batch = plan_next_batch(plan, 0),
                .earlier_kernels = (guint64)row->kernels};
  return run_and_sum_up(&c, summary, error);
}

bool campaign_drain(const Config *config, const Runner *runner, Store *store,
                    const CampaignListener *listener, GError **error) {
  g_autoptr(Triage) triage =
      triage_new(store, runner, config, listener->triage, listener->data, error);
  if (!triage)
    return false;
  Campaign c = {.context = {config, runner, NULL, store, triage, 0, g_get_monotonic_time()},
                listener};
  set_deadlines(&c, 0);
  return run_threads(&c, error);
}
