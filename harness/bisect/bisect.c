// Chooses the axis, sweeps it, and reads the strip.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/hunt.h"
#include "harness/triage/history.h"

const char *bisect_result_name(BisectResult result) {
  return (const char *[]){"good", "bad", "skip"}[result];
}

static GPtrArray *sweep(Hunt *hunt, ToolchainKind kind, const Build *like, GError **error) {
  g_autoptr(GPtrArray) attempts = plan_axis(hunt, kind, like, error);
  return attempts && hunt_try(hunt, attempts, error) ? g_steal_pointer(&attempts) : NULL;
}

typedef struct {
  ToolchainKind kind;
  const Build *like; // The failing build whose PTX an assembler gets, or NULL.
} Axis;

// Sets *cures if the same PTX is right when ptxas does not optimise. A pack cannot be asked, so
// there one of its assemblers has to get it right.
static bool assembler_cures(Hunt *hunt, const Attempt *bad, bool *cures, GError **error) {
  g_autoptr(Build) gentle = bad->build ? plan_unoptimised(hunt, bad->build) : NULL;
  g_autoptr(GPtrArray) others =
      hunt->target->packed ? hunt_packed(hunt, "ptxas") : g_ptr_array_new();
  if (gentle)
    g_ptr_array_add(others, hunt_attempt(hunt, AXIS_REFERENCE, bad->toolchain, gentle));
  if (!hunt_try(hunt, others, error))
    return false;
  *cures = hunt_last(hunt, others, BISECT_GOOD);
  return true;
}

static bool blame_assembler(Hunt *hunt, const Attempt *bad, Axis *axis, GError **error) {
  bool cures = false;
  if (axis->kind <= TOOLCHAIN_CLANG && !assembler_cures(hunt, bad, &cures, error))
    return false;
  if (!cures)
    return true;
  g_autoptr(GPtrArray) strip = sweep(hunt, TOOLCHAIN_PTXAS, bad->build, error);
  if (strip && hunt_last(hunt, strip, BISECT_BAD))
    *axis = (Axis){TOOLCHAIN_PTXAS, bad->build};
  return strip != NULL;
}

// Sweeps kind after kind until one fails. If none does, the axis is the first that could build it.
static bool blame(Hunt *hunt, Axis *axis, GError **error) {
  g_autoptr(GError) missing = NULL;
  bool built = false;
  for (ToolchainKind kind = 0; kind <= TOOLCHAIN_HOST_CLANG; kind++) {
    if (!plan_suits(hunt->target, kind) || kind == TOOLCHAIN_DRIVER)
      continue;
    g_autoptr(GPtrArray) strip = plan_axis(hunt, kind, NULL, missing ? NULL : &missing);
    if (!strip)
      continue;
    if (!hunt_try(hunt, strip, error))
      return false;
    const Attempt *bad = hunt_last(hunt, strip, BISECT_BAD);
    bool builds = false;
    for (guint i = 0; i < strip->len; i++)
      builds |= ((const Attempt *)strip->pdata[i])->artifact != NULL;
    if (bad || (builds && !built) || axis->kind == TOOLCHAIN_KIND_COUNT)
      axis->kind = kind;
    built |= builds;
    if (bad)
      return blame_assembler(hunt, bad, axis, error);
  }
  for (ToolchainKind kind = 0; hunt->options->install && axis->kind == TOOLCHAIN_KIND_COUNT; kind++)
    if (plan_suits(hunt->target, kind))
      axis->kind = kind;
  if (axis->kind == TOOLCHAIN_KIND_COUNT)
    g_propagate_error(error, g_steal_pointer(&missing));
  return axis->kind < TOOLCHAIN_KIND_COUNT;
}

