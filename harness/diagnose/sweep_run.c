// Runs steps until their results can be trusted, and grades them.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/diagnose/blame.h"
#include "harness/diagnose/sweep.h"
#include "harness/toolchain/derive.h"

enum { FLAKY_FACTOR = 10 };

static guint input_rounds(const Test *test) {
  if (test->c && test->c->has_random)
    return test->c->repeat;
  return 1;
}

static guint runs_wanted(const Sweep *sweep) {
  const Test *test = sweep->test;
  guint runs = sweep->options->runs;
  if (!runs)
    runs = test_runs_needed(test, &sweep->runner);
  if (sweep->failure->flaky && !runner_interprets(&sweep->runner))
    runs = MAX(runs, test->kind->runs * FLAKY_FACTOR);
  if (test->c)
    runs = MAX(runs, test->c->repeat);
  return runs;
}

// The reference

static bool compile_references(Sweep *sweep, GError **error) {
  if (sweep->references)
    return true;
  g_autoptr(GPtrArray) steps = sweep_reference_steps(sweep);
  if (!sweep_compile(sweep, steps, error))
    return false;
  sweep->references = g_ptr_array_new();
  for (guint i = 0; i < steps->len; i++) {
    const Step *step = steps->pdata[i];
    if (step->artifact)
      g_ptr_array_add(sweep->references, step->artifact);
  }
  return true;
}

// Makes *test the sweep's, at this round and with its reference. WD_ERROR_UNTESTED if it has none.
static bool prepare_round(Sweep *sweep, guint round, Test *test, GError **error) {
  *test = *sweep->test;
  test->round = round;
  if (!sweep_needs_reference(test)) {
    text_set(&sweep->reference_name, test->c ? "the case's `expect`" : "the interpreter's answer");
    return true;
  }
  if (!sweep->reference || sweep->reference_round != round) {
    g_clear_pointer(&sweep->reference, result_free);
    if (!compile_references(sweep, error))
      return false;
    sweep->reference =
        test_find_reference(test, sweep->references, &sweep->runner, &sweep->reference_name, error);
    sweep->reference_round = round;
  }
  test->reference = sweep->reference;
  return sweep->reference != NULL;
}

// Running

static void skip_all(const GPtrArray *steps, const char *why) {
  for (guint i = 0; i < steps->len; i++) {
    Step *step = steps->pdata[i];
    if (step->artifact && step->result->status == STATUS_OK) {
      step_set(step, result_new(STATUS_NOT_RUN, why));
      step->result->built = step->artifact->compiled->image.kind != IMAGE_PTX || step->runs;
    }
  }
}

// Faults and hangs take seconds each, so one is enough. Wrong values are counted.
static bool is_due(const Step *step, guint run) {
  Status status = step->result->status;
  return step->artifact && step->runs == run && (status == STATUS_OK || status_in_results(status));
}

static bool run_step(Sweep *sweep, const Test *test, Step *step, GError **error) {
  g_autoptr(Result) result = test_run(test, step->artifact, &sweep->runner, NULL, error);
  if (!result)
    return false;
  test_judge(test, result);
  step->runs++;
  step->failures += status_fails(result->status);
  sweep->failure->flaky |= step->failures && step->failures < step->runs;
  if (step->result->status == STATUS_OK) {
    step_set(step, g_steal_pointer(&result));
    step->round = test->round;
  }
  return true;
}

// The result of a step that the device cannot judge, or NULL.
static Result *result_without_run(const Sweep *sweep, const Step *step) {
  Result *unrun = artifact_result(step->artifact, &sweep->runner);
  if (unrun || !runner_interprets(&sweep->runner))
    return unrun;
  ToolchainKind kind = toolchain_kind_named(step->axis);
  if (!sweep->needs_gpu && !toolchain_kind_is(kind, TRAIT_ASSEMBLER))
    return NULL;
  unrun = result_new(STATUS_NOT_RUN, FAILURE_NEEDS_GPU);
  unrun->built = step->artifact->compiled->image.kind != IMAGE_PTX;
  return unrun;
}

// One run of each step that is due.
static bool run_round(Sweep *sweep, const GPtrArray *steps, guint run, GError **error) {
  for (guint i = 0; i < steps->len; i++) {
    Step *step = steps->pdata[i];
    if (!is_due(step, run))
      continue;
    Result *unrun = result_without_run(sweep, step);
    if (unrun) {
      step_set(step, unrun);
      continue;
    }
    Test test;
    g_autoptr(GError) cause = NULL;
    if (!prepare_round(sweep, run % input_rounds(sweep->test), &test, &cause)) {
      if (cause->code != WD_ERROR_UNTESTED)
        return wd_fail(error, (WdErrorCode)cause->code, "%s", cause->message);
      skip_all(steps, cause->message);
      return true;
    }
    if (!run_step(sweep, &test, step, error))
      return false;
  }
  return true;
}

