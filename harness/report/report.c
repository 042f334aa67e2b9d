// Gathers the facts for a report, from its origin and from fresh runs.
#include "harness/report/report.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bugs/title.h"
#include "harness/diagnose/blame.h"
#include "harness/test/arch.h"
#include "harness/test/generated_launch.h"

#define SHOWN_VALUES 8

static Report *report_new(void) {
  Report *report = g_new0(Report, 1);
  report->results = g_string_new(NULL);
  return report;
}

static bool load_rows(Report *report, Store *store, char letter, gint64 id, GError **error) {
  if (letter == 'B') {
    report->bug = store_load(store, &bugs_table, id, error);
    if (report->bug)
      report->example = store_example(store, report->bug, error);
  } else {
    report->example = store_load(store, &divergences_table, id, error);
  }
  const Divergence *example = report->example;
  if (!example)
    return false;
  if (example->bug && !report->bug)
    report->bug = store_load(store, &bugs_table, example->bug, error);
  if (example->bug && !report->bug)
    return false;
  report->campaign = store_load(store, &campaigns_table, example->campaign, error);
  if (!report->campaign)
    return false;
  report->campaign_builds =
      store_children(store, &builds_table, "campaign", example->campaign, -1, error);
  return report->campaign_builds != NULL;
}

// With its reduced kernel if it has one, and the good build of its bug.
static bool load_divergence(Report *report, Store *store, const Toolchains *set, GError **error) {
  Divergence smallest = *report->example;
  report->reduced = smallest.reduced && smallest.reduced != smallest.kernel;
  if (report->reduced)
    smallest.kernel = smallest.reduced;
  report->failure = stored_failure_of_divergence(store, set, &smallest, error);
  if (!report->failure)
    return false;
  if (!report->bug || !report->bug->good_build)
    return true;
  report->failure->good = build_read(set, report->bug->good_build, error);
  return report->failure->good != NULL;
}

Report *report_load(Store *store, const Toolchains *set, char letter, gint64 id, GError **error) {
  g_autoptr(Report) report = report_new();
  if (!load_rows(report, store, letter, id, error))
    return NULL;
  const Bug *bug = report->bug;
  if (bug && !naming_of_bug(store, bug, &report->naming, error))
    return NULL;
  if (letter == 'B' || (bug && bug->kernel == report->example->reduced)) {
    report->failure = stored_failure_of_bug(store, set, bug, error);
    if (!report->failure)
      return NULL;
    report->title = g_strdup(bug->title);
    report->reduced = bug->kernel != report->example->kernel;
  } else if (!load_divergence(report, store, set, error)) {
    return NULL;
  }
  text_set(&report->failure->own_test->name, "%c%" G_GINT64_FORMAT, letter, id);
  return g_steal_pointer(&report);
}

Report *report_of_check(const CheckResult *checked, const char *reduced) {
  const Failure *found = checked->failure;
  Report *report = report_new();
  report->checked = checked;
  report->reduced = reduced != NULL;
  report->failure =
      failure_of_test(test_with_source(found->test, reduced ? reduced : found->test->source));
  report->failure->result = result_copy_status(found->result);
  report->failure->stage = found->stage;
  failure_set_builds(report->failure, found->bad, found->good);
  return report;
}

void report_free(Report *report) {
  for (Side side = 0; side < SIDE_COUNT; side++)
    artifact_free(report->artifacts[side]);
  standalone_free(report->standalone);
  result_free(report->reference);
  failure_free(report->failure);
  g_clear_pointer(&report->bug, bugs_free);
  g_clear_pointer(&report->example, divergences_free);
  g_clear_pointer(&report->campaign, campaigns_free);
  g_clear_pointer(&report->campaign_builds, g_ptr_array_unref);
  g_string_free(report->results, TRUE);
  g_free(report->title);
  g_free(report->differences);
  g_free(report);
}

const Build *report_build(const Report *report, Side side) {
  return side == SIDE_BAD ? report->failure->bad : report->failure->good;
}

const Compiled *report_compiled(const Report *report, Side side) {
  const Artifact *artifact = report->artifacts[side];
  if (!artifact || !artifact->compiled->command)
    return NULL;
  return artifact->compiled;
}

bool report_launches(const Report *report) { return failure_takes_launch(report->failure); }

// Examining

static bool can_try(const Report *report, const Runner *runner, const Build *build) {
  if (!build || build_missing_tool(build))
    return false;
  return runner_can_run(runner, build) || !report_launches(report);
}

// Gives a divergence what a bug has already: its plainest builds, its stage and its title.
static bool blame(Report *report, const Runner *runner, GError **error) {
  const Test *test = report->failure->test;
  const Build *bad = report->failure->bad;
  if (!can_try(report, runner, bad))
    return true;
  g_autoptr(Result) result = test_try(test, bad, runner, error);
  if (!result || !status_fails(result->status))
    return result != NULL;
  g_autoptr(Failure) found = failure_new(test, bad, g_steal_pointer(&result));
  if (!blame_refine(found, runner, error))
    return false;
  if (!found->tool)
    return stored_fail_as_suspect(test->name, error);
  if (report->reduced)
    report->title = title_of_failure(found);
  found->own_test = g_steal_pointer(&report->failure->own_test);
  failure_free(report->failure);
  report->failure = g_steal_pointer(&found);
  return true;
}

static void note_result(Report *report, const char *build, const Result *result) {
  if (status_fails(result->status))
    g_string_append_printf(report->results, "fails   %s    %s\n", build, result->detail);
  else if (result->status == STATUS_OK || !report_launches(report))
    g_string_append_printf(report->results, "passes  %s\n", build);
}

