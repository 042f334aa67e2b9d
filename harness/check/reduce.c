// The search for a smaller source. A quick test steers it, and the full check confirms each round.
#include "harness/check/reduce.h"
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/check/check.h"
#include "harness/check/edits.h"
#include "harness/check/evidence.h"

enum { CVISE_SECONDS = 20, LEAST_CVISE_SECONDS = 5 };
static const double KERNEL_SECONDS = 0.5;

typedef struct {
  const Test *test;
  const CheckResult *found;
  const ReduceOptions *options;
  Runner runner;
  Result *bad; // What the bad build did with the original.
  gint64 deadline;
  bool wary;    // PTX must not come to read a register that is never written.
  bool careful; // The quick test once let a bug of the source's own in.
  char *source;
  GMutex lock;
  GHashTable *refused; // Checksums of sources.
} Reducer;

static void reducer_clear(Reducer *reducer) {
  result_free(reducer->bad);
  g_free(reducer->source);
  g_hash_table_unref(reducer->refused);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reducer, reducer_clear)

static double seconds_left(const Reducer *reducer) {
  return process_interrupted()
             ? 0
             : (double)(reducer->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
}

static guint count_lines(const char *source) {
  g_auto(GStrv) lines = text_find_all(source, "^.*(\\S)");
  return g_strv_length(lines);
}

// Tests

static bool gives(const Test *test, const Artifact *artifact, const Runner *runner,
                  const RunManner *manner, const Result *wanted) {
  g_autoptr(Result) seen = artifact ? test_run(test, artifact, runner, manner, NULL) : NULL;
  return seen && test_same(test, seen, wanted);
}

// Deleting a line mostly leaves something unwritten, which these see in milliseconds.
static bool is_well_defined(const Reducer *reducer, const Test *test, const Artifact *good,
                            const Result *seen) {
  const Runner *runner = &reducer->runner;
  if (!gives(test, good, runner, &(RunManner){.poison = 0}, seen))
    return false;
  for (int probe = PTX_START_ZEROED; good->build->assembler.tool && probe <= PTX_START_DIRTY;
       probe++) {
    g_autoptr(Artifact) probed =
        case_reassemble(test, good, good->build, (PtxProbe)probe, runner, NULL);
    if (!gives(test, probed, runner, NULL, seen))
      return false;
  }
  return true;
}

// A register that is read and never written would mostly be a wild address, and a fault is slow.
static bool reads_unwritten(const Artifact *artifact) {
  g_autofree char *ptx = ptx_text(artifact->compiled->ptx);
  return ptx_reads_unwritten(ptx);
}

static bool passes_quickly(const Reducer *reducer, const Test *test) {
  const Runner *runner = &reducer->runner;
  g_autoptr(Artifact) bad = test_compile(test, reducer->found->failure->bad, runner, NULL);
  if (status_is_crash(reducer->bad->status))
    return bad && bad->compiled->status != COMPILE_OK &&
           gives(test, bad, runner, NULL, reducer->bad);
  if (!bad || bad->compiled->status != COMPILE_OK ||
      text_has(bad->compiled->log,
               "before its value is set|missing return|does not return a value") ||
      (reducer->wary && reads_unwritten(bad)))
    return false;
  g_autoptr(Artifact) good = test_compile(test, reducer->found->failure->good, runner, NULL);
  g_autoptr(Result) right = good ? test_run(test, good, runner, NULL, NULL) : NULL;
  if (!right || right->status != STATUS_OK)
    return false;
  g_autoptr(Result) wrong = test_run(test, bad, runner, NULL, NULL);
  return wrong && wrong->status == reducer->bad->status && !test_same(test, wrong, right) &&
         (!test->c || is_well_defined(reducer, test, good, right));
}

// Without `expect`, a wrong front end can only be shown to differ.
static bool passes_fully(const Reducer *reducer, const Test *test, bool sanitize) {
  const CheckResult *found = reducer->found;
  if (found->verdict == VERDICT_COMPILER_CRASH)
    return true;
  const CheckOptions options = {
      .builds = (const Build *const[]){found->failure->bad, found->failure->good, NULL},
      .skip_sanitizer = !sanitize};
  g_autoptr(CheckResult) result = check_test(test, &options, &reducer->runner, NULL);
  bool provable = sanitize && found->same_ptx;
  return result && (result->verdict == VERDICT_MISCOMPILE ||
                    (result->verdict == VERDICT_DIVERGENT && !provable));
}

static bool is_interesting(const char *source, void *context) {
  Reducer *reducer = context;
  g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, source, -1);
  g_mutex_lock(&reducer->lock);
  bool known = g_hash_table_contains(reducer->refused, sum);
  g_mutex_unlock(&reducer->lock);
  if (known || seconds_left(reducer) <= 0)
    return false;
  g_autoptr(Test) variant = test_with_source(reducer->found->failure->test, source);
  if (passes_quickly(reducer, variant) &&
      (!reducer->careful || passes_fully(reducer, variant, false)))
    return true;
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reducer->lock);
  g_hash_table_add(reducer->refused, g_steal_pointer(&sum));
  return false;
}

static bool is_confirmed(const Reducer *reducer, const char *source) {
  g_autoptr(Test) variant = test_with_source(reducer->found->failure->test, source);
  return passes_quickly(reducer, variant) && passes_fully(reducer, variant, true);
}

// The search

typedef struct {
  Reducer *reducer;
  const GArray *edits;
  bool *works;
} Pass;

static bool try_edit(void *context, guint index, G_GNUC_UNUSED GError **error) {
  const Pass *sweep = context;
  g_autofree char *source =
      edits_apply(sweep->reducer->source, &g_array_index(sweep->edits, Edit, index), 1);
  sweep->works[index] =
      strlen(source) < strlen(sweep->reducer->source) && is_interesting(source, sweep->reducer);
  return true;
}

