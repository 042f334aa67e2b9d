// Tries the patterns at each instruction, gathers the matches, and has them run.
#include "harness/scan/scan.h"
#include "harness/base/parallel.h"
#include "harness/base/text.h"
#include "harness/test/kinds.h"
#include "harness/toolchain/user_build.h"
#include "ptx/place.h"

enum { CUTS_PER_MATCH = 3 };
// No bug has been tried in an earlier one, which is therefore taken to be like this.
#define OLDEST_RELEASE "12.0"

typedef struct {
  Scan *scan;
  const ScanRelease *release;
  const Runner *runner;
  GHashTable *starters; // By opcode: the ScanPatterns that can start there.
  GHashTable *matches;  // By what tells them apart. NULL for one that is left out.
  unsigned cuts_left;
  // Of the module that is being read:
  const ModuleOrigin *origin;
  bool unoptimised;
  PtxPlaces *places; // NULL until it is needed.
  char *unsearched;  // Why a part of it was not searched, or NULL.
} Scanner;

// A `version` of NULL stands for any.
static bool has_bug(const char *version, const ScanPattern *pattern) {
  if (!version)
    return true;
  if (toolchain_compare_versions(version, OLDEST_RELEASE) < 0)
    version = OLDEST_RELEASE;
  CatalogueStanding standing = catalogue_standing_of_version(pattern->entry, version);
  return standing == CATALOGUE_AFFECTED || standing == CATALOGUE_UNTRIED;
}

// Matching

static const GPtrArray *starters_for(Scanner *scanner, const PtxInstruction *instruction) {
  GPtrArray *starters = g_hash_table_lookup(scanner->starters, instruction->opcode);
  if (starters)
    return starters;
  starters = g_ptr_array_new();
  const GArray *patterns = scan_patterns();
  for (guint i = 0; i < patterns->len; i++) {
    ScanPattern *pattern = &g_array_index(patterns, ScanPattern, i);
    if (ptx_pattern_may_start(pattern->pattern, instruction))
      g_ptr_array_add(starters, pattern);
  }
  g_hash_table_insert(scanner->starters, g_strdup(instruction->opcode), starters);
  return starters;
}

static bool was_built_with_bug(const Scanner *scanner, const ScanPattern *pattern) {
  const char *built_by = scanner->origin->built_by.release;
  return scanner->release->is_default && *built_by && has_bug(built_by, pattern);
}

// The match that this place belongs to, or NULL if the release does not have the bug.
static ScanMatch *find_match(Scanner *scanner, const ScanPattern *pattern, const PtxValues *values,
                             const PtxStatement *root, const PtxStatement *location) {
  if (!scanner->places)
    scanner->places = ptx_places_new(values->module);
  const char *source = NULL, *function = values->function->name;
  unsigned line = 0;
  if (location)
    source = ptx_places_source(scanner->places, location, &line);
  const ModuleOrigin *origin = scanner->origin;
  bool is_in_release = has_bug(scanner->release->version, pattern);
  const char *built_by = NULL;
  if (!is_in_release && was_built_with_bug(scanner, pattern))
    built_by = origin->built_by.release;
  g_autofree char *anywhere = g_strdup_printf("%s %s %s %s", pattern->entry->name, function,
                                              built_by ? built_by : "", origin->file);
  g_autofree char *key = g_strdup(anywhere);
  if (source)
    text_set(&key, "%s\n%s:%u", anywhere, source, line);
  ScanMatch *match = NULL;
  if (g_hash_table_lookup_extended(scanner->matches, key, NULL, (void **)&match))
    return match;
  // A binary may hold a function both with its lines and, in a cubin, without them.
  ScanMatch *unplaced = g_hash_table_lookup(scanner->matches, anywhere);
  if (unplaced && !unplaced->source) {
    match = unplaced;
  } else if (is_in_release || built_by) {
    match = g_new(ScanMatch, 1);
    *match = (ScanMatch){pattern, g_strdup(origin->file),
                         g_strdup(ptx_places_kernel(scanner->places, values->function)->name),
                         g_strdup(function),
                         .cuts = g_ptr_array_new_with_free_func((GDestroyNotify)ptx_cut_free)};
    match->built_by = g_strdup(built_by);
    g_ptr_array_add(scanner->scan->matches, match);
  } else {
    scanner->scan->left_out++;
  }
  if (match && source) {
    match->source = g_strdup(source);
    match->line = line;
  }
  if (match && !origin->embedded)
    match->ptx_line = root->line;
  g_hash_table_insert(scanner->matches, g_steal_pointer(&key), match);
  g_hash_table_insert(scanner->matches, g_steal_pointer(&anywhere), match);
  return match;
}

