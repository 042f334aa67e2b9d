// Replays stored bugs, and works out from earlier results whether one is fixed or back.
#include "harness/bugs/history.h"
#include "harness/base/error.h"
#include "harness/bugs/naming.h"
#include "harness/toolchain/derive.h"

static int compare_names(const char *a, const char *b) {
  return toolchain_compare_versions(a + strcspn(a, "@"), b + strcspn(b, "@"));
}

// The latest result for this version, or else for the nearest older one. A build with a label, such
// as a patched one, says nothing about the others.
static const Replay *nearest(const GPtrArray *replays, const Toolchain *tool, const char *arch) {
  const Replay *found = NULL;
  for (unsigned i = 0; i < replays->len; i++) {
    const Replay *replay = replays->pdata[i];
    const char *label = toolchain_name_label(replay->toolchain);
    if (label && g_strcmp0(label, toolchain_name_label(tool->name)) != 0)
      continue;
    if (g_str_equal(replay->arch, arch) && compare_names(replay->toolchain, tool->name) <= 0 &&
        (!found || compare_names(replay->toolchain, found->toolchain) >= 0))
      found = replay;
  }
  return found;
}

// The catalogue stands in for a replay in this version, where there has been none.
static bool was_fixed(const Bug *bug, const Replay *before, const Toolchain *tool) {
  if (before && g_str_equal(before->result, "fixed"))
    return true;
  Naming naming = naming_stored(bug);
  const Toolchain *known = tool;
  if (!tool->path) // A step of a bisection has only its name.
    known = stored_toolchain_named(tool->name);
  if (!naming_is_known(naming) || !known ||
      catalogue_standing(naming.entry, known) != CATALOGUE_FIXED)
    return false;
  return !before || !g_str_equal(before->toolchain, tool->name);
}

bool history_note(Store *store, const Bug *bug, const Toolchain *tool, const char *arch, bool shows,
                  const char **result, GError **error) {
  g_autoptr(GPtrArray) replays = store_children(store, &replays_table, "bug", bug->id, -1, error);
  if (!replays)
    return false;
  const Replay *before = nearest(replays, tool, arch);
  bool was_there = (before && !g_str_equal(before->result, "absent")) ||
                   (g_str_equal(arch, bug->arch) && compare_names(tool->name, bug->toolchain) >= 0);
  if (!shows)
    *result = was_there ? "fixed" : "absent";
  else if (was_fixed(bug, before, tool))
    *result = "regressed";
  else
    *result = "fails";
  if (before && g_str_equal(before->toolchain, tool->name) && g_str_equal(before->result, *result))
    return true;
  g_autofree char *now = record_now();
  Replay replay = {0, bug->id, tool->name, (char *)arch, (char *)*result, now};
  return store_save(store, &replays_table, &replay, error);
}

// The stored build, with the default of its kind for each toolchain that is not installed.
static Build *installed_build(const Toolchains *set, const Test *test, const Build *stored,
                              GError **error) {
  if (!test->ptx)
    return build_parse_installed(set, stored->name, error);
  const Toolchain *tool = stored->assembler.tool;
  if (tool->path)
    return build_ref(stored);
  g_autoptr(GPtrArray) usual = toolchains_select(set, toolchain_kind_name(tool->kind), error);
  if (!usual)
    return NULL;
  return build_new(usual->pdata[0], NULL, usual->pdata[0],
                   (const char *const *)stored->assembler.flags);
}

Build *history_bad_build(Store *store, const Toolchains *set, const Bug *bug, GError **error) {
  g_autoptr(Failure) failure = stored_failure_of_bug(store, set, bug, error);
  if (!failure)
    return NULL;
  return installed_build(set, failure->test, failure->bad, error);
}

// A saved case is compared with what its good build gives, which must meet its `expect`.
static Result *run_good_build(const Failure *failure, const Runner *runner, GError **error) {
  g_autoptr(Build) good = installed_build(runner->toolchains, failure->test, failure->good, error);
  if (!good)
    return NULL;
  g_autoptr(Result) result = test_try(failure->test, good, runner, error);
  if (!result || result->status == STATUS_OK)
    return g_steal_pointer(&result);
  wd_fail(error, WD_ERROR_UNTESTED, "its passing build gives no right result here: %s",
          result->detail);
  return NULL;
}

