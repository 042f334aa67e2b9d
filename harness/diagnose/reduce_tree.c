// Makes a generated test smaller: drops the other kernels of its batch, and edits the trees of
// those that are left with generators/shrink.
#include "generators/shrink/pattern.h"
#include "harness/diagnose/reducer.h"
#include "harness/test/generated.h"

enum { CANDIDATES_PER_COMPILE = 16 };

typedef struct {
  Reducer *reducer;
  GPtrArray *batch; // Its kernels are borrowed until they have been shrunk.
  unsigned index;   // Of the kernel that fails.
  unsigned place;   // Of the one that is being shrunk.
} Search;

// Dropping kernels

// The marks are for the other kernels, the last first: those behind the failing one matter least.
static GPtrArray *remaining(const Search *search, const bool *dropped, unsigned *index) {
  GPtrArray *rest = g_ptr_array_new();
  unsigned mark = search->batch->len - 1;
  for (unsigned i = 0; i < search->batch->len; i++) {
    if (i == search->index)
      *index = rest->len;
    else if (dropped[--mark])
      continue;
    g_ptr_array_add(rest, search->batch->pdata[i]);
  }
  return rest;
}

static bool fails_without(const bool *dropped, void *context) {
  const Search *search = context;
  unsigned index = 0;
  g_autoptr(GPtrArray) rest = remaining(search, dropped, &index);
  const Test candidate = generated_test_in(rest, index);
  return reducer_accepts(search->reducer, &candidate, NULL);
}

static void drop_kernels(Search *search) {
  g_autofree bool *dropped =
      reducer_drop(search->reducer, search->batch->len - 1, fails_without, search);
  unsigned index = 0;
  GPtrArray *rest = remaining(search, dropped, &index);
  g_ptr_array_unref(search->batch);
  search->batch = rest;
  search->index = index;
}

// Shrinking one kernel

static bool fails_in_place(const Search *search, Generated *candidate, Witness *witness) {
  search->batch->pdata[search->place] = candidate;
  const Test test = generated_test_in(search->batch, search->index);
  if (search->place != search->index)
    witness = NULL;
  return reducer_accepts(search->reducer, &test, witness);
}

// What else is in the batch can matter, as when a function is inlined only if it has one caller.
static int try_together(const Search *search, Generated *const *candidates, unsigned count,
                        Witness *witness) {
  Reducer *reducer = search->reducer;
  const Build *bad = reducer->failure->bad;
  g_autoptr(GPtrArray) results =
      batch_run(&reducer->runner, candidates, count, &bad, 1, &reducer->error);
  if (!results)
    return SHRINK_STOP;
  for (unsigned i = 0; i < count; i++) {
    const Result *result = results->pdata[i];
    if (!result_same_failure(reducer->failure->result, result) || result->only_in_batch)
      continue;
    if (reducer->careful && !fails_in_place(search, candidates[i], NULL))
      continue;
    reducer->in_doubt = !reducer->careful;
    *witness = result->witness;
    return (int)i;
  }
  return SHRINK_NONE;
}

static int try_candidates(Generated *const *candidates, unsigned count, Witness *witness,
                          void *context) {
  const Search *search = context;
  if (reducer_is_over(search->reducer))
    return SHRINK_STOP;
  if (count > 1)
    return try_together(search, candidates, count, witness);
  if (!fails_in_place(search, candidates[0], witness))
    return SHRINK_NONE;
  return 0;
}

static bool is_not_shunned(const Kernel *candidate, void *context) {
  const Search *search = context;
  const GPtrArray *shunned = search->reducer->options->shunned;
  return !pattern_occurs((const Pattern **)shunned->pdata, shunned->len, candidate);
}

static void shrink_at(Search *search, unsigned place, Witness witness, unsigned per_compile) {
  const Generated *start = search->batch->pdata[place];
  Shrinker shrinker = {try_candidates, NULL, search, per_compile};
  // If the start has a shunned pattern, most of its edits would too.
  if (search->reducer->options->shunned && is_not_shunned(start->kernel, search))
    shrinker.admit = is_not_shunned;
  search->place = place;
  Generated *smallest = shrink(start, witness, &shrinker);
  search->batch->pdata[place] = smallest;
}

static Test *shrink_batch(Reducer *reducer, const Test *start) {
  const Result *result = reducer->failure->result;
  // A candidate that faults, hangs or stops the compiler costs far more than a compile does.
  unsigned per_compile = 1;
  if (start->batch->len == 1 && status_in_results(result->status))
    per_compile = CANDIDATES_PER_COMPILE;

  Search search = {reducer, g_ptr_array_new(), start->index, 0};
  g_ptr_array_extend(search.batch, start->batch, NULL, NULL);
  drop_kernels(&search);
  shrink_at(&search, search.index, result->witness, per_compile);
  drop_kernels(&search); // The smaller kernel may need fewer, or none.
  for (unsigned i = 0; i < search.batch->len; i++)
    if (i != search.index)
      shrink_at(&search, i, (Witness){0}, 1);

  g_ptr_array_set_free_func(search.batch, (GDestroyNotify)generated_free);
  const Test smallest = generated_test_in(search.batch, search.index);
  return g_memdup2(&smallest, sizeof smallest);
}

const ReduceKind reduce_tree = {.keeps_answer = true, .passes = {shrink_batch}};