static void add_place(Scanner *scanner, ScanMatch *match, const PtxValues *values,
                      const GPtrArray *statements) {
  match->places++;
  if (match->built_by || match->places > CUTS_PER_MATCH || scanner->cuts_left == 0)
    return;
  scanner->cuts_left--;
  PtxCut *cut = ptx_cut(values, statements, device_info(scanner->runner->device)->arch);
  if (cut)
    g_ptr_array_add(match->cuts, cut);
}

static void note_unsearched(Scanner *scanner, const ScanPattern *pattern,
                            const PtxFunction *function) {
  if (scanner->unsearched)
    return;
  if (has_bug(scanner->release->version, pattern) || was_built_with_bug(scanner, pattern))
    scanner->unsearched = g_strdup_printf("the search for %s in %s takes too many steps; test that "
                                          "code with warpdiff check",
                                          pattern->entry->name, function->name);
}

static void scan_function(Scanner *scanner, const PtxModule *module, const PtxFunction *function) {
  g_autoptr(PtxValues) values = ptx_values_new(module, function);
  const PtxStatement *location = NULL;
  for (guint i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_LOCATION)
      location = statement;
    if (statement->kind != PTX_INSTRUCTION)
      continue;
    const GPtrArray *starters = starters_for(scanner, &statement->instruction);
    for (guint j = 0; j < starters->len; j++) {
      const ScanPattern *pattern = starters->pdata[j];
      if (scanner->unoptimised && !pattern->entry->bug->even_unoptimised)
        continue;
      bool gave_up = false;
      g_autoptr(GPtrArray) statements =
          ptx_pattern_match(pattern->pattern, values, statement, &gave_up);
      if (gave_up)
        note_unsearched(scanner, pattern, function);
      if (!statements)
        continue;
      ScanMatch *match = find_match(scanner, pattern, values, statement, location);
      if (match)
        add_place(scanner, match, values, statements);
    }
  }
}

// ptxas never optimises such PTX, which -G gives.
static bool is_for_debugging(const PtxModule *module) {
  for (guint i = 0; i < module->statements->len; i++) {
    const PtxStatement *statement = module->statements->pdata[i];
    if (statement->kind == PTX_DIRECTIVE && g_str_has_prefix(statement->text, ".target"))
      return strstr(statement->text, "debug") != NULL;
  }
  return false;
}

static char *scan_module(const PtxModule *module, const ModuleOrigin *origin, void *data) {
  Scanner *scanner = data;
  scanner->origin = origin;
  scanner->unoptimised = origin->built_by.unoptimised || is_for_debugging(module);
  scanner->scan->functions += module->functions->len;
  for (guint i = 0; i < module->functions->len && !process_interrupted(); i++) {
    const PtxFunction *function = module->functions->pdata[i];
    scanner->scan->kernels += function->is_kernel;
    scan_function(scanner, module, function);
  }
  ptx_places_free(g_steal_pointer(&scanner->places));
  return g_steal_pointer(&scanner->unsearched);
}

// Running

typedef struct {
  const PtxCut *cut;
  const ScanPattern *pattern;
  Trial trial;
} Job;

typedef struct {
  GPtrArray *jobs;
  const BuildStep *assembler, *unoptimised;
  const Runner *runner;
} Jobs;

static bool run_job(void *context, guint index, GError **error) {
  const Jobs *all = context;
  Job *job = all->jobs->pdata[index];
  const GArray *suspects = ptx_pattern_inputs(job->pattern->pattern);
  if (!trial_run(job->cut, suspects, all->assembler, all->runner, &job->trial, error))
    return false;
  if (job->trial.outcome != TRIAL_WRONG || job->pattern->entry->bug->even_unoptimised)
    return true;
  // -O0 avoids this bug, so what is wrong there too has another cause.
  Trial control;
  bool ok = trial_run(job->cut, suspects, all->unoptimised, all->runner, &control, error);
  g_free(control.inputs);
  if (control.outcome != TRIAL_RIGHT)
    job->trial.outcome = TRIAL_UNCLEAR;
  return ok;
}

