// Chooses the verdict, and puts its evidence into sentences. Nothing runs here.
#include "harness/check/proof.h"
#include "harness/toolchain/front_arch.h"

enum { DIFFERENCES_SHOWN = 3, QUOTED_LINES = 8, QUOTED_BYTES = 1000 };

#define NOTHING_FOUND "There is no GPU to run it on, and nothing wrong was found without one."

typedef struct {
  const Comparison *comparison;
  const Evidence *evidence;
  CheckResult *result;
} Judging;

static bool rule(CheckResult *result, Verdict verdict, const char *summary) {
  result->verdict = verdict;
  text_set(&result->summary, "%s", summary);
  return true;
}

static void say_once(GPtrArray *sentences, const char *sentence) {
  if (!g_ptr_array_find_with_equal_func(sentences, sentence, g_str_equal, NULL))
    WORDS_ADD(sentences, sentence);
}

// Builds that did the same share a sentence. `describe` gives NULL for those to leave out.
static void group(const Comparison *comparison, char *(*describe)(const Compared *),
                  GPtrArray *sentences) {
  g_autoptr(GPtrArray) texts = words_new();
  for (guint i = 0; i < comparison->entries->len; i++)
    g_ptr_array_add(texts, describe(comparison->entries->pdata[i]));
  for (guint i = 0, shown = 0; i < texts->len && shown < DIFFERENCES_SHOWN; i++) {
    g_autofree char *text = g_strdup(texts->pdata[i]);
    g_autoptr(GPtrArray) names = words_new();
    for (guint j = i; text && j < texts->len; j++) {
      if (g_strcmp0(text, texts->pdata[j]) != 0)
        continue;
      g_autofree char *name =
          g_strdup_printf("`%s`", ((Compared *)comparison->entries->pdata[j])->name);
      say_once(names, name);
      g_clear_pointer(&texts->pdata[j], g_free);
    }
    g_autofree char *list = text_list(names);
    if (text)
      text_add(sentences, "With %s: %s.", list, text);
    shown += text != NULL;
  }
}

static char *its_difference(const Compared *entry) { return g_strdup(entry->difference); }

static char *its_flake(const Compared *entry) {
  return entry->flake ? g_strconcat("from one run to the next, ", entry->flake, NULL) : NULL;
}

static char *its_crash(const Compared *entry) {
  return status_is_crash(entry->seen->status) ? result_summary(entry->seen) : NULL;
}

static char *its_absence(const Compared *entry) {
  Status kind = entry->seen->status;
  bool absent =
      kind != STATUS_OK && !status_is_crash(kind) && kind != STATUS_FAULT && !entry->difference;
  return absent ? result_summary(entry->seen) : NULL;
}

// `good` may be NULL.
static void set_failure(const Judging *judging, const Compared *entry, const Build *good) {
  CheckResult *result = judging->result;
  g_clear_pointer(&result->failure, failure_free);
  g_clear_pointer(&result->bad_ptx, g_free);
  if (!entry->build)
    return;
  if (entry->artifact && entry->artifact->compiled->ptx)
    result->bad_ptx = compiled_ptx_text(entry->artifact->compiled);
  Failure *failure = result->failure = failure_of_test(test_copy(judging->comparison->test));
  failure_set_builds(failure, entry->build, good);
  failure->result = result_copy_status(entry->seen);
  if (entry->seen->status == STATUS_OK)
    result_mark_wrong(failure->result, STATUS_WRONG_VALUE, g_strdup(entry->difference));
}

// If the entry names an architecture: its toolchain's usual build, if that is right. Else NULL.
static const Compared *right_at_usual_arch(const Comparison *comparison, const Compared *entry) {
  if (!entry->build || !front_arch_of(entry->build))
    return NULL;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *other = comparison->entries->pdata[i];
    if (!other->build || other->build->front.tool != entry->build->front.tool)
      continue;
    bool is_right = other->seen->status == STATUS_OK && !other->difference;
    if (is_right && !front_arch_of(other->build) && !build_front_is_unoptimised(other->build))
      return other;
  }
  return NULL;
}

static void choose_failure(const Judging *judging, const Compared *entry) {
  const Comparison *comparison = judging->comparison;
  bool same_ptx = proof_blames_assembler(comparison, entry) && entry->blamed->good;
  judging->result->same_ptx = same_ptx;
  const Compared *usual = right_at_usual_arch(comparison, entry);
  if (same_ptx)
    set_failure(judging, entry, entry->blamed->good);
  else if (usual)
    set_failure(judging, entry, usual->build);
  else
    set_failure(judging, entry, comparison->reference->build);
}

