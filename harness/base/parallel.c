// A thread pool that lasts for one list of jobs.
#include "harness/base/parallel.h"
#include "harness/base/cores.h"

typedef struct {
  ParallelJob *job;
  void *context;
  GError **errors;
} Work;

static void run_one(void *number, void *data) {
  const Work *work = data;
  guint index = GPOINTER_TO_UINT(number) - 1;
  work->job(work->context, index, &work->errors[index]);
}

bool parallel_run(guint count, ParallelJob *job, void *context, GError **error) {
  g_autofree GError **errors = g_new0(GError *, count + 1);
  Work work = {job, context, errors};
  GThreadPool *pool = g_thread_pool_new(run_one, &work, (int)cores_count(), FALSE, NULL);
  for (guint i = 0; i < count; i++)
    g_thread_pool_push(pool, GUINT_TO_POINTER(i + 1), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
  bool ok = true;
  for (guint i = 0; i < count; i++) {
    if (errors[i] && ok) {
      g_propagate_error(error, g_steal_pointer(&errors[i]));
      ok = false;
    }
    g_clear_error(&errors[i]);
  }
  return ok;
}