// The kind of which most versions are named, or TOOLCHAIN_KIND_COUNT.
static ToolchainKind most_named(const Hunt *hunt) {
  ToolchainKind best = TOOLCHAIN_KIND_COUNT;
  guint counts[TOOLCHAIN_KIND_COUNT + 1] = {0};
  for (guint i = 0; i < hunt->named->len; i++) {
    ToolchainKind kind = ((const Toolchain *)hunt->named->pdata[i])->kind;
    if (++counts[kind] > counts[best])
      best = kind;
  }
  if (hunt->target->packed && hunt->options->toolchains)
    toolchain_spec_kind(hunt->options->toolchains[0], &best, NULL);
  return best;
}

static bool refuse_axis(const Target *target, const char *axis, GError **error) {
  g_autoptr(GPtrArray) kinds = words_new();
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++)
    if (plan_suits(target, kind) && kind != TOOLCHAIN_DRIVER)
      WORDS_ADD(kinds, toolchain_kind_name(kind));
  g_autofree char *list = text_list(kinds);
  return wd_fail(error, WD_ERROR_INPUT, "%s cannot be bisected over %s, only over %s", target->name,
                 axis, list);
}

static bool choose_axis(Hunt *hunt, bool passes, Axis *axis, GError **error) {
  const Target *target = hunt->target;
  const char *over = hunt->options->over;
  if (passes) {
    axis->kind = target_on_host(target) ? TOOLCHAIN_HOST_CLANG : TOOLCHAIN_CLANG;
    // A program's host code would count its passes against the same limit.
    return (plan_suits(target, axis->kind) && (target->exhibit || target->subject->c)) ||
           refuse_axis(target, over, error);
  }
  axis->kind = over ? plan_kind(over) : most_named(hunt);
  if (axis->kind == TOOLCHAIN_CLANG && target_on_host(target))
    axis->kind = TOOLCHAIN_HOST_CLANG;
  if (axis->kind < TOOLCHAIN_KIND_COUNT)
    return plan_suits(target, axis->kind) ||
           refuse_axis(target, toolchain_kind_name(axis->kind), error);
  g_autoptr(GPtrArray) held =
      target->packed && target->stage ? hunt_packed(hunt, target->stage) : NULL;
  if (!held || held->len)
    axis->kind = plan_kind(target->stage);
  return axis->kind < TOOLCHAIN_KIND_COUNT || blame(hunt, axis, error);
}

static void step_free(void *data) {
  BisectStep *step = data;
  g_free(step->toolchain);
  g_free(step->build);
  g_free(step->note);
  g_free(step);
}

static char *note_for(const Attempt *attempt, BisectResult result) {
  static const char *const prefixes[SYMPTOM_COUNT] = {[SYMPTOM_COMPILER_CRASH] =
                                                          "the compiler crashed: ",
                                                      [SYMPTOM_COMPILER_HANG] = "the compiler ",
                                                      [SYMPTOM_REJECTED] = "it does not compile: "};
  if (result == BISECT_GOOD || !attempt->detail)
    return g_strdup("");
  bool other = result == BISECT_SKIP && symptom_fails(attempt->symptom) &&
               attempt->symptom != SYMPTOM_REJECTED;
  const char *prefix = prefixes[attempt->symptom];
  return g_strconcat(other ? "another failure: " : "", prefix ? prefix : "", attempt->detail, NULL);
}

void bisection_add(Bisection *bisection, const Hunt *hunt, const Attempt *attempt) {
  BisectResult result = hunt_grade(hunt, attempt);
  const BisectStep step = {g_strdup(attempt->toolchain),
                           g_strdup(attempt->name),
                           g_str_equal(attempt->axis, AXIS_PASSES) ? attempt->limit : -1,
                           result,
                           note_for(attempt, result),
                           attempt->runs,
                           attempt->failures};
  g_ptr_array_add(bisection->steps, g_memdup2(&step, sizeof step));
  bisection->counts[result]++;
  if (result == BISECT_BAD) {
    g_clear_pointer(&bisection->fixed_in, g_free);
    if (!bisection->first_bad)
      bisection->first_bad = g_strdup(attempt->toolchain);
  } else if (result == BISECT_GOOD && bisection->first_bad && !bisection->fixed_in) {
    bisection->fixed_in = g_strdup(attempt->toolchain);
  }
}

