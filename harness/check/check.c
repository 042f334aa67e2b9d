// The order of the checks, and how a result compares with a known verdict.
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/check/proof.h"
#include "harness/diagnose/blame.h"
#include "harness/toolchain/derive.h"

typedef enum { PART_COMPARISON, PART_HOST, PART_SANITIZER, PART_COUNT } Part;

typedef struct {
  const CheckOptions *options;
  const Runner *runner;
  Test test; // At the round that the other checks are to use.
  Comparison *first, *exact;
  Host *host; // Or NULL.
  Evidence *found[PART_COUNT];
  guint next_part;
} Check;

static void check_clear(Check *check) {
  comparison_free(check->first);
  comparison_free(check->exact);
  host_free(check->host);
  for (int i = 0; i < PART_COUNT; i++)
    evidence_free(check->found[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

static Comparison *last_comparison(const Check *check) {
  return check->exact ? check->exact : check->first;
}

static bool contraction_may_matter(const Comparison *comparison) {
  bool multiplies = false, fusable = false;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->flake)
      return false;
    multiplies |= entry->traits & PTX_FLOAT_MULTIPLY || entry->command;
    fusable |= entry->traits & PTX_FUSABLE && entry->seen->interpreted;
  }
  // The interpreter cannot compare what ptxas may fuse.
  if (fusable)
    return true;
  return multiplies && comparison_has_differences(comparison);
}

static bool compare_builds(Check *check, GError **error) {
  Evidence *evidence = check->found[PART_COMPARISON];
  if (!comparison_run(check->first, error) || !probe_failures(check->first, evidence, error))
    return false;
  if (evidence_has_finding(evidence) || !contraction_may_matter(check->first))
    return true;
  check->exact = comparison_plan(check->first->test, check->options, check->runner, true, error);
  if (!check->exact || !comparison_run(check->exact, error))
    return false;
  return check->exact->test->round == check->first->test->round ||
         probe_failures(check->exact, evidence, error);
}

static bool run_comparisons(Check *check, GError **error) {
  if (!compare_builds(check, error))
    return false;
  return evidence_from_interpreter(last_comparison(check), check->found[PART_COMPARISON], error);
}

static bool run_part(void *context, guint index, GError **error) {
  Check *check = context;
  Part part = (Part)(check->next_part + index);
  const ConfigCommand *command = ((Compared *)check->first->entries->pdata[0])->command;
  Evidence *evidence = check->found[part];
  if (part == PART_COMPARISON)
    return run_comparisons(check, error);
  if (part == PART_HOST && command)
    return true;
  if (part == PART_HOST) {
    check->host = host_run(&check->test, check->runner, error);
    return check->host != NULL;
  }
  return !runner_has_gpu(check->runner) || check->options->skip_sanitizer ||
         evidence_from_sanitizer(&check->test, command, check->runner, evidence, error);
}

// Side by side, unless the comparison must first find the inputs that show something.
static bool run_parts(Check *check, GError **error) {
  const Case *c = check->test.c;
  if (c && c->repeat > 1 && c->has_random) {
    if (!run_comparisons(check, error))
      return false;
    check->test.round = last_comparison(check)->test->round;
    check->next_part = PART_HOST;
  }
  // The sanitizer's processes cannot have a GPU in exclusive mode while ours do.
  const Device *device = check->runner->device;
  if (device && device_info(device)->exclusive) {
    for (guint i = 0; i < PART_COUNT - check->next_part; i++)
      if (!run_part(check, i, error))
        return false;
    return true;
  }
  return parallel_run(PART_COUNT - check->next_part, run_part, check, error);
}

// A format counts only if something is printed.
static void check_formats(const Comparison *comparison, Evidence *evidence) {
  const Result *seen = comparison->reference ? comparison->reference->seen : evidence->host;
  for (guint i = 0; seen && *seen->out && i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!entry->has_ptx)
      continue;
    g_autofree char *ptx = ptx_text(entry->artifact->compiled->ptx);
    g_autofree char *warnings =
        g_strconcat(entry->artifact->compiled->log, "\n", evidence->warnings, NULL);
    evidence_from_formats(comparison->test, ptx, warnings, evidence);
    return;
  }
}