// How well a step's failure suits being the one that is looked for. 0 means not at all: a user's
// source that is rejected may well be invalid.
static guint rank_failure(const Sweep *sweep, const GPtrArray *steps, const Step *step) {
  Status status = step->result->status;
  if (!status_fails(status))
    return 0;
  if (status == STATUS_REJECTED && !step->result->invalid_ptx)
    return 0;
  ToolchainKind kind = toolchain_kind_named(step->axis);
  const Toolchains *toolchains = sweep->runner.toolchains;
  const Toolchain *own = NULL;
  if (toolchains && kind < TOOLCHAIN_KIND_COUNT)
    own = toolchains_default(toolchains, kind);
  if (own && g_str_equal(own->name, step->toolchain))
    return G_MAXUINT;
  guint alike = 0;
  for (guint i = 0; i < steps->len; i++)
    alike += result_same_failure(step->result, ((const Step *)steps->pdata[i])->result);
  return alike;
}

// The failure of the user's own version, or else the commonest, or else the newest.
static void choose_failure(Sweep *sweep, const GPtrArray *steps) {
  const Step *chosen = NULL;
  guint best = 1;
  for (guint i = 0; i < steps->len; i++) {
    guint rank = rank_failure(sweep, steps, steps->pdata[i]);
    if (rank >= best) {
      best = rank;
      chosen = steps->pdata[i];
    }
  }
  if (chosen)
    sweep->failure->result = result_copy_status(chosen->result);
}

bool sweep_try(Sweep *sweep, const GPtrArray *steps, GError **error) {
  if (!sweep_compile(sweep, steps, error))
    return false;
  for (guint run = 0; run < runs_wanted(sweep); run++)
    if (!run_round(sweep, steps, run, error))
      return false;
  if (!sweep->failure->result)
    choose_failure(sweep, steps);
  const Result *reference = sweep->reference;
  if (!sweep->failure->result && reference && (reference->idle || result_is_empty(reference)))
    skip_all(steps, "it runs, but launches no kernel or has no output to compare");
  return true;
}

bool sweep_try_one(Sweep *sweep, Step *step, GError **error) {
  g_autoptr(GPtrArray) alone = g_ptr_array_new();
  g_ptr_array_add(alone, step);
  return sweep_try(sweep, alone, error);
}

GPtrArray *sweep_try_axis(Sweep *sweep, GPtrArray *steps, GError **error) {
  if (!sweep_try(sweep, steps, error))
    return NULL;
  if (sweep_last(sweep, steps, GRADE_BAD))
    return g_ptr_array_ref(steps);
  g_autoptr(GPtrArray) seconds = plan_second_front(sweep, steps);
  if (!sweep_try(sweep, seconds, error))
    return NULL;
  if (sweep_last(sweep, seconds, GRADE_BAD))
    return g_steal_pointer(&seconds);
  return g_ptr_array_ref(steps);
}

// With no failure to look for, right PTX does not clear a version that brings its own assembler.
static bool is_half_tested(const Sweep *sweep, const Step *step) {
  return runner_interprets(&sweep->runner) && !sweep->failure->result &&
         toolchain_kind_is(toolchain_kind_named(step->axis), TRAIT_OWN_ASSEMBLER);
}

Grade sweep_grade(const Sweep *sweep, const Step *step) {
  if (is_half_tested(sweep, step))
    return GRADE_SKIP;
  if (step->result->status == STATUS_OK && step->runs == 0)
    return GRADE_SKIP;
  return result_grade(sweep->failure->result, step->result);
}

Step *sweep_last(const Sweep *sweep, const GPtrArray *steps, Grade grade) {
  for (guint i = steps->len; i-- > 0;)
    if (sweep_grade(sweep, steps->pdata[i]) == grade)
      return steps->pdata[i];
  return NULL;
}

// A pack cannot make other builds, so one of the assemblers that it holds has to get the test
// right.
static bool pack_blames_assembler(Sweep *sweep, bool *blamed, GError **error) {
  const char *axis = toolchain_kind_name(toolchain_job_kind(JOB_ASSEMBLE));
  g_autoptr(GPtrArray) assemblers = sweep_packed(sweep, axis);
  if (!sweep_try(sweep, assemblers, error))
    return false;
  *blamed = sweep_last(sweep, assemblers, GRADE_GOOD) != NULL;
  return true;
}

bool sweep_blames_assembler(Sweep *sweep, const Step *bad, bool *blamed, GError **error) {
  if (sweep->test->packed)
    return pack_blames_assembler(sweep, blamed, error);
  Test test = *sweep->test;
  if (!status_in_compiler(bad->result->status) && !prepare_round(sweep, bad->round, &test, error))
    return false;
  const Toolchain *ptxas = build_own_ptxas(sweep->runner.toolchains, bad->build);
  g_autoptr(Failure) failure = failure_new(&test, bad->build, result_copy_status(bad->result));
  if (ptxas && !blame_assembler(failure, ptxas, &sweep->runner, error))
    return false;
  *blamed = failure->tool != NULL;
  return true;
}