// The clang that a stored kernel failed in, or else the newest that fails.
static const Attempt *choose_clang(const Hunt *hunt, const GPtrArray *strip) {
  const char *stored = hunt->target->bad_build;
  g_autofree char *name = stored ? g_strndup(stored, strcspn(stored, " ")) : NULL;
  for (guint i = 0; i < strip->len; i++) {
    const Attempt *attempt = strip->pdata[i];
    if (g_strcmp0(attempt->toolchain, name) == 0 && hunt_grade(hunt, attempt) == BISECT_BAD)
      return attempt;
  }
  return hunt_last(hunt, strip, BISECT_BAD);
}

Bisection *bisect_run(Target *target, const BisectOptions *options, Device *device,
                      GError **error) {
  if (target->packed && options->install) {
    wd_fail(error, WD_ERROR_INPUT, "%s is a pack, which is compiled already; leave --install out",
            target->name);
    return NULL;
  }
  g_auto(Hunt) hunt = {0};
  Axis axis = {TOOLCHAIN_KIND_COUNT, NULL};
  bool passes = g_strcmp0(options->over, AXIS_PASSES) == 0;
  if (!hunt_start(&hunt, target, options, device, error) ||
      !choose_axis(&hunt, passes, &axis, error))
    return NULL;
  bool fetch = options->install && !passes && most_named(&hunt) != axis.kind;
  g_autoptr(GPtrArray) strip = (fetch ? fetch_sweep : sweep)(&hunt, axis.kind, axis.like, error);
  if (!strip)
    return NULL;
  g_autoptr(Bisection) bisection = g_new0(Bisection, 1);
  bisection->steps = g_ptr_array_new_with_free_func(step_free);
  const Attempt *clang = passes ? choose_clang(&hunt, strip) : NULL;
  if (clang && !passes_search(&hunt, clang, bisection, error))
    return NULL;
  for (guint i = 0; !clang && i < strip->len; i++)
    bisection_add(bisection, &hunt, strip->pdata[i]);
  bisection->axis = g_strdup(clang ? AXIS_PASSES : toolchain_kind_name(axis.kind));
  bisection->arch = g_strdup(hunt.rig.arch);
  bisection->reference = symptom_in_compiler(hunt.symptom) ? NULL : g_strdup(hunt.reference);
  bisection->symptom = hunt.symptom;
  bisection->flaky = hunt.flaky;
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

static bool save(Store *store, const Bug *bug, const Bisection *b, GError **error) {
  g_autoptr(GString) strip = g_string_new(NULL);
  for (guint i = 0; i < b->steps->len; i++) {
    const BisectStep *step = b->steps->pdata[i];
    g_string_append_printf(strip, step->limit < 0 ? "%s" : "%s:%d", step->toolchain, step->limit);
    g_string_append_printf(strip, " %s\n", bisect_result_name(step->result));
    const Toolchain tool = {.kind = plan_kind(b->axis), .name = step->toolchain};
    const char *meaning;
    if (g_str_equal(b->axis, bug->stage) && step->result != BISECT_SKIP &&
        !history_note(store, bug, &tool, b->arch, step->result == BISECT_BAD, &meaning, error))
      return false;
  }
  g_autofree char *now = record_now();
  BisectionRow row = {.bug = bug->id,
                      .axis = b->axis,
                      .arch = b->arch,
                      .strip = g_strchomp(strip->str),
                      .first_bad = b->pass ? b->pass : b->first_bad,
                      .fixed_in = b->fixed_in,
                      .at = now};
  return store_save(store, &bisections_table, &row, error);
}

bool bisection_save(Store *store, const Bug *bug, const Bisection *bisection, GError **error) {
  return bisection->counts[BISECT_SKIP] == bisection->steps->len ||
         (store_begin(store, error) && store_end(store, save(store, bug, bisection, error), error));
}
