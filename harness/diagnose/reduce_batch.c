// Each trial is of a whole unit, so unlike in reduce.c it holds just one candidate.
#include "harness/diagnose/reduce_batch.h"

typedef struct {
  const Runner *runner;
  const Build *build;
  const Result *result;
  gint64 deadline;
  Test best;      // Borrows its kernels.
  unsigned place; // Of the kernel that is being reduced.
  GError *error;
} Reduction;

static bool is_over(const Reduction *r) { return r->error || g_get_monotonic_time() > r->deadline; }

static bool fails(Reduction *r, const Test *test, Witness *witness) {
  g_autoptr(Result) result = test_try(test, r->build, r->runner, &r->error);
  bool same = result && result_same_failure(r->result, result);
  if (same && witness)
    *witness = result->witness;
  return same;
}

// Drops the kernels from `first` to before `end`, but for the one that fails, if it still does.
static void try_dropping(Reduction *r, unsigned first, unsigned end) {
  g_autoptr(GPtrArray) rest = g_ptr_array_new();
  Test smaller = {TEST_GENERATED, .batch = rest, .generated = r->best.generated};
  for (unsigned i = 0; i < r->best.batch->len; i++) {
    if (i == r->best.index)
      smaller.index = rest->len;
    if (i == r->best.index || i < first || i >= end)
      g_ptr_array_add(rest, r->best.batch->pdata[i]);
  }
  if (rest->len < r->best.batch->len && fails(r, &smaller, NULL)) {
    rest = r->best.batch;
    r->best = smaller;
  }
}

// From the back, so that the places still to try stay as they are.
static void drop_kernels(Reduction *r) {
  for (unsigned size = r->best.batch->len; size > 0; size /= 2) {
    for (unsigned end = r->best.batch->len; end > 0 && !is_over(r); end -= MIN(size, end))
      try_dropping(r, end - MIN(size, end), end);
  }
}

static int try_candidate(Generated *const *candidates, unsigned count G_GNUC_UNUSED,
                         Witness *witness, void *data) {
  Reduction *r = data;
  if (is_over(r))
    return SHRINK_STOP;
  r->best.batch->pdata[r->place] = candidates[0];
  r->best.generated = r->best.batch->pdata[r->best.index];
  return fails(r, &r->best, r->place == r->best.index ? witness : NULL) ? 0 : SHRINK_NONE;
}

static void reduce_at(Reduction *r, unsigned place, Witness witness) {
  r->place = place;
  Generated *smallest =
      shrink(r->best.batch->pdata[place], witness, &(Shrinker){try_candidate, NULL, r, 1});
  r->best.batch->pdata[place] = smallest;
}

Test *reduce_batch(const Runner *runner, const Test *start, const Build *build,
                   const Result *result, double seconds, GError **error) {
  Reduction r = {runner, build, result, g_get_monotonic_time(), .best = *start};
  r.deadline += (gint64)(seconds * G_USEC_PER_SEC);
  r.best.name = NULL;
  r.best.batch = g_ptr_array_new();
  g_ptr_array_extend(r.best.batch, start->batch, NULL, NULL);
  drop_kernels(&r);
  reduce_at(&r, r.best.index, result->witness);
  r.best.generated = r.best.batch->pdata[r.best.index];
  drop_kernels(&r); // The reduced kernel may need fewer, or none.
  for (unsigned i = 0; i < r.best.batch->len; i++)
    if (i != r.best.index)
      reduce_at(&r, i, (Witness){0});
  g_ptr_array_set_free_func(r.best.batch, (GDestroyNotify)generated_free); // Each is a copy by now.
  g_autoptr(Test) smallest = g_memdup2(&r.best, sizeof r.best);
  if (!r.error)
    return g_steal_pointer(&smallest);
  g_propagate_error(error, r.error);
  return NULL;
}
