// Gives `check`'s verdict on a pack.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/diagnose/sweep.h"
#include "harness/pack/pack.h"

static bool is_chosen(const Sweep *sweep, const Step *step) {
  const char *const *specs = sweep->options->toolchains;
  bool named = !specs;
  for (; specs && *specs; specs++)
    named |= toolchain_spec_admits(*specs, step->toolchain);
  return named && g_str_equal(step->arch, sweep->runner.arch) &&
         toolchain_kind_named(step->axis) < TOOLCHAIN_KIND_COUNT;
}

// Returns the verdict that this build alone would give.
static Verdict add_step(const Sweep *sweep, const Step *step, CheckResult *result) {
  const Failure *failure = sweep->failure;
  bool was_rejected = failure->result && failure->result->status == STATUS_REJECTED;
  if (step->result->status == STATUS_OK) {
    WORDS_ADD(result->agreeing, step->name);
    return VERDICT_AGREE;
  }
  // A user's source may be invalid, and an old compiler may refuse what is newer than itself.
  bool excused =
      step->result->status == STATUS_REJECTED && !was_rejected && !step->result->invalid_ptx;
  if (!status_fails(step->result->status) || excused) {
    text_add(result->unchecked, "`%s`: %s.", step->name, step->result->detail);
    return VERDICT_UNTESTED;
  }
  WORDS_ADD(result->wrong, step->name);
  text_add(result->evidence, "`%s`, %s: %s.", step->name, status_name(step->result->status),
           step->result->detail);
  if (status_in_compiler(step->result->status))
    return VERDICT_COMPILER_CRASH;
  // Only triage, which names the stage, has ruled out a fault in the interpreter.
  if (failure->test->generated && failure->stage)
    return VERDICT_MISCOMPILE;
  return VERDICT_DIVERGENT;
}

static void judge(const Sweep *sweep, const GPtrArray *steps, CheckResult *result) {
  // The first of these that any build gives is the pack's.
  static const struct {
    Verdict verdict;
    const char *summary;
  } ranks[] = {
      {VERDICT_MISCOMPILE, "Some builds get a well-defined kernel wrong."},
      {VERDICT_DIVERGENT, "Some builds fail, and a pack cannot show whose fault that is."},
      {VERDICT_COMPILER_CRASH, "A compiler failed when the pack was made."},
      {VERDICT_AGREE, "Every build that ran gives the right result."},
      {VERDICT_UNTESTED, "No build's result could be checked."},
  };
  unsigned seen = 0;
  for (guint i = 0; i < steps->len; i++)
    seen |= 1U << add_step(sweep, steps->pdata[i], result);
  size_t rank = 0;
  while (rank + 1 < G_N_ELEMENTS(ranks) && !(seen >> ranks[rank].verdict & 1))
    rank++;
  result->verdict = ranks[rank].verdict;
  result->summary = g_strdup(ranks[rank].summary);
  // Right PTX does not clear a user's kernel, whose failure may be in the machine code.
  if (result->verdict == VERDICT_AGREE && sweep->test->c && runner_interprets(&sweep->runner)) {
    result->verdict = VERDICT_UNTESTED;
    text_set(&result->summary, "No build's PTX is wrong. To try ptxas too takes a GPU.");
  }
  if (sweep->reference_name)
    text_add(result->evidence, "The reference is %s.", sweep->reference_name);
  if (sweep->test->c)
    WORDS_ADD(result->unchecked, "Bugs in the kernel itself: check the case file for those.");
  else if (result->wrong->len)
    result->stage = g_intern_string(sweep->failure->stage);
}

CheckResult *pack_check(Failure *pack, const SweepOptions *options, Device *device,
                        GError **error) {
  g_auto(Sweep) sweep = {0};
  if (!sweep_start(&sweep, pack, options, device, error))
    return NULL;
  g_autoptr(GPtrArray) steps = g_ptr_array_new();
  for (guint i = 0; i < pack->test->packed->len; i++)
    if (is_chosen(&sweep, pack->test->packed->pdata[i]))
      g_ptr_array_add(steps, pack->test->packed->pdata[i]);
  if (!steps->len) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s holds none of these toolchains; leave --toolchain out",
            pack->test->name);
    return NULL;
  }
  if (!sweep_try(&sweep, steps, error))
    return NULL;
  CheckResult result = {.wrong = words_new(),
                        .agreeing = words_new(),
                        .evidence = words_new(),
                        .unchecked = words_new()};
  judge(&sweep, steps, &result);
  return g_memdup2(&result, sizeof result);
}
