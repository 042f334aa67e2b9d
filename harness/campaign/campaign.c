// The threads of a campaign, and which job each takes next.
#include "harness/campaign/campaign.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/campaign/ledger.h"
#include <math.h>

#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 4)

typedef struct {
  BlockContext context; // With no matrix, there is only triage.
  Known *fixed;         // What to avoid, where that must not change on the way.
  gint64 stop_fuzzing, stop_triage;
  GMutex lock; // For all below.
  GCond changed;
  guint64 next_block;
  unsigned running, fuzzing, triaging;
  BlockCounts counts;
  GError *error;
} Campaign;

static unsigned next_block_size(const Campaign *c) {
  const Config *config = c->context.config;
  guint64 done = c->next_block * config->batch;
  if (!c->context.matrix || g_get_monotonic_time() >= c->stop_fuzzing)
    return 0;
  return !config->count ? config->batch
                        : (unsigned)MIN(config->count - MIN(done, config->count), config->batch);
}

// While there are blocks to run, triage gets its share of the jobs, and afterwards all of them.
static gint64 next_kernel(Campaign *c) {
  const Config *config = c->context.config;
  bool room = !next_block_size(c) || c->triaging < ceil(config->triage.share * config->jobs);
  return c->context.triage && room && g_get_monotonic_time() < c->stop_triage
             ? triage_take(c->context.triage)
             : 0;
}

// These two are called with the lock, and work without it.
static void fuzz(Campaign *c, unsigned size, GError **error) {
  guint64 number = c->next_block++;
  c->fuzzing++;
  g_mutex_unlock(&c->lock);
  g_autoptr(Known) avoided = c->fixed ? known_ref(c->fixed) : triage_known(c->context.triage);
  BlockCounts counts = {0};
  block_run(&c->context, number, size, avoided, &counts, error);
  g_mutex_lock(&c->lock);
  c->fuzzing--;
  c->counts.kernels += counts.kernels;
  c->counts.divergences += counts.divergences;
  c->counts.compared += counts.compared;
  for (unsigned ops = 0; ops <= BLOCK_MAX_OPS; ops++)
    c->counts.sizes[ops] += counts.sizes[ops];
}

static void triage(Campaign *c, gint64 kernel, GError **error) {
  c->triaging++;
  g_mutex_unlock(&c->lock);
  triage_kernel(c->context.triage, kernel, error);
  g_mutex_lock(&c->lock);
  c->triaging--;
}

static void *work(void *data) {
  Campaign *c = data;
  g_mutex_lock(&c->lock);
  while (!c->error && !process_interrupted()) {
    g_autoptr(GError) error = NULL;
    gint64 kernel = next_kernel(c);
    unsigned size = next_block_size(c);
    if (!kernel && !size && !c->fuzzing)
      break;
    if (!kernel && !size) { // A block that is still running may queue more.
      g_cond_wait(&c->changed, &c->lock);
      continue;
    }
    if (kernel)
      triage(c, kernel, &error);
    else
      fuzz(c, size, &error);
    if (error && !c->error && !g_error_matches(error, WD_ERROR, WD_ERROR_INTERRUPTED))
      c->error = g_steal_pointer(&error);
    g_cond_broadcast(&c->changed);
  }
  c->running--;
  g_cond_broadcast(&c->changed);
  g_mutex_unlock(&c->lock);
  return NULL;
}

static Progress progress_of(Campaign *c) {
  return (Progress){c->counts.kernels, c->counts.divergences, c->counts.compared,
                    c->triaging + (c->context.triage ? triage_waiting(c->context.triage) : 0),
                    (double)(g_get_monotonic_time() - c->context.start) / G_USEC_PER_SEC};
}

static bool run_threads(Campaign *c, const CampaignListener *listener, GError **error) {
  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  g_mutex_lock(&c->lock);
  for (; c->running < c->context.config->jobs; c->running++)
    g_ptr_array_add(threads, g_thread_new("campaign", work, c));
  for (gint64 due = c->context.start + PROGRESS_INTERVAL; c->running;) {
    if (g_cond_wait_until(&c->changed, &c->lock, due))
      continue;
    due = g_get_monotonic_time() + PROGRESS_INTERVAL;
    Progress progress = progress_of(c);
    g_mutex_unlock(&c->lock);
    listener->progress(&progress, listener->data);
    g_mutex_lock(&c->lock);
  }
  g_mutex_unlock(&c->lock);
  for (unsigned i = 0; i < threads->len; i++)
    g_thread_join(threads->pdata[i]);
  if (c->error)
    g_propagate_error(error, c->error);
  return !c->error;
}

static unsigned median_size(const BlockCounts *counts) {
  unsigned ops = 0;
  for (guint64 seen = counts->sizes[0]; 2 * seen < counts->kernels;)
    seen += counts->sizes[++ops];
  return ops;
}

// When the time is up, triage goes on for a twentieth of it more, from 5 to 60 seconds.
static void set_deadlines(Campaign *c, double seconds) {
  c->stop_fuzzing = c->stop_triage = G_MAXINT64;
  if (seconds == 0)
    return;
  c->stop_fuzzing = c->context.start + (gint64)(seconds * G_USEC_PER_SEC);
  c->stop_triage = c->stop_fuzzing + (gint64)(CLAMP(seconds / 20, 5, 60) * G_USEC_PER_SEC);
  if (c->context.triage)
    triage_set_deadline(c->context.triage, c->stop_triage);
}

bool campaign_run(const Config *config, const Lab *lab, const Lab *triage_lab, const Matrix *matrix,
                  Store *store, const CampaignListener *listener, CampaignSummary *summary,
                  GError **error) {
  g_autoptr(Triage) triage =
      triage_new(store, triage_lab, config, listener->triage, listener->data, error);
  g_autoptr(CampaignRow) row = triage ? ledger_open(store, config, lab, matrix, error) : NULL;
  if (!row)
    return false;
  g_autoptr(Known) known = triage_known(triage);
  Usage before = ledger_usage(lab, triage_lab);
  Campaign c = {{config, lab, matrix, store, config->triage.enabled ? triage : NULL, row->id,
                 g_get_monotonic_time()},
                .fixed = config->count || !config->triage.enabled ? known : NULL};
  set_deadlines(&c, config->time);
  bool ok = run_threads(&c, listener, error);
  *summary = (CampaignSummary){row->id, progress_of(&c), .median_ops = median_size(&c.counts)};
  Usage after = ledger_usage(lab, triage_lab);
  double all = after.all - before.all;
  summary->compiler_cpu_share = (after.compilers - before.compilers) / all;
  summary->cpu_busy = all / (summary->totals.seconds * config->jobs);
  summary->main_megabytes = after.main_megabytes;
  summary->worker_megabytes = after.worker_megabytes;
  row->kernels = (gint64)c.counts.kernels;
  row->seconds = summary->totals.seconds;
  row->finished = ok && !process_interrupted() ? record_now() : NULL;
  return store_save(store, &campaigns_table, row, ok ? error : NULL) && ok &&
         store_tally(store, row->id, &summary->tally, error);
}

bool campaign_drain(const Config *config, const Lab *lab, Store *store,
                    const CampaignListener *listener, GError **error) {
  g_autoptr(Triage) triage =
      triage_new(store, lab, config, listener->triage, listener->data, error);
  Campaign c = {.context = {config, lab, NULL, store, triage, 0, g_get_monotonic_time()}};
  set_deadlines(&c, 0);
  return triage && run_threads(&c, listener, error);
}
