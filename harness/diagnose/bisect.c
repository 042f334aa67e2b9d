// Chooses the axis, sweeps it, and finds the first bad version and the fix.
#include "harness/diagnose/bisect.h"
#include "harness/base/error.h"
#include "harness/base/text.h"

#define NO_KIND TOOLCHAIN_KIND_COUNT

typedef struct {
  ToolchainKind kind;
  const Build *like; // The failing build whose PTX an assembler gets, or NULL.
} Axis;

static GPtrArray *try_axis(Sweep *sweep, Axis axis, GError **error) {
  g_autoptr(GPtrArray) steps = plan_axis(sweep, axis.kind, axis.like, error);
  if (!steps || !sweep_try(sweep, steps, error))
    return NULL;
  return g_steal_pointer(&steps);
}

// Choosing the axis

static bool narrow_to_assembler(Sweep *sweep, const Step *bad, Axis *axis, GError **error) {
  if (!toolchain_kind_is(axis->kind, TRAIT_CUDA_FRONT))
    return true;
  bool blamed = false;
  if (!sweep_blames_assembler(sweep, bad, &blamed, error))
    return false;
  if (!blamed)
    return true;
  const Axis assemblers = {toolchain_job_kind(JOB_ASSEMBLE), bad->build};
  g_autoptr(GPtrArray) steps = try_axis(sweep, assemblers, error);
  if (!steps)
    return false;
  if (sweep_last(sweep, steps, GRADE_BAD))
    *axis = assemblers;
  return true;
}

// The first kind that suits the failure and has one of the traits, or NO_KIND.
static ToolchainKind first_suitable(const Failure *failure, unsigned traits) {
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++)
    if (plan_is_usual(failure, kind) && toolchain_kind_is(kind, traits))
      return kind;
  return NO_KIND;
}

// Sweeps kind after kind until one fails. If none does, the axis is the first that could build the
// test, or else the first that is installed.
static bool find_failing_axis(Sweep *sweep, Axis *axis, GError **error) {
  g_autoptr(GError) missing = NULL;
  bool built = false;
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++) {
    if (!plan_is_usual(sweep->failure, kind))
      continue;
    g_autoptr(GPtrArray) steps = plan_axis(sweep, kind, NULL, missing ? NULL : &missing);
    if (!steps)
      continue;
    if (!sweep_try(sweep, steps, error))
      return false;
    const Step *bad = sweep_last(sweep, steps, GRADE_BAD);
    if (bad) {
      axis->kind = kind;
      return narrow_to_assembler(sweep, bad, axis, error);
    }
    bool is_first_to_build = !built && steps_have_artifact(steps);
    if (is_first_to_build || axis->kind == NO_KIND)
      axis->kind = kind;
    built |= is_first_to_build;
  }
  if (axis->kind == NO_KIND && sweep->options->install)
    axis->kind = first_suitable(sweep->failure, TRAITS_COMPILER);
  if (axis->kind != NO_KIND)
    return true;
  g_propagate_error(error, g_steal_pointer(&missing));
  return false;
}

// The kind of which most versions are named, or NO_KIND.
static ToolchainKind most_named(const Sweep *sweep) {
  ToolchainKind best = NO_KIND;
  guint counts[TOOLCHAIN_KIND_COUNT + 1] = {0};
  for (guint i = 0; i < sweep->named->len; i++) {
    const Toolchain *tool = sweep->named->pdata[i];
    counts[tool->kind]++;
    if (counts[tool->kind] > counts[best])
      best = tool->kind;
  }
  if (sweep->test->packed && sweep->options->toolchains)
    toolchain_spec_kind(sweep->options->toolchains[0], &best, NULL);
  return best;
}

// The kind that the options ask for, or NO_KIND. On the CPU device, clang stands for host-clang.
static ToolchainKind asked_kind(const Sweep *sweep) {
  ToolchainKind kind = most_named(sweep);
  if (sweep->options->over)
    kind = toolchain_kind_named(sweep->options->over);
  if (toolchain_kind_is(kind, TRAIT_PASSES) && failure_is_on_host(sweep->failure))
    return toolchain_job_kind(JOB_HOST_PASSES);
  return kind;
}

// NO_KIND if none is blamed, or if the test is a pack that holds no version of it.
static ToolchainKind blamed_kind(const Sweep *sweep) {
  const char *stage = sweep->failure->stage;
  if (stage && sweep->test->packed) {
    g_autoptr(GPtrArray) held = sweep_packed(sweep, stage);
    if (!held->len)
      return NO_KIND;
  }
  return toolchain_kind_named(stage);
}