// A bug of a front end that holds no assembler is in that front end. The others are in the last
// stage, unless the front end is blamed.
static bool is_known_wrong(const Test *test, const Runner *runner, const Compared *entry,
                           bool front_blamed) {
  for (char **spec = test->wrong_in; entry->build && spec && *spec; spec++) {
    g_autoptr(GPtrArray) tools = toolchains_select(runner->toolchains, *spec, NULL);
    const Build *build = entry->build;
    for (guint i = 0; tools && i < tools->len; i++) {
      const Toolchain *tool = tools->pdata[i];
      const BuildStep *stage = build_last_stage(build);
      if (front_blamed || !toolchain_is(tool, TRAIT_ASSEMBLER | TRAIT_OWN_ASSEMBLER))
        stage = &build->front;
      if (tool == stage->tool)
        return true;
      // The driver holds the ptxas of its CUDA release.
      if (toolchain_is(stage->tool, TRAIT_JIT) && toolchain_is(tool, TRAIT_ASSEMBLER) &&
          tool->cuda == stage->tool->cuda)
        return true;
    }
  }
  return false;
}

static void compare_with_known(const Comparison *comparison, CheckResult *result) {
  const Test *test = comparison->test;
  bool listed = test->wrong_in && *test->wrong_in, tried = false, spread = false;
  bool front_blamed = toolchain_kind_is(toolchain_kind_named(result->stage), TRAIT_OWN_ASSEMBLER);
  for (guint i = 0; listed && i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    bool known = is_known_wrong(test, comparison->runner, entry, front_blamed);
    bool wrong = g_ptr_array_find_with_equal_func(result->wrong, entry->name, g_str_equal, NULL);
    bool taken = entry->seen->status != STATUS_REJECTED && entry->seen->status != STATUS_NOT_LOADED;
    tried |= known && (wrong || (entry->optimised && taken));
    if (wrong && !known)
      text_add(result->evidence, "`%s` is not among the toolchains known to be wrong.",
               entry->name);
    spread |= wrong && !known;
  }
  result->due = listed && !tried ? VERDICT_AGREE : test->verdict;
  result->as_known = result->verdict == result->due && !spread;
  if (result->verdict == VERDICT_UNTESTED && !result->as_known && comparison->reference &&
      !runner_has_gpu(comparison->runner))
    text_add(result->unchecked, "Its known verdict, %s, which takes a GPU to confirm.",
             verdict_name(result->due));
}

// Blame

typedef struct {
  const Comparison *comparison;
  const Evidence *evidence;
  Test test;               // With its reference.
  const Compared *crashed; // The first whose compiler did, or NULL.
} Blaming;

static bool blame_entry(void *context, guint index, GError **error) {
  const Blaming *blaming = context;
  const Runner *runner = blaming->comparison->runner;
  Compared *entry = blaming->comparison->entries->pdata[index];
  bool provable = entry->difference && !proof_doubt(blaming->comparison, blaming->evidence, entry);
  if (!provable && entry != blaming->crashed)
    return true;
  Result *result = result_copy_status(entry->seen);
  if (result->status == STATUS_OK)
    result->status = STATUS_WRONG_VALUE;
  entry->blamed = failure_new(&blaming->test, entry->build, result);
  const Toolchain *ptxas = probe_assembler(runner);
  if (entry == blaming->crashed)
    ptxas = build_own_ptxas(runner->toolchains, entry->build);
  g_autoptr(GError) cause = NULL;
  if (ptxas && !blame_assembler(entry->blamed, ptxas, runner, &cause) &&
      cause->code != WD_ERROR_UNTESTED)
    g_propagate_error(error, g_steal_pointer(&cause));
  entry->blamed->test = blaming->comparison->test;
  return !*error;
}