// Adds to `taken` as many of the edits as work together: all at once, or else by halves.
static void combine(Reducer *reducer, GArray *taken, const Edit *edits, guint count) {
  guint before = taken->len;
  g_autofree char *earlier = edits_apply(reducer->source, (Edit *)taken->data, before);
  g_array_append_vals(taken, edits, count);
  g_autofree char *source = edits_apply(reducer->source, (Edit *)taken->data, taken->len);
  if (g_str_equal(source, earlier) || is_interesting(source, reducer))
    return;
  g_array_set_size(taken, before);
  if (count > 1 && seconds_left(reducer) > 0) {
    combine(reducer, taken, edits, count / 2);
    combine(reducer, taken, edits + count / 2, count - count / 2);
  }
}

// Tries each edit alone, side by side, and then those that work together.
static bool sweep(Reducer *reducer, EditKind kind) {
  g_autoptr(GArray) edits = edits_find(reducer->source, kind, reducer->test->ptx);
  g_autofree bool *works = g_new0(bool, edits->len + 1);
  if (kind != EDITS_COMMENTS)
    parallel_run(edits->len, try_edit, &(Pass){reducer, edits, works}, NULL);
  g_autoptr(GArray) working = g_array_new(FALSE, FALSE, sizeof(Edit));
  g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Edit));
  for (guint i = 0; i < edits->len; i++)
    if (works[i] || kind == EDITS_COMMENTS)
      g_array_append_val(working, g_array_index(edits, Edit, i));
  combine(reducer, taken, (Edit *)working->data, working->len);
  g_autofree char *before = reducer->source;
  reducer->source = edits_apply(before, (Edit *)taken->data, taken->len);
  if (reducer->options->progress && count_lines(reducer->source) < count_lines(before))
    reducer->options->progress(count_lines(reducer->source), reducer->options->context);
  return strlen(reducer->source) < strlen(before);
}

// Goes back to `confirmed` if the source has come to have a bug of its own.
static bool confirm(Reducer *reducer, char **confirmed) {
  bool holds = g_str_equal(reducer->source, *confirmed) || is_confirmed(reducer, reducer->source);
  if (holds)
    text_set(confirmed, "%s", reducer->source);
  else
    text_set(&reducer->source, "%s", *confirmed);
  return holds;
}

// The kinds of edit up to `last`, until none helps. Each is cheaper than the next.
static void search(Reducer *reducer, EditKind last, char **confirmed) {
  for (;;) {
    for (bool smaller = true; smaller && seconds_left(reducer) > 0;) {
      smaller = false;
      for (int kind = 0; kind <= (int)last; kind++)
        smaller |= sweep(reducer, (EditKind)kind);
    }
    if (confirm(reducer, confirmed) || reducer->careful)
      return;
    reducer->careful = true;
  }
}

static char *finish_with_cvise(Reducer *reducer, char **confirmed) {
  g_autofree char *program = g_find_program_in_path("cvise");
  if (seconds_left(reducer) < LEAST_CVISE_SECONDS)
    return g_strdup("Time ran out; a longer --time may give a smaller one.");
  if (reducer->test->ptx)
    return NULL;
  if (!program)
    return g_strdup("C-Vise may make it smaller still; get it with `sudo apt-get install cvise`.");
  double seconds = MIN(seconds_left(reducer), MAX(CVISE_SECONDS, reducer->options->seconds / 6));
  g_autofree char *reduced = edits_by_cvise(reducer->source, is_interesting, reducer, seconds);
  if (!reduced)
    return g_strdup("C-Vise did not run; try `cvise --version`.");
  if (strlen(reduced) < strlen(*confirmed) && count_lines(reduced) <= count_lines(*confirmed))
    text_set(&reducer->source, "%s", reduced);
  confirm(reducer, confirmed);
  return NULL;
}

Reduction *check_reduce(const Test *test, const CheckResult *found, const Runner *runner,
                        const ReduceOptions *options, GError **error) {
  if (!check_has_failure(test, found, error))
    return NULL;
  g_auto(Reducer)
      reducer = {test,
                 found,
                 options,
                 *runner,
                 .deadline = g_get_monotonic_time() + (gint64)(options->seconds * G_USEC_PER_SEC),
                 .source = g_strdup(test->source),
                 .refused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  g_autoptr(Test) original = test_with_source(found->failure->test, test->source);
  g_autoptr(Artifact) bad = test_compile(original, found->failure->bad, runner, error);
  gint64 start = g_get_monotonic_time();
  if (!bad || !(reducer.bad = test_run(original, bad, runner, NULL, error)))
    return NULL;
  // Many candidates never end, and each of those is waited for.
  double usual = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
  reducer.runner.kernel_timeout = MIN(runner->kernel_timeout, KERNEL_SECONDS + 20 * usual);
  reducer.runner.program_timeout = MIN(runner->program_timeout, 5 + 20 * usual);
  reducer.wary = test->ptx && !reads_unwritten(bad);

  char *confirmed = g_strdup(test->source);
  search(&reducer, EDITS_VALUES, &confirmed);
  search(&reducer, EDITS_OPERANDS, &confirmed);
  char *advice = finish_with_cvise(&reducer, &confirmed);
  const Reduction reduction = {confirmed, count_lines(test->source), count_lines(confirmed),
                               advice};
  return g_memdup2(&reduction, sizeof reduction);
}

void reduction_free(Reduction *reduction) {
  if (!reduction)
    return;
  g_free(reduction->source);
  g_free(reduction->advice);
  g_free(reduction);
}
