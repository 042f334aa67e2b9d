// Goes through what else could explain a build's difference. Nothing runs here.
#include "harness/check/proof.h"
#include "ptx/kernel.h"

char *proof_zero_signs(const Comparison *comparison, const Compared *entry) {
  if (!entry->seen->outputs)
    return NULL;
  return case_describe_zeros(comparison->test->c, entry->seen->outputs,
                             comparison->reference->seen->outputs);
}

static bool outputs_are_close(const Case *c, const GPtrArray *a, const GPtrArray *b) {
  static const Tolerance slight = {.relative = 1e-5, .ulps = 4};
  for (guint i = 0; a && i < a->len; i++) {
    ElementType type = c->outputs[i]->type;
    const void *x = g_bytes_get_data(a->pdata[i], NULL), *y = g_bytes_get_data(b->pdata[i], NULL);
    for (size_t j = 0; j < c->outputs[i]->count; j++)
      if (!element_close(type, element_load(type, x, j), element_load(type, y, j), &slight))
        return false;
  }
  return true;
}

bool proof_differs_slightly(const Comparison *comparison, const Compared *entry) {
  const Result *a = entry->seen, *b = comparison->reference->seen;
  if (!((entry->traits | comparison->reference->traits) & PTX_APPROXIMATE))
    return false;
  if (!a->outputs || !g_str_equal(a->out, b->out))
    return false;
  const Case *c = comparison->test->c;
  return outputs_are_close(c, a->outputs, b->outputs) && outputs_are_close(c, a->twin, b->twin);
}

// A binary file may hold floats anywhere, so it is left out.
static char *without_fractions(const Test *test, const Result *seen) {
  g_autoptr(GString) all = g_string_new(seen->out);
  g_string_append(all, seen->err);
  for (guint i = 0; seen->files && i < seen->files->len; i++) {
    const WrittenFile *file = seen->files->pdata[i];
    g_string_append(all, file->text ? file->text : "");
  }
  g_autofree char *settled = printout_settle(test->rules, all->str, PRINTOUT_ALL_TIMINGS);
  return text_replace(settled, "(?i)-?(?:\\d+\\.\\d+(?:e[-+]?\\d+)?|\\d+e[-+]\\d+)", "#");
}

// Whether only floats differ, by any amount: later arithmetic can enlarge a last bit.
static bool differs_in_floats(const Comparison *comparison, const Compared *entry) {
  const Test *test = comparison->test;
  const Result *a = entry->seen, *b = comparison->reference->seen;
  if (a->status != STATUS_OK)
    return false;
  for (guint i = 0; a->outputs && i < a->outputs->len; i++)
    if (!element_is_float(comparison->test->c->outputs[i]->type) &&
        !g_bytes_equal(a->outputs->pdata[i], b->outputs->pdata[i]))
      return false;
  g_autofree char *first = without_fractions(test, a), *second = without_fractions(test, b);
  return g_str_equal(first, second);
}

static bool source_is_clean(const Evidence *evidence) {
  const unsigned needed = CLEAR_OF_BAD_CALLS | CLEAR_OF_RACES | CLEAR_OF_OVERRUNS;
  return evidence->host && (evidence->cleared & needed) == needed;
}

// Whether the CPU, with all its checks clean, gives `expect` too.
static bool is_vouched_for(const Comparison *comparison, const Evidence *evidence) {
  return comparison->confirmed && source_is_clean(evidence);
}

static bool gives_reference(const Compared *entry) {
  return entry->seen->status == STATUS_OK && !entry->difference;
}

static bool is_exact_in_integers(const Compared *entry) {
  g_autofree char *text = ptx_text(entry->artifact->compiled->ptx);
  g_autoptr(PtxModule) module = ptx_parse(text, NULL);
  return !ptx_summarise(module).floats && !result_is_partly_open(entry->inspection->seen);
}

static bool other_kind_agrees(const Comparison *comparison, const Compared *first) {
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (gives_reference(entry) && !build_fronts_are_related(first->build, entry->build))
      return true;
  }
  return false;
}

// Whether the reference can stand for an `expect`. C++ leaves some results to each compiler, such
// as the order of arguments, so both kinds of front end must give it. Floats have more such
// liberties.
bool proof_has_consensus(const Comparison *comparison, const Evidence *evidence) {
  const Test *test = comparison->test;
  const Compared *reference = comparison->reference;
  if (!test->c || test->ptx || !source_is_clean(evidence))
    return false;
  if (!test_same(test, evidence->host, reference->seen) ||
      test_mentions(test, comparison->runner->toolchains,
                    "__(?:clang|NVCC|CUDACC|CUDA_ARCH|GNUC|OPTIMIZE)|\\bNV_(?:IF|DISPATCH)_"))
    return false;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!gives_reference(entry) || !inspection_is_clean(entry->inspection))
      continue;
    if (build_front_is_unoptimised(entry->build) && is_exact_in_integers(entry))
      return other_kind_agrees(comparison, entry);
  }
  return false;
}

