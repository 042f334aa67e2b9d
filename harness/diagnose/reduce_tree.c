// The test that the shrinker drives: many candidates to one translation unit.
#include "harness/diagnose/reduce_tree.h"

typedef struct {
  const Runner *runner;
  const Build *build;
  const Result *result;
  const GPtrArray *shunned;
  gint64 deadline;
  bool wary; // A candidate must also fail alone.
  GError *error;
} Reduction;

// What else is in the unit can matter, as when a function is inlined only if it has one caller.
static bool fails_alone(Reduction *r, const Generated *generated) {
  g_autoptr(Result) result = generated_try(generated, r->build, r->runner, &r->error);
  return result && result_same_failure(r->result, result);
}

static int try_candidates(Generated *const *candidates, unsigned count, Witness *witness,
                          void *data) {
  Reduction *r = data;
  if (g_get_monotonic_time() > r->deadline)
    return SHRINK_STOP;
  g_autoptr(GPtrArray) results = batch_run(r->runner, candidates, count, &r->build, 1, &r->error);
  for (unsigned i = 0; !r->error && i < count; i++) {
    const Result *result = results->pdata[i];
    if (result_same_failure(r->result, result) && !result->only_in_batch &&
        (!r->wary || count == 1 || fails_alone(r, candidates[i]))) {
      *witness = result->witness;
      return (int)i;
    }
  }
  return r->error ? SHRINK_STOP : SHRINK_NONE;
}

static bool admit(const Kernel *candidate, void *data) {
  const GPtrArray *shunned = ((const Reduction *)data)->shunned;
  return !pattern_occurs((const Pattern **)shunned->pdata, shunned->len, candidate);
}

Generated *reduce_kernel(const Runner *runner, const Generated *start, const Build *build,
                         const Result *result, const GPtrArray *shunned, double seconds,
                         GError **error) {
  Reduction r = {runner, build, result, shunned, g_get_monotonic_time(), false, NULL};
  r.deadline += (gint64)(seconds * G_USEC_PER_SEC);
  // Each candidate that faults, hangs or stops the compiler costs far more than a compile does.
  unsigned batch = result->status <= STATUS_WRONG_PRINT ? 16 : 1;
  // If the start is not admitted, few of its edits would be.
  const Shrinker shrinker = {try_candidates, shunned && admit(start->kernel, &r) ? admit : NULL, &r,
                             batch};
  g_autoptr(Generated) smallest = shrink(start, result->witness, &shrinker);
  if (batch > 1 && !r.error && !fails_alone(&r, smallest) && !r.error) {
    r.wary = true;
    r.deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    generated_free(smallest);
    smallest = shrink(start, result->witness, &shrinker);
  }
  if (!r.error)
    return g_steal_pointer(&smallest);
  g_propagate_error(error, r.error);
  return NULL;
}
