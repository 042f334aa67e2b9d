// Gathers the facts for a report, from the database and from fresh trials.
#include "harness/report/incident.h"
#include "harness/base/error.h"
#include "harness/bugs/title.h"
#include "harness/triage/launch.h"
#include <inttypes.h>

#define SHOWN_VALUES 8

static void free_stand_in(void *data) {
  Toolchain *tool = data;
  g_free(tool->name);
  g_free(tool);
}

// NULL if the name is of no kind.
static const Toolchain *find_tool(Incident *incident, const Toolchains *set, const char *name) {
  g_autoptr(GPtrArray) installed = toolchains_select(set, name, NULL);
  if (installed)
    return installed->pdata[installed->len - 1];
  Toolchain tool = {0};
  if (!strchr(name, '@') || !toolchain_spec_kind(name, &tool.kind, NULL))
    return NULL;
  tool.name = g_strdup(name);
  tool.version = strchr(tool.name, '@') + 1;
  char *minor;
  long major = strtol(tool.version, &minor, 10);
  tool.cuda = (int)(major * 100 + (*minor ? strtol(minor + 1, NULL, 10) : 0));
  g_ptr_array_add(incident->stand_ins, g_memdup2(&tool, sizeof tool));
  return incident->stand_ins->pdata[incident->stand_ins->len - 1];
}

// A report can be written where the compilers are missing, so this never asks for them.
static Build *read_build(Incident *incident, const Toolchains *set, const char *name,
                         GError **error) {
  g_auto(GStrv) sides = g_strsplit(name, " | ", 2);
  g_auto(GStrv) first = NULL, second = NULL;
  const Toolchain *front = NULL, *last = NULL;
  if (sides[0] && g_shell_parse_argv(sides[0], NULL, &first, NULL))
    front = find_tool(incident, set, first[0]);
  if (front && sides[1] && g_shell_parse_argv(sides[1], NULL, &second, NULL))
    last = find_tool(incident, set, second[0]);
  if (front && (last || !sides[1]))
    return build_new(front, (const char *const *)first + 1, last,
                     last ? (const char *const *)second + 1 : NULL);
  wd_fail(error, WD_ERROR_INPUT, "%s: its build \"%s\" is damaged, or from a newer warpdiff",
          incident->id, name);
  return NULL;
}

static bool load_rows(Incident *i, Store *store, char letter, gint64 id, GError **error) {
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

Incident *incident_load(Store *store, const Toolchains *set, char letter, gint64 id,
                        GError **error) {
  g_autoptr(Incident) i = g_new0(Incident, 1);
  i->id = g_strdup_printf("%c%" PRId64, letter, id);
  i->stand_ins = g_ptr_array_new_with_free_func(free_stand_in);
  i->results = g_string_new(NULL);
  if (!load_rows(i, store, letter, id, error))
    return NULL;
  const Divergence *d = i->example;
  const Bug *bug = i->bug;
  bool whole_bug = bug && (letter == 'B' || bug->kernel == d->reduced);
  gint64 kernel = whole_bug ? bug->kernel : d->reduced ? d->reduced : d->kernel;
  i->reduced = kernel != d->kernel;
  i->symptom = symptom_find(whole_bug ? bug->kind : d->symptom);
  i->title = whole_bug ? g_strdup(bug->title) : NULL;
  i->detail = g_strdup(whole_bug ? bug->detail : d->detail);
  i->stage = g_strdup(whole_bug ? bug->stage : d->stage);
  i->arch = whole_bug ? bug->arch : i->campaign->arch;
  if (!(i->exhibit = exhibit_load(store, kernel, error)) ||
      !(i->builds[SIDE_BAD] = read_build(i, set, whole_bug ? bug->bad_build : d->build, error)) ||
      (bug && bug->good_build &&
       !(i->builds[SIDE_GOOD] = read_build(i, set, bug->good_build, error))))
    return NULL;
  return g_steal_pointer(&i);
}

void incident_free(Incident *i) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    g_clear_pointer(&i->builds[side], build_unref);
    compiled_free(i->compiled[side]);
  }
  g_clear_pointer(&i->bug, bugs_free);
  g_clear_pointer(&i->example, divergences_free);
  g_clear_pointer(&i->campaign, campaigns_free);
  g_clear_pointer(&i->campaign_builds, g_ptr_array_unref);
  exhibit_free(i->exhibit);
  g_ptr_array_unref(i->stand_ins);
  g_string_free(i->results, TRUE);
  char *texts[] = {i->id, i->title, i->detail, i->stage, i->differences};
  for (size_t n = 0; n < G_N_ELEMENTS(texts); n++)
    g_free(texts[n]);
  g_free(i);
}

const Toolchain *incident_missing_tool(const Build *build) {
  const Toolchain *front = build->front.tool, *assembler = build->assembler.tool;
  return !front->path ? front : assembler && !assembler->path ? assembler : NULL;
}