bool proof_has_right_ptx(const Comparison *comparison, const Compared *entry) {
  return inspection_sides_with(entry->inspection, comparison->test, comparison->reference->seen,
                               entry->seen);
}

static bool probe_agrees(const Comparison *comparison, const Compared *entry, PtxProbe probe) {
  const Result *seen = entry->probed.seen[probe], *usual = entry->probed.seen[PTX_UNPROBED];
  return seen && usual && test_same(comparison->test, seen, usual);
}

// Whether its PTX depends neither on unset values nor on the order of threads.
static bool is_steady(const Comparison *comparison, const Compared *entry) {
  if (inspection_is_clean(entry->inspection))
    return true;
  for (int probe = PTX_UNPROBED; probe <= PTX_MIRRORED; probe++)
    if (!probe_agrees(comparison, entry, (PtxProbe)probe))
      return false;
  return true;
}

// C++ leaves some operations undefined that PTX defines, so the PTX cannot show the user's bug. A
// check of the source rules those out, or else guards in the PTX see that none is so much as tried.
static const char *doubt_about_arithmetic(const Comparison *comparison, const Evidence *evidence,
                                          const Compared *entry) {
  unsigned cleared = evidence->cleared;
  if (comparison->test->ptx || cleared & CLEAR_OF_BAD_CALLS)
    return NULL;
  if (probe_agrees(comparison, entry, PTX_ARITHMETIC_GUARDED))
    return NULL;
  if (!(cleared & CLEAR_OF_BAD_ARITHMETIC))
    return "The code may take abs or the negative of the lowest integer, shift too far, divide by "
           "zero or convert a float that is out of range, which C++ leaves undefined, and no check "
           "of the source could run.";
  if (probe_agrees(comparison, entry, PTX_ABS_GUARDED))
    return NULL;
  return "The code takes abs of the lowest integer. That is undefined if the source calls abs, and "
         "only a build for the CPU can tell.";
}

// The CPU rounds approximate instructions its own way, and a program may print what it runs on.
static bool cpu_disagrees(const Comparison *comparison, const Result *cpu, const Compared *entry) {
  const Test *test = comparison->test;
  if (test_same(test, cpu, entry->seen))
    return true;
  if (!test->c || comparison->reference->traits & PTX_APPROXIMATE)
    return false;
  return !test_same(test, cpu, comparison->reference->seen);
}

static const char *doubt_about_floats(const Comparison *comparison, const Compared *entry) {
  if (proof_has_right_ptx(comparison, entry)) // It differs in bits that its PTX settles.
    return NULL;
  if (entry->traits & PTX_FUSABLE && !comparison->exact)
    return "Its PTX lets ptxas fuse multiplications and additions.";
  if (entry->traits & PTX_APPROXIMATE && differs_in_floats(comparison, entry))
    return "Only floats differ, and approximate instructions may round differently in each build.";
  return NULL;
}

static bool ptx_allows_both(const Comparison *comparison, const Compared *entry) {
  if (!inspection_is_clean(entry->inspection))
    return false;
  const Result *meant = entry->inspection->seen;
  return test_same(comparison->test, entry->seen, meant) &&
         test_same(comparison->test, comparison->reference->seen, meant);
}

// Whether the PTX of a front end that does not optimise settles the bits in which it differs.
static bool source_rules_out(const Comparison *comparison, const Compared *entry) {
  for (guint i = 0; !comparison->test->ptx && i < comparison->entries->len; i++) {
    const Compared *plain = comparison->entries->pdata[i];
    if (!plain->inspection || !build_front_is_unoptimised(plain->build))
      continue;
    if (inspection_sides_with(plain->inspection, comparison->test, comparison->reference->seen,
                              entry->seen))
      return true;
  }
  return false;
}

// What is ruled out for the entry's own PTX.
static unsigned cleared_for(const Comparison *comparison, const Evidence *evidence,
                            const Compared *entry) {
  unsigned cleared = evidence->cleared | evidence_cleared_by(entry->inspection);
  if (proof_has_right_ptx(comparison, entry)) // It differs in bits that no x / 0 has left open.
    cleared |= CLEAR_OF_BAD_ARITHMETIC;
  return cleared;
}