static void name_reference(const Judging *judging) {
  const Comparison *comparison = judging->comparison;
  GPtrArray *sentences = judging->result->evidence;
  if (comparison->confirmed)
    text_add(sentences, "The reference is the case's `expect`, which `%s` gives.",
             comparison->reference->name);
  else if (proof_has_consensus(comparison, judging->evidence))
    text_add(sentences, "The reference is the result on which the CPU and both kinds of front end "
                        "agree.");
  else if (comparison->agreeing > 1)
    text_add(sentences,
             "The reference is the result on which %u unoptimised builds agree, such as `%s`.",
             comparison->agreeing, comparison->reference->name);
  else
    text_add(sentences, "Results are compared with that of `%s`.", comparison->reference->name);
}

static void state_wrong_ptx(const Compared *entry, GPtrArray *evidence) {
  text_add(evidence, "The PTX gives a wrong result even with ptxas -O0, each time it runs.");
  if (!entry->inspection || entry->inspection->gap)
    text_add(evidence, "The interpreter could not confirm that, so the stage is not certain: ptxas "
                       "has a few bugs at -O0 too.");
}

static void state_proof(const Judging *judging, const Compared *entry) {
  const Comparison *comparison = judging->comparison;
  const CheckResult *result = judging->result;
  if (result->same_ptx)
    text_add(
        result->evidence, "The same PTX gives the right result with `%s %s`, each time it runs.",
        result->failure->good->assembler.tool->name, result->failure->good->assembler.flags[0]);
  if (proof_has_right_ptx(comparison, entry))
    text_add(result->evidence, "Its PTX gives the right result on the interpreter.");
  else if (entry->seen->outputs && entry->seen->interpreted && !entry->seen->open)
    text_add(result->evidence, "Its PTX leaves open what the source settles, and so allows that.");
  else if (runner_interprets(comparison->runner))
    text_add(result->evidence, "The PTX itself gives the wrong result, on the interpreter.");
  else if (!proof_blames_assembler(comparison, entry))
    state_wrong_ptx(entry, result->evidence);
  if (!judging->evidence->suspicions->len)
    text_add(
        result->evidence,
        "Neither what registers and memory start as nor the places of threads change the result.");
}

static bool judge_differences(const Judging *judging) {
  const Comparison *comparison = judging->comparison;
  CheckResult *result = judging->result;
  g_autoptr(GPtrArray) proved = words_new(), unproved = words_new(), doubts = words_new();
  const Compared *shown = NULL;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!entry->difference || proof_differs_slightly(comparison, entry))
      continue;
    const char *doubt, *stage = proof_stage(comparison, judging->evidence, entry, &doubt);
    if (!proved->len && (stage || !unproved->len))
      choose_failure(judging, entry);
    WORDS_ADD(stage ? proved : unproved, entry->name);
    if (doubt)
      say_once(doubts, doubt);
    if (stage && !shown) {
      result->stage = stage;
      shown = entry;
    }
  }
  if (!proved->len && !unproved->len)
    return false;
  name_reference(judging);
  words_add(result->wrong, words_get(proved->len ? proved : unproved));
  if (!shown) {
    words_add(result->evidence, words_get(doubts));
    return rule(result, VERDICT_DIVERGENT,
                "The builds differ, and the evidence does not say whose fault it is.");
  }
  state_proof(judging, shown);
  g_autofree char *culprit = failure_name_stage(result->failure, result->stage);
  g_autofree char *summary =
      g_strdup_printf("The compiler is at fault: %s produces wrong code.", culprit);
  return rule(result, VERDICT_MISCOMPILE, summary);
}

// The other verdicts

static bool judge_crashes(const Judging *judging) {
  CheckResult *result = judging->result;
  for (guint i = 0; i < judging->comparison->entries->len; i++) {
    const Compared *entry = judging->comparison->entries->pdata[i];
    if (!status_is_crash(entry->seen->status))
      continue;
    WORDS_ADD(result->wrong, entry->name);
    if (result->log)
      continue;
    const Toolchain *tool = entry->artifact->compiled->tool;
    result->stage = tool ? toolchain_kind_name(tool->kind) : "command";
    result->log = g_strdup(entry->seen->log);
    if (entry->blamed && entry->blamed->tool)
      result->stage = entry->blamed->stage;
    set_failure(judging, entry, NULL);
  }
  return result->log &&
         rule(result, VERDICT_COMPILER_CRASH, "The compiler is at fault: it crashes.");
}

