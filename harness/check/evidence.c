// Keeps and weighs evidence, and gathers the kinds that need only more runs.
//
// A check that looks at compiled code sees the compiler's mistakes as well as the user's. Say that
// clang -O0 forgets to copy part of an argument. A probe then finds an unset value in clang's PTX,
// and none in that of nvcc -G. So a finding is the user's bug if two front ends share it, or if no
// front end that does not optimise runs clean. An optimised one that does proves nothing, as it may
// have deleted the faulty code. Any other finding is a suspicion.
//
// The interpreter also sees what does no harm on a GPU, so its findings always need two front ends.
// NVIDIA's two share their parser, and so count only while nothing else runs clean.
#include "harness/check/evidence.h"
#include "harness/toolchain/front_arch.h"

enum { OTHER_POISON = 0x3C };

typedef struct {
  CheckKind kind;
  Build *build;
  char *finding;
} Report;

static void report_clear(void *data) {
  Report *report = data;
  build_unref(report->build);
  g_free(report->finding);
}

Evidence *evidence_new(void) {
  Evidence *evidence = g_new0(Evidence, 1);
  evidence->bugs = words_new();
  evidence->doubts = words_new();
  evidence->suspicions = words_new();
  evidence->notes = words_new();
  evidence->unchecked = words_new();
  evidence->reports = g_array_new(FALSE, FALSE, sizeof(Report));
  g_array_set_clear_func(evidence->reports, report_clear);
  return evidence;
}

static void move_sentences(GPtrArray *to, GPtrArray *from) {
  for (guint i = 0; i < from->len; i++)
    if (!g_ptr_array_find_with_equal_func(to, from->pdata[i], g_str_equal, NULL))
      WORDS_ADD(to, from->pdata[i]);
  g_ptr_array_set_size(from, 0);
}

void evidence_merge(Evidence *whole, Evidence *part) {
  move_sentences(whole->bugs, part->bugs);
  move_sentences(whole->doubts, part->doubts);
  move_sentences(whole->notes, part->notes);
  move_sentences(whole->unchecked, part->unchecked);
  for (guint i = 0; i < part->reports->len; i++) {
    const Report *report = &g_array_index(part->reports, Report, i);
    evidence_report(whole, report->kind, report->build, g_strdup(report->finding));
  }
  g_array_set_size(part->reports, 0);
  whole->cleared |= part->cleared;
  whole->sanitized |= part->sanitized;
  if (!whole->host)
    whole->host = part->host;
  if (!whole->warnings)
    whole->warnings = g_steal_pointer(&part->warnings);
}

void evidence_free(Evidence *evidence) {
  if (!evidence)
    return;
  g_ptr_array_unref(evidence->bugs);
  g_ptr_array_unref(evidence->doubts);
  g_ptr_array_unref(evidence->suspicions);
  g_array_unref(evidence->reports);
  g_ptr_array_unref(evidence->notes);
  g_ptr_array_unref(evidence->unchecked);
  g_free(evidence->warnings);
  g_free(evidence->unspecified);
  g_free(evidence);
}

void evidence_report(Evidence *evidence, CheckKind kind, const Build *build, char *finding) {
  const Report report = {kind, build ? build_ref(build) : NULL, finding};
  g_array_append_val(evidence->reports, report);
}

bool evidence_has_finding(const Evidence *evidence) {
  for (guint i = 0; i < evidence->reports->len; i++)
    if (g_array_index(evidence->reports, Report, i).finding)
      return true;
  return evidence->bugs->len > 0;
}

// AddressSanitizer sees every access that the GPU could fault on, but for those to host memory.
static bool cpu_runs_clean(const Evidence *evidence, CheckKind kind) {
  const unsigned accesses = CLEAR_OF_HOST_POINTERS | CLEAR_OF_PRIVATE_OVERRUNS;
  if (!evidence->host || (evidence->cleared & accesses) != accesses)
    return false;
  return kind == CHECK_FAULT || kind == CHECK_GUARD_PAGES || kind == CHECK_MEMCHECK ||
         kind == CHECK_POISON || kind == CHECK_INTERPRETED_ACCESS;
}

