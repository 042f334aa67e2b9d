// The test that the shrinker drives: many candidates to one translation unit.
#include "harness/triage/reduce.h"

typedef struct {
  const Lab *lab;
  const Build *build;
  const Outcome *outcome;
  const GPtrArray *shunned;
  gint64 deadline;
  bool wary; // A candidate must also fail alone.
  GError *error;
} Reduction;

// What else is in the unit can matter, as when a function is inlined only if it has one caller.
static bool fails_alone(Reduction *r, const Specimen *specimen) {
  g_autoptr(Outcome) outcome = trial_one(r->lab, specimen, r->build, &r->error);
  return outcome && outcome_same(r->outcome, outcome);
}

static int test(Specimen *const *candidates, unsigned count, Witness *witness, void *data) {
  Reduction *r = data;
  if (g_get_monotonic_time() > r->deadline)
    return SHRINK_STOP;
  g_autoptr(GPtrArray) outcomes = trial_run(r->lab, candidates, count, &r->build, 1, &r->error);
  for (unsigned i = 0; !r->error && i < count; i++) {
    const Outcome *outcome = outcomes->pdata[i];
    if (outcome_same(r->outcome, outcome) && !outcome->only_in_unit &&
        (!r->wary || count == 1 || fails_alone(r, candidates[i]))) {
      *witness = outcome->witness;
      return (int)i;
    }
  }
  return r->error ? SHRINK_STOP : SHRINK_NONE;
}

static bool admit(const Kernel *candidate, void *data) {
  const GPtrArray *shunned = ((const Reduction *)data)->shunned;
  return !pattern_occurs((const Pattern **)shunned->pdata, shunned->len, candidate);
}

Specimen *reduce_kernel(const Lab *lab, const Specimen *start, const Build *build,
                        const Outcome *outcome, const GPtrArray *shunned, double seconds,
                        GError **error) {
  Reduction r = {lab, build, outcome, shunned, g_get_monotonic_time(), false, NULL};
  r.deadline += (gint64)(seconds * G_USEC_PER_SEC);
  // Each candidate that faults, hangs or stops the compiler costs far more than a compile does.
  unsigned batch = outcome->symptom <= SYMPTOM_WRONG_PRINT ? 16 : 1;
  // If the start is not admitted, few of its edits would be.
  const Shrinker shrinker = {test, shunned && admit(start->kernel, &r) ? admit : NULL, &r, batch};
  g_autoptr(Specimen) smallest = shrink(start, outcome->witness, &shrinker);
  if (batch > 1 && !r.error && !fails_alone(&r, smallest) && !r.error) {
    r.wary = true;
    r.deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    specimen_free(smallest);
    smallest = shrink(start, outcome->witness, &shrinker);
  }
  if (!r.error)
    return g_steal_pointer(&smallest);
  g_propagate_error(error, r.error);
  return NULL;
}