static bool refuse_axis(const Failure *failure, const char *axis, GError **error) {
  g_autoptr(GPtrArray) kinds = words_new();
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++)
    if (plan_is_usual(failure, kind))
      WORDS_ADD(kinds, toolchain_kind_name(kind));
  g_autofree char *list = text_list(kinds);
  return wd_fail(error, WD_ERROR_INPUT, "%s cannot be bisected over %s, only over %s",
                 failure->test->name, axis, list);
}

static bool choose_axis(Sweep *sweep, Axis *axis, GError **error) {
  axis->kind = asked_kind(sweep);
  if (axis->kind != NO_KIND) {
    if (!plan_suits(sweep->failure, axis->kind))
      return refuse_axis(sweep->failure, toolchain_kind_name(axis->kind), error);
    return true;
  }
  axis->kind = blamed_kind(sweep);
  if (axis->kind != NO_KIND)
    return true;
  return find_failing_axis(sweep, axis, error);
}

// Sweeping it

// The clang that a stored kernel failed in, or else the newest that fails.
static const Step *choose_clang(const Sweep *sweep, const GPtrArray *steps) {
  const Build *stored = sweep->failure->bad;
  for (guint i = 0; stored && i < steps->len; i++) {
    const Step *step = steps->pdata[i];
    if (g_str_equal(step->toolchain, stored->front.tool->name) &&
        sweep_grade(sweep, step) == GRADE_BAD)
      return step;
  }
  return sweep_last(sweep, steps, GRADE_BAD);
}

// If no clang is bad, the steps are its versions.
static GPtrArray *bisect_passes(Sweep *sweep, char **pass, GError **error) {
  const Axis axis = {first_suitable(sweep->failure, TRAIT_PASSES), NULL};
  // A program's host code would count its passes against the same limit.
  if (axis.kind == NO_KIND || sweep->test->kind->has_host_code) {
    refuse_axis(sweep->failure, AXIS_PASSES, error);
    return NULL;
  }
  g_autoptr(GPtrArray) versions = try_axis(sweep, axis, error);
  if (!versions)
    return NULL;
  const Step *clang = choose_clang(sweep, versions);
  if (!clang)
    return g_steal_pointer(&versions);
  return passes_search(sweep, clang, pass, error);
}

static GPtrArray *bisect_versions(Sweep *sweep, GError **error) {
  Axis axis = {NO_KIND, NULL};
  if (!choose_axis(sweep, &axis, error))
    return NULL;
  if (sweep->options->install && most_named(sweep) != axis.kind)
    return fetch_sweep(sweep, axis.kind, axis.like, error);
  return try_axis(sweep, axis, error);
}

static void summarise(Bisection *bisection) {
  const Sweep *sweep = &bisection->sweep;
  for (guint i = 0; i < bisection->steps->len; i++) {
    Step *step = bisection->steps->pdata[i];
    step->grade = sweep_grade(sweep, step);
    bisection->axis = step->axis;
    bisection->counts[step->grade]++;
    if (step->grade == GRADE_BAD) {
      bisection->fixed_in = NULL;
      if (!bisection->first_bad)
        bisection->first_bad = step->toolchain;
    } else if (step->grade == GRADE_GOOD && bisection->first_bad && !bisection->fixed_in) {
      bisection->fixed_in = step->toolchain;
    }
  }
  bisection->arch = sweep->runner.arch;
  if (sweep->failure->result)
    bisection->status = sweep->failure->result->status;
  if (!status_in_compiler(bisection->status))
    bisection->reference = sweep->reference_name;
}

Failure *bisect_user_test(Test *test) {
  if (!test)
    return NULL;
  g_autofree char *own = g_strjoinv(" ", test->flags);
  if (sweep_needs_reference(test) && !text_has(own, "fmad|fp-contract"))
    test_forbid_contraction(test);
  return failure_of_test(test);
}

Bisection *bisect_run(Failure *failure, const SweepOptions *options, Device *device,
                      GError **error) {
  if (failure->test->packed && options->install) {
    wd_fail(error, WD_ERROR_INPUT, "%s is a pack, which is compiled already; leave --install out",
            failure->test->name);
    return NULL;
  }
  g_autoptr(Bisection) bisection = g_new0(Bisection, 1);
  if (!sweep_start(&bisection->sweep, failure, options, device, error))
    return NULL;
  if (g_strcmp0(options->over, AXIS_PASSES) == 0)
    bisection->steps = bisect_passes(&bisection->sweep, &bisection->pass, error);
  else
    bisection->steps = bisect_versions(&bisection->sweep, error);
  if (!bisection->steps)
    return NULL;
  summarise(bisection);
  return g_steal_pointer(&bisection);
}

void bisection_free(Bisection *bisection) {
  if (!bisection)
    return;
  g_clear_pointer(&bisection->steps, g_ptr_array_unref);
  sweep_clear(&bisection->sweep);
  g_free(bisection->pass);
  g_free(bisection);
}
