// Gathers the facts for a report, from the database and from fresh trials.
#include "harness/report/report.h"
#include "harness/base/error.h"
#include "harness/bugs/title.h"
#include "harness/diagnose/blame.h"
#include "harness/test/generated_launch.h"
#include <inttypes.h>

#define SHOWN_VALUES 8

static bool load_rows(Report *i, Store *store, char letter, gint64 id, GError **error) {
  if (letter == 'B') {
    i->bug = store_load(store, &bugs_table, id, error);
    i->example = i->bug ? store_example(store, i->bug, error) : NULL;
  } else {
    i->example = store_load(store, &divergences_table, id, error);
    if (i->example && i->example->bug &&
        !(i->bug = store_load(store, &bugs_table, i->example->bug, error)))
      return false;
  }
  return i->example &&
         (i->campaign = store_load(store, &campaigns_table, i->example->campaign, error)) &&
         (i->campaign_builds =
              store_children(store, &builds_table, "campaign", i->campaign->id, -1, error));
}

Report *report_load(Store *store, const Toolchains *set, char letter, gint64 id, GError **error) {
  g_autoptr(Report) i = g_new0(Report, 1);
  i->id = g_strdup_printf("%c%" PRId64, letter, id);
  i->results = g_string_new(NULL);
  if (!load_rows(i, store, letter, id, error))
    return NULL;
  const Divergence *d = i->example;
  const Bug *bug = i->bug;
  bool whole_bug = bug && (letter == 'B' || bug->kernel == d->reduced);
  gint64 kernel = whole_bug ? bug->kernel : d->reduced ? d->reduced : d->kernel;
  i->reduced = kernel != d->kernel;
  i->status = status_find(whole_bug ? bug->kind : d->symptom);
  i->title = whole_bug ? g_strdup(bug->title) : NULL;
  i->detail = g_strdup(whole_bug ? bug->detail : d->detail);
  i->stage = g_strdup(whole_bug ? bug->stage : d->stage);
  i->arch = whole_bug ? bug->arch : i->campaign->arch;
  if (!(i->test = stored_test_load(store, kernel, error)) ||
      !(i->builds[SIDE_BAD] = build_read(set, whole_bug ? bug->bad_build : d->build, error)) ||
      (bug && bug->good_build && !(i->builds[SIDE_GOOD] = build_read(set, bug->good_build, error))))
    return NULL;
  return g_steal_pointer(&i);
}

void report_free(Report *i) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    g_clear_pointer(&i->builds[side], build_unref);
    compiled_free(i->compiled[side]);
  }
  g_clear_pointer(&i->bug, bugs_free);
  g_clear_pointer(&i->example, divergences_free);
  g_clear_pointer(&i->campaign, campaigns_free);
  g_clear_pointer(&i->campaign_builds, g_ptr_array_unref);
  test_free(i->test);
  g_string_free(i->results, TRUE);
  char *texts[] = {i->id, i->title, i->detail, i->stage, i->differences};
  for (size_t n = 0; n < G_N_ELEMENTS(texts); n++)
    g_free(texts[n]);
  g_free(i);
}

bool report_launches(const Report *i) {
  const Toolchain *assembler = i->builds[SIDE_BAD]->assembler.tool;
  return !status_in_compiler(i->status) || (assembler && assembler->kind == TOOLCHAIN_DRIVER);
}

static bool can_try(const Report *i, const Runner *runner, const Build *build) {
  return build && !build_missing_tool(build) &&
         (runner_can_run(runner, build) || !report_launches(i));
}

static bool fail_as_suspect(const Report *i, GError **error) {
  return wd_fail(error, WD_ERROR_UNTESTED,
                 "%s: no build agrees with the interpreter, so suspect warpdiff and not a "
                 "compiler; see `warpdiff show %s`",
                 i->id, i->id);
}