// The source is taken to be valid, since another build ran it. Unoptimised PTX does not count, as
// it keeps code that is never meant to be compiled.
static bool judge_invalid_ptx(const Judging *judging) {
  const Comparison *comparison = judging->comparison;
  CheckResult *result = judging->result;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!entry->optimised || !entry->seen->invalid_ptx)
      continue;
    WORDS_ADD(result->wrong, entry->name);
    text_add(result->evidence, "ptxas rejects the PTX of `%s`, which holds no inline assembly.",
             entry->name);
    if (result->log)
      continue;
    result->stage = toolchain_kind_name(entry->build->front.tool->kind);
    result->log = g_strdup(entry->seen->log);
    set_failure(judging, entry, comparison->reference->build);
  }
  if (!result->log)
    return false;
  text_add(result->evidence, "The same source runs with `%s`.", comparison->reference->name);
  return rule(result, VERDICT_COMPILER_CRASH,
              "The compiler is at fault: it writes PTX that is not valid.");
}

static bool builds_only_kernels(const Compared *entry) {
  return entry->build && toolchain_is(entry->build->front.tool, TRAIT_LIBRARY);
}

// Contraction may change a value, but it does not excuse a fault, a hang or a crash.
static bool judge_contracted(const Judging *judging, const Comparison *first) {
  const Judging contracted = {first, judging->evidence, judging->result};
  if (first == judging->comparison)
    return false;
  if (judge_crashes(&contracted)) {
    group(first, its_crash, judging->result->evidence);
    return true;
  }
  for (guint i = 0; i < first->entries->len; i++) {
    const Compared *entry = first->entries->pdata[i];
    if (!entry->difference || entry->seen->status == STATUS_OK)
      continue;
    WORDS_ADD(judging->result->wrong, entry->name);
    if (!judging->result->failure)
      set_failure(&contracted, entry, first->reference->build);
  }
  if (!judging->result->wrong->len)
    return false;
  group(first, its_difference, judging->result->evidence);
  return rule(judging->result, VERDICT_DIVERGENT,
              "Some builds fail, though not with --fmad=false, and the evidence does not say whose "
              "fault that is.");
}

static bool judge_untested(const Judging *judging) {
  const Comparison *comparison = judging->comparison;
  const Compared *rejected = NULL;
  bool compiled = false;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    compiled |= entry->artifact && entry->seen->status != STATUS_REJECTED;
    // NVRTC also rejects host code, so another's words are more to the point.
    if (entry->seen->status == STATUS_REJECTED && (!rejected || builds_only_kernels(rejected)))
      rejected = entry;
  }
  if (!compiled && rejected) {
    judging->result->log = g_strdup(rejected->seen->log);
    return rule(judging->result, VERDICT_UNTESTED, "No toolchain compiles it.");
  }
  if (!comparison->reference && compiled && !runner_has_gpu(comparison->runner))
    return rule(judging->result, VERDICT_UNTESTED, NOTHING_FOUND);
  if (!comparison->reference)
    return rule(judging->result, VERDICT_UNTESTED, "No build ran to its end.");
  const Result *seen = comparison->reference->seen;
  if (seen->idle)
    return rule(judging->result, VERDICT_UNTESTED, seen->idle);
  if (result_was_denied(seen))
    return rule(judging->result, VERDICT_UNTESTED, RESULT_DENIED_SUMMARY);
  if (result_is_empty(seen) && !seen->interpreted && !judging->evidence->sanitized &&
      comparison->test->source)
    return rule(judging->result, VERDICT_UNTESTED,
                "It gives nothing to compare, and compute-sanitizer did not run.");
  return false;
}

static bool judge_suspicions(const Judging *judging) {
  if (!judging->evidence->suspicions->len)
    return false;
  return rule(judging->result, VERDICT_DIVERGENT,
              "A check finds something wrong in one compiler's code, and the evidence does not "
              "say whose fault that is.");
}

// The interpreter's threads take their turns in an order that a GPU may never choose.
static bool judge_unsteady(const Judging *judging) {
  const Compared *reference = judging->comparison->reference;
  if (!reference || !reference->seen->interpreted || !reference->inspection)
    return false;
  if (!reference->inspection->unsteady || judging->evidence->suspicions->len)
    return false;
  return rule(judging->result, VERDICT_UNTESTED,
              "The order of its threads changes its result, so the interpreter cannot compare it.");
}