static bool is_second_front(const Build *build) {
  return front_arch_is_second(build, RUNNER_DEFAULT_ARCH);
}

static void accept_finding(Evidence *evidence, const Report *report) {
  if (report->kind == CHECK_INTERPRETED_PADDING) {
    evidence->padded = true;
    text_add(evidence->doubts, "%s That is a bug unless it is the padding of a struct.",
             report->finding);
  } else if (report->kind != CHECK_DIRT || !evidence->padded) {
    WORDS_ADD(evidence->bugs, report->finding);
  }
}

static void weigh_kind(Evidence *evidence, CheckKind kind) {
  const Report *found = NULL, *clean = NULL;
  bool shared = false;
  bool seconded = kind > CHECK_INTERPRETED_PADDING;
  for (guint i = 0; i < evidence->reports->len; i++) {
    const Report *report = &g_array_index(evidence->reports, Report, i);
    if (report->kind != kind)
      continue;
    if (!report->finding) {
      if (report->build && build_front_is_unoptimised(report->build))
        clean = report;
    } else if (!found) {
      found = report;
    } else if (found->build && report->build) {
      shared |= !build_fronts_are_related(found->build, report->build);
      seconded |= is_second_front(found->build) != is_second_front(report->build);
    }
  }
  if (!found)
    return;
  bool contradicted = clean || cpu_runs_clean(evidence, kind);
  if (shared || !found->build || (seconded && !contradicted)) {
    accept_finding(evidence, found);
    return;
  }
  g_autofree char *other = g_strdup("no second front end confirms it");
  if (clean)
    text_set(&other, "not in that of `%s`", clean->build->name);
  else if (contradicted)
    text_set(&other, "not in that of a build for the CPU");
  text_add(evidence->suspicions,
           "A check finds this in the code of `%s` and %s, so it may be the compiler's doing: %s",
           found->build->name, other, found->finding);
}

void evidence_weigh(Evidence *evidence) {
  // The sanitizer's and the interpreter's accounts of a bug are the most exact, so they come first.
  g_autoptr(GPtrArray) earlier = g_steal_pointer(&evidence->bugs);
  evidence->bugs = words_new();
  for (CheckKind kind = CHECK_MEMCHECK; kind <= CHECK_SYNCCHECK && !evidence->bugs->len; kind++)
    weigh_kind(evidence, kind);
  weigh_kind(evidence, CHECK_INTERPRETED_ACCESS);
  weigh_kind(evidence, CHECK_INTERPRETED_OTHER);
  weigh_kind(evidence, CHECK_INTERPRETED_PADDING);
  words_add(evidence->bugs, words_get(earlier));
  weigh_kind(evidence, CHECK_FAULT);
  weigh_kind(evidence, CHECK_GUARD_PAGES);
  for (CheckKind kind = CHECK_POISON; kind < CHECK_COUNT && !evidence->bugs->len; kind++)
    weigh_kind(evidence, kind);
  g_array_set_size(evidence->reports, 0);
}

// For code with one of these traits, the user's bug stays possible until it has been ruled out.
static const struct {
  unsigned traits, needs;
  const char *doubt;
} hazards[] = {
    {PTX_UNREAD, 0, "Its PTX is too large or too unusual for warpdiff to read."},
    {PTX_PRIVATE_MEMORY, CLEAR_OF_PRIVATE_OVERRUNS,
     "No check ruled out an overrun of shared, local or constant memory."},
    {PTX_SHARED_MEMORY, CLEAR_OF_SHARED_RACES, "No check ruled out a race in shared memory."},
    {PTX_READS_BACK, CLEAR_OF_RACES,
     "The kernel loads after it stores, and no check ruled out a race between the two."},
    {PTX_ORDERED_ATOMIC, CLEAR_OF_ORDER,
     "The order of atomic operations may differ between builds."},
    {PTX_WARP, CLEAR_OF_BAD_SYNC, "No check ruled out a misused warp operation."},
    {PTX_DIVIDES, CLEAR_OF_BAD_ARITHMETIC, "No check ruled out a division by zero."},
    {PTX_UNSTEADY, 0, "The kernel reads a clock, or where its threads happen to run."},
};

