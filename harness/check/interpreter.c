// Has the interpreter inspect the PTX of a case's builds, and turns what it finds into evidence.
//
// It starts with the unoptimised builds and those that differ. If it finds something, it goes on to
// the other front ends, since one alone proves nothing. An optimiser may leave harmless races and
// unset values, so its findings do not count while its result is right and the PTX of a front end
// that does not optimise is clean.
#include "harness/base/parallel.h"
#include "harness/check/comparison.h"

// Where builds agree on a GPU, the interpreter gets this part of its steps.
enum { AGREED_SHARE = 10 };
// A run takes several times the case's data. Past this, runs take turns, and none is made where
// builds agree on a GPU.
enum { LARGE_MIB = 64 };

typedef struct {
  Comparison *comparison;
  guint64 steps;
  GPtrArray *due; // Of Compared, no two with the same PTX.
} Work;

static bool can_inspect(const Compared *entry) {
  return entry->build && entry->has_ptx && entry->artifact->compiled->status == COMPILE_OK;
}

static gboolean has_same_ptx(const void *first, const void *second) {
  const Compared *a = first, *b = second;
  return g_bytes_equal(a->artifact->compiled->ptx, b->artifact->compiled->ptx);
}

// Line information may change the code, so its finding is taken only if it is of the same kind.
static bool find_source_line(const Work *work, Compared *entry, GError **error) {
  const Test *test = work->comparison->test;
  Inspection *inspection = entry->inspection;
  g_autoptr(Build) build = build_with_lines(entry->build);
  g_autoptr(Artifact) artifact = test_compile(test, build, work->comparison->runner, NULL);
  if (!artifact || artifact->compiled->status != COMPILE_OK)
    return true;
  g_autoptr(Inspection) lined =
      inspection_run(test, artifact, work->comparison->runner, work->steps, error);
  if (lined && lined->finding && lined->kind == inspection->kind) {
    text_set(&inspection->finding, "%s", lined->finding);
    inspection->line = lined->line;
  }
  return lined != NULL;
}

static bool inspect_one(void *context, guint index, GError **error) {
  const Work *work = context;
  Compared *entry = work->due->pdata[index];
  entry->inspection = inspection_run(work->comparison->test, entry->artifact,
                                     work->comparison->runner, work->steps, error);
  return entry->inspection != NULL;
}

static bool is_large(const Case *c) {
  size_t bytes = 0;
  for (const CaseData *data = c->data; data < c->data + c->data_count; data++)
    bytes += data->count * element_info(data->type)->size;
  return bytes > (size_t)LARGE_MIB << 20;
}

static bool inspect_due(Work *work, GError **error) {
  if (!is_large(work->comparison->test->c))
    return parallel_run(work->due->len, inspect_one, work, error);
  for (guint i = 0; i < work->due->len; i++)
    if (!inspect_one(work, i, error))
      return false;
  return true;
}

static bool inspect(Work *work, bool all, GError **error) {
  const GPtrArray *entries = work->comparison->entries;
  g_autoptr(GPtrArray) due = work->due = g_ptr_array_new();
  for (guint i = 0; i < entries->len; i++) {
    Compared *entry = entries->pdata[i];
    if (!can_inspect(entry) || entry->inspection)
      continue;
    bool is_due = all || !entry->optimised || entry->difference;
    if (is_due && !g_ptr_array_find_with_equal_func(due, entry, has_same_ptx, NULL))
      g_ptr_array_add(due, entry);
  }
  bool inspected = inspect_due(work, error);
  for (guint k = 0; k < due->len; k++) {
    const Compared *done = due->pdata[k];
    g_ptr_array_add(work->comparison->inspections, done->inspection);
    for (guint i = 0; i < entries->len; i++) {
      Compared *entry = entries->pdata[i];
      if (can_inspect(entry) && has_same_ptx(entry, done))
        entry->inspection = done->inspection;
    }
  }
  return inspected;
}

// A case in PTX is its own source.
static bool shows_the_source(const Comparison *comparison, const Compared *entry) {
  return comparison->test->ptx || build_front_is_unoptimised(entry->build);
}

// An entry that shows the source to be clean, or NULL.
static const Compared *find_clean(const Comparison *comparison) {
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (inspection_is_clean(entry->inspection) && shows_the_source(comparison, entry))
      return entry;
  }
  return NULL;
}

static bool has_finding(const Comparison *comparison, const Compared *entry) {
  if (!entry->inspection || !entry->inspection->finding)
    return false;
  return entry->difference || shows_the_source(comparison, entry) || !find_clean(comparison);
}