// The builds agree on a wrong result, but they may share an assembler.
static bool judge_by_interpreter(const Judging *judging) {
  const Compared *reference = judging->comparison->reference;
  const Test *test = judging->comparison->test;
  if (!inspection_is_clean(reference->inspection))
    return false;
  const Result *meant = reference->inspection->seen;
  g_autofree char *shortfall = test_shortfall(test, meant);
  if (shortfall || test_same(test, reference->seen, meant))
    return false;
  text_add(judging->result->evidence, "On the interpreter, that PTX gives what is expected.");
  return rule(judging->result, VERDICT_DIVERGENT,
              "Every GPU build fails where the interpreter does not, so the assembler may be wrong "
              "even at -O0.");
}

// The builds agree on a wrong result, but they share a front end or an assembler.
static bool judge_by_cpu(const Judging *judging) {
  const Test *test = judging->comparison->test;
  const Result *cpu = judging->evidence->host;
  if (!cpu || cpu->exit_status)
    return false;
  g_autofree char *shortfall = test_shortfall(test, cpu);
  g_autofree char *difference = test_describe(test, judging->comparison->reference->seen, cpu);
  if (shortfall || !difference || judging->comparison->reference->traits & PTX_APPROXIMATE)
    return false;
  text_add(judging->result->evidence,
           "A build for the CPU gives what is expected. Compared with it, in each GPU build %s.",
           difference);
  return rule(judging->result, VERDICT_DIVERGENT,
              "Every GPU build fails where a build for the CPU does not. They may share a "
              "compiler's bug, or the code may rely on what only a CPU does.");
}

static guint count_ran(const Comparison *comparison) {
  guint count = 0;
  for (guint i = 0; i < comparison->entries->len; i++)
    count += ((Compared *)comparison->entries->pdata[i])->seen->status == STATUS_OK;
  return count;
}

static bool name_zeros(const Judging *judging) {
  for (guint i = 0; i < judging->comparison->entries->len; i++) {
    const Compared *entry = judging->comparison->entries->pdata[i];
    g_autofree char *zeros = proof_zero_signs(judging->comparison, entry);
    if (!zeros)
      continue;
    text_add(judging->result->evidence, "With `%s`: %s, which `%s` gives.", entry->name, zeros,
             judging->comparison->reference->name);
    return true;
  }
  return false;
}

static bool any_meets_claims(const Comparison *comparison) {
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Result *seen = ((Compared *)comparison->entries->pdata[i])->seen;
    g_autofree char *shortfall = test_shortfall(comparison->test, seen);
    if (seen->status == STATUS_OK && !shortfall && !seen->exit_status)
      return true;
  }
  return false;
}

static void judge_agreement(const Judging *judging, const Comparison *first) {
  const Comparison *last = judging->comparison;
  CheckResult *result = judging->result;
  if (!any_meets_claims(first) && !any_meets_claims(last)) {
    g_autofree char *shortfall = test_shortfall(last->test, last->reference->seen);
    g_autofree char *summary = result_summary(last->reference->seen);
    text_add(result->evidence, "Even with `%s`: %s.", last->reference->name,
             shortfall ? shortfall : summary);
    if (!judge_by_interpreter(judging) && !judge_by_cpu(judging))
      rule(result, VERDICT_UNEXPECTED,
           "The builds agree with each other, but not with what was expected.");
  } else if (runner_interprets(last->runner) && last->test->c) {
    rule(result, VERDICT_UNTESTED, NOTHING_FOUND);
    if (!last->test->ptx && count_ran(last) > 1)
      text_add(result->evidence, "On the interpreter, the PTX of %u builds gives the same result.",
               count_ran(last));
  } else if (last->replaced) {
    rule(result, VERDICT_UNTESTED, "NVRTC was asked for and cannot be tried; the others agree.");
  } else if (comparison_has_differences(last)) {
    rule(result, VERDICT_FLOAT_VARIATION,
         "Only the last bits of floats differ, which approximate instructions allow.");
  } else if (comparison_has_differences(first)) {
    group(first, its_difference, result->evidence);
    rule(result, VERDICT_FLOAT_VARIATION,
         "Builds differ only in whether they fuse multiplications and additions, as they may; with "
         "--fmad=false all agree.");
  } else if (name_zeros(judging)) {
    rule(result, VERDICT_FLOAT_VARIATION,
         "Builds differ only in the sign of a zero. If that matters, give the output an `expect`.");
  } else if (count_ran(last) < 2) {
    rule(result, VERDICT_UNTESTED, "Only one build ran, so there is nothing to compare it with.");
  } else {
    rule(result, VERDICT_AGREE, "All builds agree.");
  }
}

static void judge_builds(const Judging *judging, const Comparison *first) {
  if (judge_unsteady(judging)) {
    judge_crashes(judging);
    return;
  }
  if (judge_differences(judging) || judge_crashes(judging) || judge_contracted(judging, first))
    return;
  if (judge_suspicions(judging) || judge_untested(judging))
    return;
  if (any_meets_claims(judging->comparison) && judge_invalid_ptx(judging))
    return;
  judge_agreement(judging, first);
}

