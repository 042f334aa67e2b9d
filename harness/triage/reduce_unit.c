// Each trial is of a whole unit, so unlike in reduce.c it holds just one candidate.
#include "harness/triage/reduce_unit.h"

typedef struct {
  const Lab *lab;
  const Build *build;
  const Outcome *outcome;
  gint64 deadline;
  Exhibit best;   // Borrows its kernels.
  unsigned place; // Of the kernel that is being reduced.
  GError *error;
} Reduction;

static bool is_over(const Reduction *r) { return r->error || g_get_monotonic_time() > r->deadline; }

static bool fails(Reduction *r, const Exhibit *exhibit, Witness *witness) {
  g_autoptr(Outcome) outcome = exhibit_try(r->lab, exhibit, r->build, &r->error);
  bool same = outcome && outcome_same(r->outcome, outcome);
  if (same && witness)
    *witness = outcome->witness;
  return same;
}

// Drops the kernels from `first` to before `end`, but for the one that fails, if it still does.
static void try_dropping(Reduction *r, unsigned first, unsigned end) {
  g_autoptr(GPtrArray) rest = g_ptr_array_new();
  Exhibit smaller = {rest, 0, r->best.specimen};
  for (unsigned i = 0; i < r->best.unit->len; i++) {
    if (i == r->best.index)
      smaller.index = rest->len;
    if (i == r->best.index || i < first || i >= end)
      g_ptr_array_add(rest, r->best.unit->pdata[i]);
  }
  if (rest->len < r->best.unit->len && fails(r, &smaller, NULL)) {
    rest = r->best.unit;
    r->best = smaller;
  }
}

// From the back, so that the places still to try stay as they are.
static void drop_kernels(Reduction *r) {
  for (unsigned size = r->best.unit->len; size > 0; size /= 2) {
    for (unsigned end = r->best.unit->len; end > 0 && !is_over(r); end -= MIN(size, end))
      try_dropping(r, end - MIN(size, end), end);
  }
}

static int test(Specimen *const *candidates, unsigned count G_GNUC_UNUSED, Witness *witness,
                void *data) {
  Reduction *r = data;
  if (is_over(r))
    return SHRINK_STOP;
  r->best.unit->pdata[r->place] = candidates[0];
  return fails(r, &r->best, r->place == r->best.index ? witness : NULL) ? 0 : SHRINK_NONE;
}

static void reduce_at(Reduction *r, unsigned place, Witness witness) {
  r->place = place;
  Specimen *smallest = shrink(r->best.unit->pdata[place], witness, &(Shrinker){test, NULL, r, 1});
  r->best.unit->pdata[place] = smallest;
}

Exhibit *reduce_unit(const Lab *lab, const Exhibit *start, const Build *build,
                     const Outcome *outcome, double seconds, GError **error) {
  Reduction r = {lab, build, outcome, g_get_monotonic_time(), .best = *start};
  r.deadline += (gint64)(seconds * G_USEC_PER_SEC);
  r.best.unit = g_ptr_array_new();
  g_ptr_array_extend(r.best.unit, start->unit, NULL, NULL);
  drop_kernels(&r);
  reduce_at(&r, r.best.index, outcome->witness);
  r.best.specimen = r.best.unit->pdata[r.best.index];
  drop_kernels(&r); // The reduced kernel may need fewer, or none.
  for (unsigned i = 0; i < r.best.unit->len; i++)
    if (i != r.best.index)
      reduce_at(&r, i, (Witness){0});
  g_ptr_array_set_free_func(r.best.unit, (GDestroyNotify)specimen_free); // Each is a copy by now.
  g_autoptr(Exhibit) smallest = g_memdup2(&r.best, sizeof r.best);
  if (!r.error)
    return g_steal_pointer(&smallest);
  g_propagate_error(error, r.error);
  return NULL;
}