static bool grade_saved_case(Failure *failure, const Build *build, const Runner *usual,
                             Grade *grade, char **note, GError **error) {
  Runner runner = *usual;
  runner_allow_users_code(&runner, 0);
  g_autoptr(GError) cause = NULL;
  g_autoptr(Result) reference = NULL;
  if (failure->good && runner_can_run(&runner, build))
    reference = run_good_build(failure, &runner, &cause);
  failure->own_test->reference = reference;
  bool graded = !cause && failure_grade(failure, build, &runner, grade, note, &cause);
  failure->own_test->reference = NULL;
  if (graded)
    return true;
  if (cause->code != WD_ERROR_UNTESTED && cause->code != WD_ERROR_MISFIT) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  *grade = GRADE_SKIP;
  if (note)
    *note = g_strdup(cause->message);
  return true;
}

static bool grade_failure(Failure *failure, const Build *build, const Runner *runner, Grade *grade,
                          char **note, GError **error) {
  if (failure->test->generated)
    return failure_grade(failure, build, runner, grade, note, error);
  return grade_saved_case(failure, build, runner, grade, note, error);
}

bool history_try(Store *store, const Runner *runner, const Bug *bug, const Build *build,
                 Grade *grade, char **note, GError **error) {
  g_autoptr(Failure) failure = stored_failure_of_bug(store, runner->toolchains, bug, error);
  return failure && grade_failure(failure, build, runner, grade, note, error);
}

bool history_replay(Store *store, const Runner *runner, const Bug *bug, const Toolchain *tool,
                    const char **result, char **note, GError **error) {
  *result = "skip";
  const Toolchains *set = runner->toolchains;
  g_autoptr(Failure) failure = stored_failure_of_bug(store, set, bug, error);
  if (!failure)
    return false;
  g_autoptr(GError) missing = NULL;
  g_autoptr(Build) stored = installed_build(set, failure->test, failure->bad, &missing);
  if (missing) {
    *note = g_strdup(missing->message);
    return true;
  }
  g_autoptr(Build) build = NULL;
  if (failure->test->ptx)
    build = build_new(tool, NULL, tool, (const char *const *)stored->assembler.flags);
  else
    build = build_with_tool(set, stored, tool);
  Grade grade;
  if (!grade_failure(failure, build, runner, &grade, note, error))
    return false;
  if (grade == GRADE_SKIP)
    return true;
  return history_note(store, bug, tool, runner->arch, grade == GRADE_BAD, result, error);
}

static bool save(Store *store, const Bug *bug, const Bisection *b, GError **error) {
  g_autoptr(GString) strip = g_string_new(NULL);
  for (guint i = 0; i < b->steps->len; i++) {
    const Step *step = b->steps->pdata[i];
    g_string_append_printf(strip, step->limit < 0 ? "%s" : "%s:%d", step->toolchain, step->limit);
    g_string_append_printf(strip, " %s\n", grade_name(step->grade));
    const Toolchain tool = {.kind = toolchain_kind_named(b->axis), .name = step->toolchain};
    const char *meaning;
    if (g_str_equal(b->axis, bug->stage) && step->grade != GRADE_SKIP &&
        !history_note(store, bug, &tool, b->arch, step->grade == GRADE_BAD, &meaning, error))
      return false;
  }
  g_autofree char *now = record_now();
  BisectionRow row = {.bug = bug->id,
                      .axis = (char *)b->axis,
                      .arch = (char *)b->arch,
                      .strip = g_strchomp(strip->str),
                      .first_bad = b->pass ? b->pass : b->first_bad,
                      .fixed_in = b->fixed_in,
                      .at = now};
  return store_save(store, &bisections_table, &row, error);
}

bool history_save_bisection(Store *store, const Bug *bug, const Bisection *bisection,
                            GError **error) {
  return bisection->counts[GRADE_SKIP] == bisection->steps->len ||
         (store_begin(store, error) && store_end(store, save(store, bug, bisection, error), error));
}