static char *job_key(const ScanMatch *match, const PtxCut *cut) {
  return g_strconcat(match->pattern->entry->name, "\n", cut->text, NULL);
}

static void free_job(void *job) {
  g_free(((Job *)job)->trial.inputs);
  g_free(job);
}

static void settle(ScanMatch *match, GHashTable *by_key) {
  for (guint i = 0; i < match->cuts->len && !match->evidence; i++) {
    const PtxCut *cut = match->cuts->pdata[i];
    g_autofree char *key = job_key(match, cut);
    const Job *job = g_hash_table_lookup(by_key, key);
    match->outcome = MAX(match->outcome, job->trial.outcome);
    if (job->trial.outcome == TRIAL_WRONG)
      match->evidence = trial_describe(&job->trial, cut);
  }
}

// One pattern's cuts with the same text, as from the instances of a template, are run once.
static bool run_matches(Scan *scan, const Toolchain *assembler, const Runner *runner,
                        GError **error) {
  g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(free_job);
  g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < scan->matches->len; i++) {
    const ScanMatch *match = scan->matches->pdata[i];
    for (guint j = 0; j < match->cuts->len; j++) {
      const PtxCut *cut = match->cuts->pdata[j];
      g_autofree char *key = job_key(match, cut);
      if (g_hash_table_contains(by_key, key))
        continue;
      Job *job = g_new(Job, 1);
      *job = (Job){cut, .pattern = match->pattern};
      g_ptr_array_add(jobs, job);
      g_hash_table_insert(by_key, g_steal_pointer(&key), job);
    }
  }
  g_autoptr(Build) build = build_usual(assembler, true, assembler, true);
  g_autoptr(Build) unoptimised = build_usual(assembler, true, assembler, false);
  Jobs all = {jobs, &build->assembler, &unoptimised->assembler, runner};
  if (!parallel_run(jobs->len, run_job, &all, error))
    return false;
  for (guint i = 0; i < scan->matches->len; i++)
    settle(scan->matches->pdata[i], by_key);
  return true;
}

// The whole scan

static Build *source_build(const ScanRelease *release, char *const *flags, const Runner *runner) {
  if (!release->front)
    return NULL;
  // It never runs. With an assembler after it, a front end stops at PTX.
  const Toolchain *assembler = toolchains_for(runner->toolchains, JOB_ASSEMBLE);
  g_autoptr(Test) paths = test_new(TEST_PROGRAM, "");
  test_take_flags(paths, flags, NULL);
  g_autoptr(Build) usual = build_usual(release->front, true, assembler, true);
  g_autoptr(Build) flagged = build_with_user_flags(usual, paths->flags, false, 0);
  return build_with_lines(flagged);
}

static void free_match(void *data) {
  ScanMatch *match = data;
  g_free(match->file);
  g_free(match->kernel);
  g_free(match->function);
  g_free(match->source);
  g_free(match->built_by);
  g_ptr_array_unref(match->cuts);
  g_free(match->evidence);
  g_free(match);
}

Scan *scan_run(char *const *paths, char *const *flags, const ScanRelease *release,
               const Runner *runner, GError **error) {
  g_autoptr(Scan) scan = g_new0(Scan, 1);
  scan->matches = g_ptr_array_new_with_free_func(free_match);
  for (guint i = 0; i < scan_patterns()->len; i++)
    scan->bugs += has_bug(release->version, &g_array_index(scan_patterns(), ScanPattern, i));
  g_autoptr(GHashTable) starters =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GHashTable) matches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Scanner scanner = {scan, release, runner, starters, .matches = matches};
  bool runs = runner_has_gpu(runner) && release->assembler;
  if (runs)
    scanner.cuts_left = SCAN_MOST_CUTS;
  g_autoptr(Build) build = source_build(release, flags, runner);
  const FilesReader reader = {runner, build, scan_module, &scanner};
  scan->gaps = files_read(paths, &reader, error);
  if (!scan->gaps)
    return NULL;
  if (runs && !run_matches(scan, release->assembler, runner, error))
    return NULL;
  return g_steal_pointer(&scan);
}

void scan_free(Scan *scan) {
  if (!scan)
    return;
  g_ptr_array_unref(scan->matches);
  if (scan->gaps)
    g_ptr_array_unref(scan->gaps);
  g_free(scan);
}