const char *proof_doubt(const Comparison *comparison, const Evidence *evidence,
                        const Compared *entry) {
  const Test *test = comparison->test;
  if (test_differs_in_timings(test, entry->seen, comparison->reference->seen))
    return "What differs looks like a timing, yet is the same in each run of a build; if it is "
           "one, leave its line out with --ignore REGEX.";
  if (entry->seen->status == STATUS_REFUSED || entry->seen->status == STATUS_HANG)
    return "A build may need more registers or more time than another without being wrong.";
  if (!entry->has_ptx)
    return "This toolchain's PTX is not at hand, so it cannot be tried on its own.";
  unsigned cleared = cleared_for(comparison, evidence, entry);
  if (!(cleared & CLEAR_OF_OVERRUNS))
    return "No check ruled out an access out of bounds.";
  const char *hazard = evidence_hazard(cleared, entry->traits);
  if (hazard)
    return hazard;
  bool vouched = is_vouched_for(comparison, evidence) || proof_has_consensus(comparison, evidence);
  if (evidence->suspicions->len && !vouched)
    return evidence->suspicions->pdata[0];
  if (!entry->probed.seen[PTX_UNPROBED] || !(is_steady(comparison, entry) || vouched))
    return "The checks for uninitialised values and races did not all run clean.";
  const char *undefined = doubt_about_arithmetic(comparison, evidence, entry);
  if (undefined)
    return undefined;
  const char *rounding = doubt_about_floats(comparison, entry);
  if (rounding)
    return rounding;
  if (ptx_allows_both(comparison, entry) && !source_rules_out(comparison, entry))
    return "The builds differ only in values that PTX leaves open, such as an approximation, a "
           "quotient by zero or the value of an absent lane.";
  if ((entry->traits & PTX_FITTED_GRID && differs_in_floats(comparison, entry)) ||
      (test->kind->has_host_code &&
       test_mentions(test, comparison->runner->toolchains, "cudaOccupancy|cudaFuncGetAttr")))
    return "The launch may depend on how many registers each build needs.";
  if (evidence->host && cpu_disagrees(comparison, evidence->host, entry))
    return "A build for the CPU does not give the result of the unoptimised builds.";
  if (evidence->doubts->len)
    return evidence->doubts->pdata[0];
  return NULL;
}

// The interpreter's reference meets any `expect` in the bits that are open, so then the CPU must
// too.
static bool expect_is_met(const Comparison *comparison, const Evidence *evidence) {
  if (!comparison->confirmed || !result_is_partly_open(comparison->reference->seen))
    return comparison->confirmed;
  if (!evidence->host)
    return false;
  g_autofree char *shortfall = test_shortfall(comparison->test, evidence->host);
  return !shortfall;
}

// Any object may be reached through a pointer to characters.
static bool casts_pointers(const char *source) {
  g_autofree char *rest = text_replace(source, "\\((?:const |unsigned )*char ?\\*\\)", "");
  return text_has(rest, "reinterpret_cast|\\*\\s*\\)\\s*[&(\\w]");
}

// The same for a difference that is already in the PTX, which takes the right result to settle.
static const char *doubt_about_front(const Comparison *comparison, const Evidence *evidence,
                                     const Compared *entry) {
  const Test *test = comparison->test;
  bool consensus = proof_has_consensus(comparison, evidence);
  if (test->ptx || !(consensus || expect_is_met(comparison, evidence)))
    return "The front ends differ, and no `expect` that an unoptimised build meets says which is "
           "right.";
  const char *hazard = evidence_hazard(evidence->cleared, entry->traits);
  if (hazard)
    return hazard;
  if (!(evidence->cleared & CLEAR_OF_BAD_ARITHMETIC))
    return "No check ruled out undefined arithmetic, such as a signed overflow.";
  if (entry->traits & PTX_APPROXIMATE ||
      text_has(entry->artifact->compiled->command, "fast.math|ftz|flush"))
    return "The build uses approximate floating point, which may differ between front ends.";
  if (!evidence->host)
    return "Only a build for the CPU can rule out undefined behaviour that leaves no trace in PTX.";
  if (evidence->unspecified)
    return evidence->unspecified;
  if (!build_takes_probe(entry->build, FLAG_ALIASING) && entry->optimised &&
      casts_pointers(test->source))
    return "The source casts pointers, and this front end has no switch for the aliasing rules.";
  g_autofree char *shortfall = test_shortfall(test, entry->seen);
  if (!shortfall && entry->seen->status == STATUS_OK && !consensus)
    return "The build differs only where `expect` says nothing.";
  return NULL;
}

// PTX whose probes disagree may give two answers with no fault of the assembler's.
bool proof_blames_assembler(const Comparison *comparison, const Compared *entry) {
  if (!entry->blamed || ptx_allows_both(comparison, entry))
    return false;
  return entry->blamed->tool && is_steady(comparison, entry);
}

const char *proof_stage(const Comparison *comparison, const Evidence *evidence,
                        const Compared *entry, const char **doubt) {
  *doubt = proof_doubt(comparison, evidence, entry);
  if (*doubt)
    return NULL;
  if (proof_blames_assembler(comparison, entry))
    return entry->blamed->stage;
  *doubt = "Its PTX is right on the interpreter, but no ptxas is shown to get that wrong.";
  if (proof_has_right_ptx(comparison, entry))
    return NULL;
  *doubt = doubt_about_front(comparison, evidence, entry);
  return *doubt ? NULL : toolchain_kind_name(entry->build->front.tool->kind);
}
