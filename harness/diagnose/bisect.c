// Chooses the axis, sweeps it, and reads the strip.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/diagnose/sweep.h"

static GPtrArray *try_axis(Sweep *sweep, ToolchainKind kind, const Build *like, GError **error) {
  g_autoptr(GPtrArray) steps = plan_axis(sweep, kind, like, error);
  return steps && sweep_try(sweep, steps, error) ? g_steal_pointer(&steps) : NULL;
}

typedef struct {
  ToolchainKind kind;
  const Build *like; // The failing build whose PTX an assembler gets, or NULL.
} Axis;

static bool narrow_to_assembler(Sweep *sweep, const Step *bad, Axis *axis, GError **error) {
  bool blamed = false;
  if (axis->kind <= TOOLCHAIN_CLANG && !sweep_blames_assembler(sweep, bad, &blamed, error))
    return false;
  if (!blamed)
    return true;
  g_autoptr(GPtrArray) strip = try_axis(sweep, TOOLCHAIN_PTXAS, bad->build, error);
  if (strip && sweep_last(sweep, strip, GRADE_BAD))
    *axis = (Axis){TOOLCHAIN_PTXAS, bad->build};
  return strip != NULL;
}

// Sweeps kind after kind until one fails. If none does, the axis is the first that could build it.
static bool find_failing_axis(Sweep *sweep, Axis *axis, GError **error) {
  g_autoptr(GError) missing = NULL;
  bool built = false;
  for (ToolchainKind kind = 0; kind <= TOOLCHAIN_HOST_CLANG; kind++) {
    if (!plan_suits(sweep->failure, kind) || kind == TOOLCHAIN_DRIVER)
      continue;
    g_autoptr(GPtrArray) strip = plan_axis(sweep, kind, NULL, missing ? NULL : &missing);
    if (!strip)
      continue;
    if (!sweep_try(sweep, strip, error))
      return false;
    const Step *bad = sweep_last(sweep, strip, GRADE_BAD);
    bool builds = false;
    for (guint i = 0; i < strip->len; i++)
      builds |= ((const Step *)strip->pdata[i])->artifact != NULL;
    if (bad || (builds && !built) || axis->kind == TOOLCHAIN_KIND_COUNT)
      axis->kind = kind;
    built |= builds;
    if (bad)
      return narrow_to_assembler(sweep, bad, axis, error);
  }
  for (ToolchainKind kind = 0; sweep->options->install && axis->kind == TOOLCHAIN_KIND_COUNT;
       kind++)
    if (plan_suits(sweep->failure, kind))
      axis->kind = kind;
  if (axis->kind == TOOLCHAIN_KIND_COUNT)
    g_propagate_error(error, g_steal_pointer(&missing));
  return axis->kind < TOOLCHAIN_KIND_COUNT;
}

// The kind of which most versions are named, or TOOLCHAIN_KIND_COUNT.
static ToolchainKind most_named(const Sweep *sweep) {
  ToolchainKind best = TOOLCHAIN_KIND_COUNT;
  guint counts[TOOLCHAIN_KIND_COUNT + 1] = {0};
  for (guint i = 0; i < sweep->named->len; i++) {
    ToolchainKind kind = ((const Toolchain *)sweep->named->pdata[i])->kind;
    if (++counts[kind] > counts[best])
      best = kind;
  }
  if (sweep->test->packed && sweep->options->toolchains)
    toolchain_spec_kind(sweep->options->toolchains[0], &best, NULL);
  return best;
}

static bool refuse_axis(const Failure *failure, const char *axis, GError **error) {
  g_autoptr(GPtrArray) kinds = words_new();
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++)
    if (plan_suits(failure, kind) && kind != TOOLCHAIN_DRIVER)
      WORDS_ADD(kinds, toolchain_kind_name(kind));
  g_autofree char *list = text_list(kinds);
  return wd_fail(error, WD_ERROR_INPUT, "%s cannot be bisected over %s, only over %s",
                 failure->test->name, axis, list);
}

static bool choose_axis(Sweep *sweep, bool passes, Axis *axis, GError **error) {
  const Failure *failure = sweep->failure;
  const char *over = sweep->options->over;
  if (passes) {
    axis->kind = failure_is_on_host(failure) ? TOOLCHAIN_HOST_CLANG : TOOLCHAIN_CLANG;
    // A program's host code would count its passes against the same limit.
    return (plan_suits(failure, axis->kind) && (failure->test->generated || failure->test->c)) ||
           refuse_axis(failure, over, error);
  }
  axis->kind = over ? plan_kind(over) : most_named(sweep);
  if (axis->kind == TOOLCHAIN_CLANG && failure_is_on_host(failure))
    axis->kind = TOOLCHAIN_HOST_CLANG;
  if (axis->kind < TOOLCHAIN_KIND_COUNT)
    return plan_suits(failure, axis->kind) ||
           refuse_axis(failure, toolchain_kind_name(axis->kind), error);
  g_autoptr(GPtrArray) held =
      failure->test->packed && failure->stage ? sweep_packed(sweep, failure->stage) : NULL;
  if (!held || held->len)
    axis->kind = plan_kind(failure->stage);
  return axis->kind < TOOLCHAIN_KIND_COUNT || find_failing_axis(sweep, axis, error);
}

