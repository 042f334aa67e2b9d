// Gives `check`'s verdict on a pack.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/hunt.h"
#include "harness/bisect/pack.h"

static bool is_chosen(const Hunt *hunt, const Attempt *attempt) {
  const char *const *specs = hunt->options->toolchains;
  bool named = !specs;
  for (; specs && *specs; specs++)
    named |= toolchain_spec_admits(*specs, attempt->toolchain);
  return named && g_str_equal(attempt->arch, hunt->rig.arch) &&
         plan_kind(attempt->axis) < TOOLCHAIN_KIND_COUNT;
}

// Returns the verdict that this build alone would give.
static Verdict add_attempt(const Hunt *hunt, const Attempt *a, CheckResult *result) {
  const Target *target = hunt->target;
  if (!a->symptom) {
    WORDS_ADD(result->agreeing, a->name);
    return VERDICT_AGREE;
  }
  // A user's source may be invalid, and an old compiler may refuse what is newer than itself.
  if (!symptom_fails(a->symptom) ||
      (a->symptom == SYMPTOM_REJECTED && target->symptom != a->symptom)) {
    text_add(result->unchecked, "`%s`: %s.", a->name, a->detail);
    return VERDICT_UNTESTED;
  }
  WORDS_ADD(result->wrong, a->name);
  text_add(result->evidence, "`%s`, %s: %s.", a->name, symptom_name(a->symptom), a->detail);
  if (symptom_in_compiler(a->symptom))
    return VERDICT_COMPILER_CRASH;
  // Only triage, which names the stage, has ruled out a fault in the interpreter.
  return target->exhibit && target->stage ? VERDICT_MISCOMPILE : VERDICT_DIVERGENT;
}

static void judge(const Hunt *hunt, const GPtrArray *attempts, CheckResult *result) {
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
  for (guint i = 0; i < attempts->len; i++)
    seen |= 1U << add_attempt(hunt, attempts->pdata[i], result);
  size_t rank = 0;
  while (rank + 1 < G_N_ELEMENTS(ranks) && !(seen >> ranks[rank].verdict & 1))
    rank++;
  result->verdict = ranks[rank].verdict;
  result->summary = g_strdup(ranks[rank].summary);
  if (hunt->reference)
    text_add(result->evidence, "The reference is %s.", hunt->reference);
  if (hunt->target->subject)
    WORDS_ADD(result->unchecked, "Bugs in the kernel itself: check the case file for those.");
  else if (result->wrong->len)
    result->stage = g_intern_string(hunt->target->stage);
}

CheckResult *pack_check(Target *pack, const BisectOptions *options, Device *device,
                        GError **error) {
  g_auto(Hunt) hunt = {0};
  if (!hunt_start(&hunt, pack, options, device, error))
    return NULL;
  g_autoptr(GPtrArray) attempts = g_ptr_array_new();
  for (guint i = 0; i < pack->packed->len; i++)
    if (is_chosen(&hunt, pack->packed->pdata[i]))
      g_ptr_array_add(attempts, pack->packed->pdata[i]);
  if (!attempts->len) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s holds none of these toolchains; leave --toolchain out",
            pack->name);
    return NULL;
  }
  if (!hunt_try(&hunt, attempts, error))
    return NULL;
  CheckResult result = {.wrong = words_new(),
                        .agreeing = words_new(),
                        .evidence = words_new(),
                        .unchecked = words_new()};
  judge(&hunt, attempts, &result);
  return g_memdup2(&result, sizeof result);
}
