// The queue of kernels that wait for triage, and the known patterns by which it is ordered.
#include "harness/bugs/group.h"
#include "harness/bugs/triage_state.h"
#include "harness/toolchain/cache.h"

#define CACHE_BYTES (4 << 20)
#define HELPERS_PER_REDUCTION 3

Triage *triage_new(Store *store, const Runner *runner, const Config *config,
                   TriageListener listener, void *data, GError **error) {
  if (!group_prepare(store, runner, error))
    return NULL;
  g_autoptr(GArray) queued = store_queued_kernels(store, error);
  if (!queued)
    return NULL;
  Known *known = known_load(store, error);
  if (!known)
    return NULL;
  Triage *triage = g_new(Triage, 1);
  *triage = (Triage){store, *runner, config, listener, data, .known = known};
  triage->runner.cache = cache_new(CACHE_BYTES);
  g_mutex_init(&triage->lock);
  g_mutex_init(&triage->grouping);
  for (unsigned i = 0; i < queued->len; i++)
    g_queue_push_tail(&triage->queue, GSIZE_TO_POINTER(g_array_index(queued, gint64, i)));
  return triage;
}

void triage_free(Triage *triage) {
  if (!triage)
    return;
  known_unref(triage->known);
  cache_free(triage->runner.cache);
  g_queue_clear(&triage->queue);
  g_queue_clear(&triage->held);
  g_mutex_clear(&triage->lock);
  g_mutex_clear(&triage->grouping);
  g_free(triage);
}

Known *triage_known(Triage *triage) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  return known_ref(triage->known);
}

bool triage_reload_known(Triage *triage, GError **error) {
  Known *known = known_load(triage->store, error);
  if (!known)
    return false;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  known_unref(triage->known);
  triage->known = known;
  return true;
}

void triage_enqueue(Triage *triage, gint64 kernel, const Kernel *tree) {
  g_autoptr(Known) known = triage_known(triage);
  bool familiar =
      pattern_occurs((const Pattern **)known->patterns->pdata, known->patterns->len, tree);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  if (familiar)
    g_queue_push_tail(&triage->queue, GSIZE_TO_POINTER(kernel));
  else
    g_queue_push_head(&triage->queue, GSIZE_TO_POINTER(kernel));
}

gint64 triage_take(Triage *triage) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  GQueue *queue = &triage->queue;
  if (triage->held.length && !triage->troubling)
    queue = &triage->held;
  return (gint64)GPOINTER_TO_SIZE(g_queue_pop_head(queue));
}

bool triage_begin_trouble(Triage *triage, gint64 kernel) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  if (triage->troubling) {
    g_queue_push_tail(&triage->held, GSIZE_TO_POINTER(kernel));
    return false;
  }
  triage->troubling = true;
  return true;
}

void triage_end_trouble(Triage *triage) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  triage->troubling = false;
}

unsigned triage_waiting(Triage *triage) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  return triage->queue.length + triage->held.length;
}

unsigned triage_helpers(Triage *triage) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  return triage->helpers;
}

// A pattern that is found sooner spares hits, but helpers cost more than they save while other
// kernels wait. They would also make the result of a campaign by count depend on the load.
unsigned triage_take_helpers(Triage *triage) {
  const Config *config = triage->config;
  if (!triage->runner.deadline || config->count)
    return 0;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  double most =
      config->triage.share * config->jobs * HELPERS_PER_REDUCTION / (1 + HELPERS_PER_REDUCTION);
  if (triage->queue.length >= config->jobs || triage->helpers + HELPERS_PER_REDUCTION > most)
    return 0;
  triage->helpers += HELPERS_PER_REDUCTION;
  return HELPERS_PER_REDUCTION;
}

void triage_return_helpers(Triage *triage, unsigned helpers) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&triage->lock);
  triage->helpers -= helpers;
}

void triage_set_deadline(Triage *triage, gint64 deadline) {
  triage->runner.deadline = deadline + (gint64)TRIAGE_FILING_SECONDS * G_USEC_PER_SEC;
}