static bool blame_entries(const Comparison *comparison, const Evidence *evidence, GError **error) {
  Blaming blaming = {comparison, evidence, *comparison->test, NULL};
  if (comparison->reference)
    blaming.test.reference = comparison->reference->seen;
  // Each compile that hangs costs the whole time limit, and a program's takes long anyway.
  for (guint i = 0; blaming.test.c && !blaming.crashed && i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->seen->status == STATUS_COMPILER_CRASH)
      blaming.crashed = entry;
  }
  return parallel_run(comparison->entries->len, blame_entry, &blaming, error);
}

static bool front_may_be_wrong(const Comparison *comparison, const Evidence *evidence) {
  if (!comparison->test->c || !evidence->host || evidence->bugs->len)
    return false;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->difference && !proof_has_right_ptx(comparison, entry))
      return true;
  }
  return false;
}

CheckResult *check_test(const Test *test, const CheckOptions *options, const Runner *runner,
                        GError **error) {
  g_auto(Check) check = {options, runner, .test = *test};
  for (int i = 0; i < PART_COUNT; i++)
    check.found[i] = evidence_new();
  if (!(check.first = comparison_plan(test, options, runner, false, error)) ||
      !run_parts(&check, error))
    return NULL;
  unsigned traits = comparison_traits(check.first);
  if (check.host && !evidence_from_host(check.host, traits, check.found[PART_HOST], error))
    return NULL;
  Evidence *evidence = check.found[PART_SANITIZER];
  Comparison *last = last_comparison(&check);
  bool compiles = false;
  for (guint i = 0; i < last->entries->len; i++)
    compiles |= ((Compared *)last->entries->pdata[i])->seen->status != STATUS_REJECTED;
  if (compiles)
    evidence_merge(evidence, check.found[PART_HOST]);
  evidence_merge(evidence, check.found[PART_COMPARISON]);
  check_formats(last, evidence);
  evidence_weigh(evidence);
  if (front_may_be_wrong(last, evidence) && !evidence_of_one_result(check.host, evidence, error))
    return NULL;
  bool differs = comparison_has_differences(last);
  if (!evidence->bugs->len && compiles && check.host &&
      !evidence_from_host_probes(check.host, differs, evidence, error))
    return NULL;
  if (!evidence->bugs->len && !probe_builds(last, evidence, error))
    return NULL;
  evidence_weigh(evidence);
  if (!evidence->bugs->len && !blame_entries(last, evidence, error))
    return NULL;
  CheckResult *result = verdict_reach(check.first, last, evidence);
  if (test->has_verdict)
    compare_with_known(last, result);
  return result;
}

void check_say(const CheckOptions *options, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (options->say)
    options->say(line);
}

CheckResult *check_result_new(void) {
  CheckResult *result = g_new(CheckResult, 1);
  *result = (CheckResult){.wrong = words_new(),
                          .agreeing = words_new(),
                          .evidence = words_new(),
                          .unchecked = words_new()};
  return result;
}

void check_result_free(CheckResult *result) {
  if (!result)
    return;
  g_free(result->summary);
  g_ptr_array_unref(result->wrong);
  g_ptr_array_unref(result->agreeing);
  g_ptr_array_unref(result->evidence);
  g_ptr_array_unref(result->unchecked);
  g_free(result->log);
  g_free(result->bad_ptx);
  failure_free(result->failure);
  g_clear_pointer(&result->kernels, g_ptr_array_unref);
  g_clear_pointer(&result->scratch, scratch_free);
  g_free(result->workaround);
  g_free(result);
}

bool check_has_failure(const Test *test, const CheckResult *result, GError **error) {
  const Failure *failure = result->failure;
  if (test->source && failure && (failure->good || result->verdict == VERDICT_COMPILER_CRASH))
    return true;
  return wd_fail(error, result->verdict == VERDICT_UNTESTED ? WD_ERROR_UNTESTED : WD_ERROR_INPUT,
                 "%s has the verdict %s, and this needs CUDA builds that differ or a compiler that "
                 "crashes; `warpdiff check` shows the evidence",
                 test->name, verdict_name(result->verdict));
}