bool incident_launches(const Incident *i) {
  const Toolchain *assembler = i->builds[SIDE_BAD]->assembler.tool;
  return !symptom_in_compiler(i->symptom) || (assembler && assembler->kind == TOOLCHAIN_DRIVER);
}

static bool can_try(const Incident *i, const Lab *lab, const Build *build) {
  return build && !incident_missing_tool(build) &&
         (trial_can_run(lab, build) || !incident_launches(i));
}

static bool fail_as_suspect(const Incident *i, GError **error) {
  return wd_fail(error, WD_ERROR_UNTESTED,
                 "%s: no build agrees with the interpreter, so suspect warpdiff and not a "
                 "compiler; see `warpdiff show %s`",
                 i->id, i->id);
}

// Gives a divergence what a bug has already: its plainest builds, its stage and its title.
static bool blame(Incident *i, const Lab *lab, GError **error) {
  const Build *bad = i->builds[SIDE_BAD];
  if (!can_try(i, lab, bad))
    return true;
  g_autoptr(Outcome) outcome = exhibit_try(lab, i->exhibit, bad, error);
  if (!outcome || !symptom_fails(outcome->symptom))
    return outcome != NULL;
  g_autoptr(Blame) found = blame_refine(lab, i->exhibit, bad, outcome, error);
  if (!found)
    return false;
  if (!found->tool)
    return fail_as_suspect(i, error);
  Build *before[] = {i->builds[SIDE_BAD], i->builds[SIDE_GOOD]};
  i->title = i->reduced ? title_of_failure(i->exhibit, found, outcome) : NULL;
  i->symptom = outcome->symptom;
  record_set(&i->stage, blame_stage(found));
  i->builds[SIDE_BAD] = found->bad;
  i->builds[SIDE_GOOD] = found->good;
  found->bad = before[SIDE_BAD];
  found->good = before[SIDE_GOOD];
  return true;
}

static void note_result(Incident *i, const Build *build, const Outcome *outcome) {
  bool failed = symptom_fails(outcome->symptom);
  if (outcome->symptom == SYMPTOM_UNCHECKED && incident_launches(i))
    return;
  g_string_append_printf(i->results, "%-7s %s%s%s\n", failed ? "fails" : "passes", build->name,
                         failed ? "    " : "", failed ? outcome->detail : "");
  if (build != i->builds[SIDE_BAD] || !failed)
    return;
  record_set(&i->detail, outcome->detail);
  if (outcome->symptom == SYMPTOM_WRONG_VALUE)
    i->differences = launch_differences(i->exhibit->specimen, outcome->actual, SHOWN_VALUES);
  else
    i->differences = g_strdup(outcome->log);
}

static void add_build(const Incident *i, const Lab *lab, GPtrArray *builds, const Build *build) {
  for (unsigned n = 0; build && n < builds->len; n++)
    if (g_str_equal(((const Build *)builds->pdata[n])->name, build->name))
      return;
  if (can_try(i, lab, build))
    g_ptr_array_add(builds, build_ref(build));
}

static bool try_builds(Incident *i, const Lab *lab, GError **error) {
  g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  for (Side side = 0; side < SIDE_COUNT; side++)
    add_build(i, lab, builds, i->builds[side]);
  // Each compiler that hangs would cost the whole time limit.
  for (unsigned n = 0; i->symptom != SYMPTOM_COMPILER_HANG && n < i->campaign_builds->len; n++) {
    const BuildRow *row = i->campaign_builds->pdata[n];
    g_autoptr(Build) build = exhibit_build(lab->toolchains, row->name, NULL);
    add_build(i, lab, builds, build);
  }
  const GPtrArray *unit = i->exhibit->unit;
  g_autoptr(GPtrArray) outcomes = trial_run(lab, (Specimen **)unit->pdata, unit->len,
                                            (const Build **)builds->pdata, builds->len, error);
  for (unsigned n = 0; outcomes && n < builds->len; n++)
    note_result(i, builds->pdata[n], outcomes->pdata[n * unit->len + i->exhibit->index]);
  return outcomes != NULL;
}

bool incident_examine(Incident *i, const Lab *lab, GError **error) {
  if (g_str_equal(i->example->state, "suspect"))
    return fail_as_suspect(i, error);
  if ((!i->title && !blame(i, lab, error)) || !try_builds(i, lab, error))
    return false;
  if (!i->title)
    i->title = g_strdup_printf("%s: %s in a kernel of %u operations",
                               i->stage ? i->stage : i->builds[SIDE_BAD]->name,
                               symptom_name(i->symptom), kernel_ops(i->exhibit->specimen->kernel));
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Build *build = i->builds[side];
    if (!build || build_is_host(build) || incident_missing_tool(build))
      continue;
    g_autofree char *source = exhibit_source(i->exhibit, trial_dialect(build));
    const CompileOptions options = {.arch = i->arch, .timeout = lab->compile_timeout};
    if (!(i->compiled[side] = compile_build(build, source, &options, error)))
      return false;
  }
  return true;
}