// Gives a divergence what a bug has already: its plainest builds, its stage and its title.
static bool blame(Report *i, const Runner *runner, GError **error) {
  const Build *bad = i->builds[SIDE_BAD];
  if (!can_try(i, runner, bad))
    return true;
  g_autoptr(Result) result = test_try(i->test, bad, runner, error);
  if (!result || !status_fails(result->status))
    return result != NULL;
  g_autoptr(Failure) found = failure_new(i->test, bad, g_steal_pointer(&result));
  if (!blame_refine(found, runner, error))
    return false;
  if (!found->tool)
    return fail_as_suspect(i, error);
  Build *before[] = {i->builds[SIDE_BAD], i->builds[SIDE_GOOD]};
  i->title = i->reduced ? title_of_failure(found) : NULL;
  i->status = found->result->status;
  record_set(&i->stage, found->stage);
  i->builds[SIDE_BAD] = found->bad;
  i->builds[SIDE_GOOD] = found->good;
  found->bad = before[SIDE_BAD];
  found->good = before[SIDE_GOOD];
  return true;
}

static void note_result(Report *i, const Build *build, const Result *result) {
  bool failed = status_fails(result->status);
  if (result->status != STATUS_OK && !failed && report_launches(i))
    return;
  g_string_append_printf(i->results, "%-7s %s%s%s\n", failed ? "fails" : "passes", build->name,
                         failed ? "    " : "", failed ? result->detail : "");
  if (build != i->builds[SIDE_BAD] || !failed)
    return;
  record_set(&i->detail, result->detail);
  i->fault = result->fault;
  if (result->status == STATUS_WRONG_VALUE) {
    g_autoptr(GBytes) actual = launch_actual(result);
    i->differences = launch_differences(i->test->generated, actual, SHOWN_VALUES);
  } else {
    i->differences = g_strdup(result->log);
  }
}

static void add_build(const Report *i, const Runner *runner, GPtrArray *builds,
                      const Build *build) {
  for (unsigned n = 0; build && n < builds->len; n++)
    if (g_str_equal(((const Build *)builds->pdata[n])->name, build->name))
      return;
  if (can_try(i, runner, build))
    g_ptr_array_add(builds, build_ref(build));
}

static bool try_builds(Report *i, const Runner *runner, GError **error) {
  g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  for (Side side = 0; side < SIDE_COUNT; side++)
    add_build(i, runner, builds, i->builds[side]);
  // Each compiler that hangs would cost the whole time limit.
  for (unsigned n = 0; i->status != STATUS_COMPILER_HANG && n < i->campaign_builds->len; n++) {
    const BuildRow *row = i->campaign_builds->pdata[n];
    g_autoptr(Build) build = build_parse_one(runner->toolchains, row->name, NULL);
    add_build(i, runner, builds, build);
  }
  const GPtrArray *unit = i->test->batch;
  g_autoptr(GPtrArray) results = batch_run(runner, (Generated **)unit->pdata, unit->len,
                                           (const Build **)builds->pdata, builds->len, error);
  for (unsigned n = 0; results && n < builds->len; n++)
    note_result(i, builds->pdata[n], results->pdata[n * unit->len + i->test->index]);
  return results != NULL;
}

bool report_examine(Report *i, const Runner *runner, GError **error) {
  if (g_str_equal(i->example->state, "suspect"))
    return fail_as_suspect(i, error);
  if ((!i->title && !blame(i, runner, error)) || !try_builds(i, runner, error))
    return false;
  if (!i->title)
    i->title = g_strdup_printf("%s: %s in a kernel of %u operations",
                               i->stage ? i->stage : i->builds[SIDE_BAD]->name,
                               status_name(i->status), kernel_ops(i->test->generated->kernel));
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Build *build = i->builds[side];
    if (!build || build_is_host(build) || build_missing_tool(build))
      continue;
    g_autofree char *source = generated_source(i->test, build_dialect(build));
    const CompileOptions options = {.arch = i->arch, .timeout = runner->compile_timeout};
    if (!(i->compiled[side] = compile_build(build, source, &options, error)))
      return false;
  }
  return true;
}