// The one whose finding is quoted, for having the best line. NULL if none has a finding.
static Compared *find_best_finding(const Comparison *comparison) {
  Compared *best = NULL;
  for (guint i = 0; i < comparison->entries->len; i++) {
    Compared *entry = comparison->entries->pdata[i];
    if (has_finding(comparison, entry) &&
        (!best || entry->inspection->line > best->inspection->line))
      best = entry;
  }
  return best;
}

// -G gives lines, but does not say where a function was inlined. A build with -lineinfo does.
static bool improve_line(const Work *work, GError **error) {
  const Comparison *comparison = work->comparison;
  const Compared *best = find_best_finding(comparison);
  if (comparison->test->ptx || !best || best->inspection->line == LINE_OF_SOURCE)
    return true;
  for (guint i = 0; i < comparison->entries->len; i++) {
    Compared *entry = comparison->entries->pdata[i];
    if (has_finding(comparison, entry) && entry->inspection->line == LINE_OF_PTX)
      return find_source_line(work, entry, error);
  }
  return true;
}

static void report(const Comparison *comparison, const Compared *entry, Evidence *evidence) {
  const Inspection *inspection = entry->inspection;
  if (inspection_is_clean(inspection)) {
    evidence_report(evidence, CHECK_INTERPRETED_ACCESS, entry->build, NULL);
    evidence_report(evidence, CHECK_INTERPRETED_OTHER, entry->build, NULL);
    evidence_report(evidence, CHECK_INTERPRETED_PADDING, entry->build, NULL);
  }
  if (!has_finding(comparison, entry))
    return;
  CheckKind kind = CHECK_INTERPRETED_OTHER;
  if (inspection->kind == PTX_FINDING_OVERRUN || inspection->kind == PTX_FINDING_TRAP)
    kind = CHECK_INTERPRETED_ACCESS;
  if (inspection->may_be_padding)
    kind = CHECK_INTERPRETED_PADDING;
  const Build *build = comparison->test->ptx ? NULL : entry->build;
  evidence_report(evidence, kind, build, g_strdup(inspection->finding));
}

static void report_gap(const Comparison *comparison, Evidence *evidence) {
  const Compared *shown = NULL;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!entry->inspection || !entry->inspection->gap)
      continue;
    if (!shown || (shows_the_source(comparison, entry) && !shows_the_source(comparison, shown)))
      shown = entry;
  }
  if (shown)
    text_add(evidence->unchecked, "The interpreter's checks, in part: with `%s`, %s.", shown->name,
             shown->inspection->gap);
}

unsigned evidence_cleared_by(const Inspection *inspection) {
  if (!inspection_is_clean(inspection))
    return 0;
  unsigned cleared = CLEAR_OF_OVERRUNS | CLEAR_OF_PRIVATE_OVERRUNS | CLEAR_OF_SHARED_RACES |
                     CLEAR_OF_RACES | CLEAR_OF_BAD_SYNC;
  if (!result_is_partly_open(inspection->seen))
    cleared |= CLEAR_OF_ORDER;
  return cleared;
}

bool evidence_from_interpreter(Comparison *comparison, Evidence *evidence, GError **error) {
  if (!comparison->test->c)
    return true;
  Work work = {comparison, inspection_steps(comparison->runner), NULL};
  bool agreed = comparison->reference && !comparison_has_differences(comparison);
  bool is_screen = agreed && runner_has_gpu(comparison->runner);
  if (is_screen && is_large(comparison->test->c)) {
    text_add(evidence->unchecked, "The interpreter's checks: the case has over %d MiB of data.",
             LARGE_MIB);
    return true;
  }
  if (is_screen)
    work.steps = MAX(work.steps / AGREED_SHARE, 1);
  if (!inspect(&work, false, error))
    return false;
  if (find_best_finding(comparison) && !inspect(&work, true, error))
    return false;
  if (!improve_line(&work, error))
    return false;
  const Compared *best = find_best_finding(comparison);
  if (best)
    report(comparison, best, evidence);
  for (guint i = 0; i < comparison->entries->len; i++)
    if (comparison->entries->pdata[i] != best)
      report(comparison, comparison->entries->pdata[i], evidence);
  const Compared *clean = find_clean(comparison);
  if (!clean && !best)
    report_gap(comparison, evidence);
  if (!clean)
    return true;
  evidence->cleared |= evidence_cleared_by(clean->inspection);
  text_add(evidence->notes,
           "In the PTX of `%s`, the interpreter finds no race, overrun, unset value, or bad mask "
           "or barrier.",
           clean->name);
  return true;
}