static bool compile_side(Report *report, Side side, const Runner *runner, GError **error) {
  const Build *build = report_build(report, side);
  if (!build || build_missing_tool(build))
    return true;
  report->artifacts[side] = test_compile(report->failure->test, build, runner, error);
  return report->artifacts[side] != NULL;
}

static bool find_reference(Report *report, const Runner *runner, GError **error) {
  Failure *failure = report->failure;
  if (failure->test->generated || status_in_compiler(failure->result->status))
    return true;
  const Artifact *good = report->artifacts[SIDE_GOOD];
  if (!good)
    return wd_fail(error, WD_ERROR_UNTESTED,
                   "%s: its right result comes from `%s`, which is not here; run `warpdiff doctor`",
                   failure->test->name, failure->good ? failure->good->name : "a passing build");
  report->reference = test_run(failure->test, good, runner, NULL, error);
  if (!report->reference)
    return false;
  if (report->reference->status != STATUS_OK)
    return wd_fail(error, WD_ERROR_UNTESTED, "%s: `%s` does not give its right result here: %s",
                   failure->test->name, good->name, report->reference->detail);
  failure->own_test->reference = report->reference;
  if (report->reference->outputs)
    standalone_expect(report->standalone, report->reference->outputs);
  report->needs_both_runs = !failure->test->c;
  return true;
}

// Finds out where a case's results differ, so that the repro looks there.
static void locate_difference(Report *report, const Result *seen) {
  const Case *c = report->failure->test->c;
  const Result *right = report->reference;
  if (case_compare(c, seen->outputs, right->outputs) == CASE_DIFFERENT)
    return;
  report->in_twin = seen->twin && case_compare(c, seen->twin, right->twin) == CASE_DIFFERENT;
  report->needs_both_runs = !report->in_twin;
  if (report->in_twin)
    standalone_expect(report->standalone, right->twin);
}

// Takes the failure as it shows today.
static void adopt_result(Report *report, const Result *seen) {
  Failure *failure = report->failure;
  text_set(&failure->result->detail, "%s", seen->detail);
  failure->result->fault = seen->fault;
  if (seen->status != STATUS_WRONG_VALUE) {
    report->differences = g_strdup(seen->log);
  } else if (failure->test->generated) {
    g_autoptr(GBytes) actual = launch_actual(seen);
    report->differences = launch_differences(failure->test->generated, actual, SHOWN_VALUES);
  } else if (failure->test->c && report->reference) {
    locate_difference(report, seen);
  }
}

static bool run_side(Report *report, Side side, const Runner *runner, GError **error) {
  const Test *test = report->failure->test;
  const Artifact *artifact = report->artifacts[side];
  if (!can_try(report, runner, report_build(report, side)))
    return true;
  g_autoptr(Result) seen = test_run(test, artifact, runner, NULL, error);
  if (!seen)
    return false;
  test_judge(test, seen);
  note_result(report, artifact->name, seen);
  if (side == SIDE_BAD && status_fails(seen->status))
    adopt_result(report, seen);
  return true;
}

static bool is_own_build(const Report *report, const Build *build) {
  const Failure *failure = report->failure;
  if (g_str_equal(build->name, failure->bad->name))
    return true;
  return failure->good && g_str_equal(build->name, failure->good->name);
}

static bool try_campaign_builds(Report *report, const Runner *runner, GError **error) {
  // Each compiler that hangs would cost the whole time limit.
  if (!report->campaign || report->failure->result->status == STATUS_COMPILER_HANG)
    return true;
  for (unsigned i = 0; i < report->campaign_builds->len; i++) {
    const BuildRow *row = report->campaign_builds->pdata[i];
    g_autoptr(Build) build = build_parse_one(runner->toolchains, row->name, NULL);
    if (!can_try(report, runner, build) || is_own_build(report, build))
      continue;
    g_autoptr(Result) result = test_try(report->failure->test, build, runner, error);
    if (!result)
      return false;
    note_result(report, build->name, result);
  }
  return true;
}

// The interpreter needs no assembler, so a build can do without one that is not installed.
static Build *without_missing_assembler(const Build *build) {
  if (!build)
    return NULL;
  g_autoptr(Build) alone =
      build_new(build->front.tool, (const char *const *)build->front.flags, NULL, NULL);
  if (build_missing_tool(build) && build_ends_at_ptx(alone))
    return g_steal_pointer(&alone);
  return build_ref(build);
}

bool report_examine(Report *report, const Runner *runner, GError **error) {
  const Test *test = report->failure->test;
  if (test->generated && runner_interprets(runner)) {
    g_autoptr(Build) bad = without_missing_assembler(report->failure->bad);
    g_autoptr(Build) good = without_missing_assembler(report->failure->good);
    failure_set_builds(report->failure, bad, good);
  }
  if (test->generated && !report->title && !blame(report, runner, error))
    return false;
  Failure *failure = report->failure;
  failure->arch = arch_for_test(test, runner);
  if (!report->title)
    report->title = title_of_whole_test(failure);
  report->standalone = standalone_new(test, runner->toolchains, error);
  if (!report->standalone)
    return false;
  if (test->generated && failure_is_of_ptx(failure))
    report->standalone->ptx = generated_ptx(test, failure->arch);
  if (test->generated && build_links_units(failure->bad))
    generated_linked_sources(test, &report->standalone->calling, &report->standalone->called);
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (!compile_side(report, side, runner, error))
      return false;
  if (!find_reference(report, runner, error))
    return false;
  for (Side side = 0; side < SIDE_COUNT; side++)
    if (!run_side(report, side, runner, error))
      return false;
  return try_campaign_builds(report, runner, error);
}