static void row_free(void *data) {
  BisectStep *step = data;
  g_free(step->toolchain);
  g_free(step->build);
  g_free(step->note);
  g_free(step);
}

static char *note_for(const Step *step, Grade result) {
  static const char *const prefixes[STATUS_COUNT] = {[STATUS_COMPILER_CRASH] =
                                                         "the compiler crashed: ",
                                                     [STATUS_COMPILER_HANG] = "the compiler ",
                                                     [STATUS_REJECTED] = "it does not compile: "};
  if (result == GRADE_GOOD || !step->result->detail)
    return g_strdup("");
  bool other = result == GRADE_SKIP && status_fails(step->result->status) &&
               step->result->status != STATUS_REJECTED;
  const char *prefix = prefixes[step->result->status];
  return g_strconcat(other ? "another failure: " : "", prefix ? prefix : "",
                     result_words(step->result), NULL);
}

void bisection_add(Bisection *bisection, const Sweep *sweep, const Step *step) {
  Grade result = sweep_grade(sweep, step);
  const BisectStep row = {g_strdup(step->toolchain),
                          g_strdup(step->name),
                          g_str_equal(step->axis, AXIS_PASSES) ? step->limit : -1,
                          result,
                          note_for(step, result),
                          step->runs,
                          step->failures};
  g_ptr_array_add(bisection->steps, g_memdup2(&row, sizeof row));
  bisection->counts[result]++;
  if (result == GRADE_BAD) {
    g_clear_pointer(&bisection->fixed_in, g_free);
    if (!bisection->first_bad)
      bisection->first_bad = g_strdup(step->toolchain);
  } else if (result == GRADE_GOOD && bisection->first_bad && !bisection->fixed_in) {
    bisection->fixed_in = g_strdup(step->toolchain);
  }
}

// The clang that a stored kernel failed in, or else the newest that fails.
static const Step *choose_clang(const Sweep *sweep, const GPtrArray *strip) {
  const Build *stored = sweep->failure->bad;
  const char *name = stored ? stored->front.tool->name : NULL;
  for (guint i = 0; i < strip->len; i++) {
    const Step *step = strip->pdata[i];
    if (g_strcmp0(step->toolchain, name) == 0 && sweep_grade(sweep, step) == GRADE_BAD)
      return step;
  }
  return sweep_last(sweep, strip, GRADE_BAD);
}

Failure *bisect_user_test(Test *test) {
  if (!test)
    return NULL;
  g_autofree char *own = g_strjoinv(" ", test->flags);
  if (sweep_needs_reference(test) && !text_has(own, "fmad|fp-contract"))
    test_forbid_contraction(test);
  return failure_of_test(test);
}

Bisection *bisect_run(Failure *failure, const BisectOptions *options, Device *device,
                      GError **error) {
  if (failure->test->packed && options->install) {
    wd_fail(error, WD_ERROR_INPUT, "%s is a pack, which is compiled already; leave --install out",
            failure->test->name);
    return NULL;
  }
  g_auto(Sweep) sweep = {0};
  Axis axis = {TOOLCHAIN_KIND_COUNT, NULL};
  bool passes = g_strcmp0(options->over, AXIS_PASSES) == 0;
  if (!sweep_start(&sweep, failure, options, device, error) ||
      !choose_axis(&sweep, passes, &axis, error))
    return NULL;
  bool fetch = options->install && !passes && most_named(&sweep) != axis.kind;
  g_autoptr(GPtrArray) strip =
      (fetch ? fetch_sweep : try_axis)(&sweep, axis.kind, axis.like, error);
  if (!strip)
    return NULL;
  g_autoptr(Bisection) bisection = g_new0(Bisection, 1);
  bisection->steps = g_ptr_array_new_with_free_func(row_free);
  const Step *clang = passes ? choose_clang(&sweep, strip) : NULL;
  if (clang && !passes_search(&sweep, clang, bisection, error))
    return NULL;
  for (guint i = 0; !clang && i < strip->len; i++)
    bisection_add(bisection, &sweep, strip->pdata[i]);
  bisection->axis = g_strdup(clang ? AXIS_PASSES : toolchain_kind_name(axis.kind));
  bisection->arch = g_strdup(sweep.runner.arch);
  if (failure->result)
    bisection->status = failure->result->status;
  if (!status_in_compiler(bisection->status))
    bisection->reference = g_strdup(sweep.reference_name);
  bisection->flaky = failure->flaky;
  return g_steal_pointer(&bisection);
}

void bisection_free(Bisection *b) {
  if (!b)
    return;
  char *texts[] = {b->axis, b->arch, b->reference, b->first_bad, b->fixed_in, b->pass};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_ptr_array_unref(b->steps);
  g_free(b);
}