const char *evidence_hazard(unsigned cleared, unsigned traits) {
  for (size_t i = 0; i < G_N_ELEMENTS(hazards); i++)
    if (traits & hazards[i].traits && !(cleared & hazards[i].needs))
      return hazards[i].doubt;
  return NULL;
}

Result *evidence_observe(const Test *test, const Artifact *artifact, const Runner *runner,
                         guint times, char **flake, GError **error) {
  g_autoptr(Result) first = test_run(test, artifact, runner, NULL, error);
  for (guint i = 1; first && first->status == STATUS_OK && i < times && !*flake; i++) {
    g_autoptr(Result) again = test_run(test, artifact, runner, NULL, error);
    if (!again)
      return NULL;
    *flake = test_describe(test, again, first);
    if (again->status == STATUS_FAULT)
      return g_steal_pointer(&again);
  }
  return g_steal_pointer(&first);
}

// An element that holds each run's own poison was never written.
static char *explain_poison(const CaseData *data, GBytes *usual, GBytes *other) {
  size_t size = element_info(data->type)->size, unwritten = 0, first = 0;
  const guint8 *a = g_bytes_get_data(usual, NULL), *b = g_bytes_get_data(other, NULL);
  for (size_t i = 0; i < data->count; i++) {
    bool poisoned = true;
    for (size_t at = i * size; at < (i + 1) * size; at++)
      poisoned &= a[at] == TEST_POISON && b[at] == OTHER_POISON;
    if (poisoned && unwritten++ == 0)
      first = i;
  }
  if (!unwritten)
    return NULL;
  return g_strdup_printf(
      "The kernel never writes %zu of the %zu elements of %s, first %s[%zu]. If that is "
      "meant, give %s a `fill`.",
      unwritten, data->count, data->name, data->name, first, data->name);
}

bool evidence_of_poison(const Test *test, const Artifact *artifact, const Runner *runner,
                        const Result *usual, Evidence *evidence, GError **error) {
  const Case *c = test->c;
  bool poisoned = false;
  for (size_t i = 0; c && i < c->output_count; i++)
    poisoned |= c->outputs[i]->fill.kind == FILL_NONE;
  if (!poisoned)
    return true;
  const RunManner manner = {.poison = OTHER_POISON};
  g_autoptr(Result) other = test_run(test, artifact, runner, &manner, error);
  g_autoptr(Result) again = other ? test_run(test, artifact, runner, &manner, error) : NULL;
  if (!again)
    return false;
  if (other->status != STATUS_OK || !test_same(test, other, again))
    return true;
  char *finding = NULL;
  if (!test_same(test, other, usual)) {
    for (size_t i = 0; !finding && i < c->output_count; i++)
      if (c->outputs[i]->fill.kind == FILL_NONE)
        finding = explain_poison(c->outputs[i], usual->outputs->pdata[i], other->outputs->pdata[i]);
    // The interpreter's other unset values hold the poison too, and it names those itself.
    if (!finding && runner_interprets(runner))
      return true;
    if (!finding)
      finding = g_strdup("The result depends on what an output held before the launch. If the "
                         "caller clears it, give it a `fill`.");
  }
  if (finding && build_is_host(artifact->build))
    g_ptr_array_add(evidence->bugs, finding);
  else if (!build_is_host(artifact->build))
    evidence_report(evidence, CHECK_POISON, artifact->build, finding);
  return true;
}