static void name_what_was_not_interpreted(const Comparison *comparison, GPtrArray *unchecked) {
  const Case *c = comparison->test->c;
  if (!c || !runner_interprets(comparison->runner))
    return;
  WORDS_ADD(unchecked, RUNNER_INTERPRETER_NOTE);
  bool any_open = false;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Result *seen = ((const Compared *)comparison->entries->pdata[i])->seen;
    any_open |= seen->status == STATUS_OK && seen->open && result_is_partly_open(seen);
  }
  if (any_open)
    text_add(unchecked, "Values that PTX leaves open, such as those of approximate instructions, "
                        "were not compared.");
  if (c->has_random && c->repeat > COMPARISON_INTERPRETED_ROUNDS)
    text_add(unchecked, "Repeats after the first %d.", COMPARISON_INTERPRETED_ROUNDS);
}

bool check_quote_output(const char *build, const Result *seen, GPtrArray *sentences) {
  g_autofree char *said = g_strchomp(g_strdup(*seen->err ? seen->err : seen->out));
  const char *start = said + strlen(said);
  for (int lines = 0; start > said && strlen(start) < QUOTED_BYTES; start--)
    if (start[-1] == '\n' && ++lines == QUOTED_LINES)
      break;
  g_autofree char *end = g_utf8_make_valid(start, -1);
  if (!*end)
    return false;
  text_add(sentences, "With `%s`, its %s ends with:\n%s", build, *seen->err ? "stderr" : "stdout",
           end);
  return true;
}

// A program that fails, or that stops before any launch, mostly says why.
static void quote_failure(const Comparison *comparison, CheckResult *result) {
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!entry->seen->exit_status && !entry->seen->idle)
      continue;
    if (check_quote_output(entry->name, entry->seen, result->evidence))
      return;
  }
}

CheckResult *verdict_reach(const Comparison *first, const Comparison *last,
                           const Evidence *evidence) {
  CheckResult *result = check_result_new();
  const Judging judging = {last, evidence, result};
  g_autoptr(GPtrArray) flakes = words_new();
  group(last, its_flake, flakes);
  words_add(result->evidence, words_get(evidence->bugs));
  words_add(result->evidence, words_get(flakes));
  if (last->exact && comparison_has_differences(last))
    text_add(result->evidence, "What follows is with contraction off (--fmad=false).");
  if (last->test->round && comparison_has_differences(last))
    text_add(result->evidence, "What follows is for the inputs of repeat %u.",
             last->test->round + 1);
  if (!flakes->len)
    group(last, its_difference, result->evidence);
  group(last, its_crash, result->evidence);

  if (evidence->bugs->len)
    rule(result, VERDICT_KERNEL_BUG, "The bug is in your code, not in the compiler.");
  else if (flakes->len)
    rule(result, VERDICT_NONDETERMINISTIC,
         "One build gives different results from run to run, so builds cannot be compared.");
  else
    judge_builds(&judging, first);

  if (result->failure && result->verdict != VERDICT_DIVERGENT)
    result->failure->stage = result->stage;
  for (guint i = 0; i < evidence->doubts->len; i++)
    say_once(result->evidence, evidence->doubts->pdata[i]);
  for (guint i = 0; !evidence->bugs->len && i < evidence->suspicions->len; i++)
    say_once(result->evidence, evidence->suspicions->pdata[i]);
  quote_failure(last, result);
  printout_explain(last->test->rules, result->evidence);
  if (!evidence->bugs->len && !(last->reference && last->reference->seen->idle))
    words_add(result->evidence, words_get(evidence->notes));
  for (guint i = 0; i < last->entries->len; i++) {
    const Compared *entry = last->entries->pdata[i];
    if (entry->seen->status == STATUS_OK && !entry->difference)
      WORDS_ADD(result->agreeing, entry->name);
  }
  if (last->replaced)
    text_add(result->unchecked, "`%s` builds only kernels, so nvcc of its release took its place.",
             last->replaced->name);
  name_what_was_not_interpreted(last, result->unchecked);
  group(last, its_absence, result->unchecked);
  words_add(result->unchecked, words_get(evidence->unchecked));
  for (guint i = 0; i < result->evidence->len; i++) {
    g_autofree char *sentence = result->evidence->pdata[i];
    result->evidence->pdata[i] = text_replace(sentence, "…\\.", "…");
  }
  return result;
}
