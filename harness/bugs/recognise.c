// Takes each known bug that has the failure's shape, and tries to tell the two apart.
//
// Say that ptxas 13.0 gets `max(max(-a, b), c)` wrong. That is a shape of min-of-negated,
// which 13.0 has. Another bug could have it too, so the failure must also behave as that one does:
// pass at -O0, pass in ptxas 13.4 and fail in 12.9 if those are installed, and be cured by the
// rewrite that cures the known bug's own kernel.
#include "harness/bugs/recognise.h"
#include "generators/lang/text.h"
#include "harness/bugs/group.h"
#include "harness/bugs/match.h"
#include "harness/diagnose/hang.h"
#include "harness/toolchain/derive.h"
#include "ptx/inspect.h"

#define MAX_EXAMPLES_RUN 6 // For one failure.
#define MAX_SCANNED_OPS 30 // A kernel that is left larger may hold a scan pattern by chance.

typedef struct {
  Runner runner;
  const Failure *failure;
  const Signature *signature; // As shapes_signature makes it.
  const Pattern *pattern;
  const char *culprit; // See match_culprit.
  GPtrArray *scanned;  // Of CatalogueEntry: those whose scan patterns match the failure's PTX.
  unsigned examples_run;
} Inquiry;

// A find of a known bug, in the build that failed on it but with the failure's compiler.
typedef struct {
  Test *test; // NULL if there is none that can be tried.
  Build *build;
  Grade grade;         // GRADE_SKIP until it has been tried.
  Grade with_cure;     // The failure's, once the example's pattern is broken in it. Or GRADE_SKIP.
  const char *culprit; // Of that pattern, once it has been tried.
} Example;

static void example_clear(Example *example) {
  g_clear_pointer(&example->test, test_free);
  g_clear_pointer(&example->build, build_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Example, example_clear)

// A kernel that faults or hangs can disturb the GPU, and a compiler's hang takes long.
static bool is_cheap_to_try(Status status) {
  return status_in_results(status) || status == STATUS_COMPILER_CRASH;
}

static Build *build_for_find(const Inquiry *inquiry, const Find *find) {
  const Failure *failure = inquiry->failure;
  const Toolchains *set = inquiry->runner.toolchains;
  g_autoptr(Build) own = NULL;
  if (g_str_equal(find->stage, failure->stage))
    own = build_parse_installed(set, find->build, NULL);
  if (!own)
    return build_ref(failure->bad);
  return build_with_tool(set, own, failure->tool);
}

static void example_load(const Inquiry *inquiry, const Find *find, Example *example) {
  *example = (Example){.grade = GRADE_SKIP, .with_cure = GRADE_SKIP};
  if (!find || !is_cheap_to_try(find->status) || inquiry->examples_run == MAX_EXAMPLES_RUN)
    return;
  const char *problem = NULL;
  Kernel *kernel = text_read(find->kernel, &problem);
  Generated *generated = kernel ? generated_new(kernel) : NULL;
  if (!generated)
    return;
  example->test = generated_test_new(generated);
  example->build = build_for_find(inquiry, find);
}

// Sets `with_cure` to GRADE_GOOD if breaking the example's pattern cures the failure, and to
// GRADE_BAD if it does not. It stays as it is if the failure does not have the pattern.
static bool try_known_cure(const Inquiry *inquiry, Example *example, GError **error) {
  const Failure *failure = inquiry->failure;
  g_autoptr(Pattern) known = NULL;
  if (!group_find_pattern(&inquiry->runner, example->test, example->build, &known, error))
    return false;
  if (known)
    example->culprit = pattern_culprit(known);
  const Generated *generated = failure->test->generated;
  if (!known || !pattern_occurs((const Pattern *[]){known}, 1, generated->kernel))
    return true;
  bool cured;
  if (!known_one_cures(known, &inquiry->runner, generated, failure->bad, &cured, error))
    return false;
  example->with_cure = cured ? GRADE_GOOD : GRADE_BAD;
  return true;
}

static bool example_try(Inquiry *inquiry, const Find *find, Example *example, GError **error) {
  if (!example->test)
    return true;
  inquiry->examples_run++;
  const Failure known = {example->test, .result = &(Result){find->status, .detail = find->detail},
                         .bad = example->build, .stage = inquiry->failure->stage};
  if (!failure_grade(&known, example->build, &inquiry->runner, &example->grade, NULL, error))
    return false;
  if (example->grade != GRADE_BAD || !is_cheap_to_try(inquiry->failure->result->status))
    return true;
  return try_known_cure(inquiry, example, error);
}

// The ways to tell them apart. Each may set *differs, and none clears it.

static bool compare_levels(const Inquiry *inquiry, const CatalogueEntry *entry, bool *differs,
                           GError **error) {
  const Failure *failure = inquiry->failure;
  if (entry->bug->stage != BUG_IN_PTXAS || entry->bug->even_unoptimised)
    return true;
  g_autoptr(Build) unoptimised = build_at_level(failure->bad, failure->tool, 0);
  Grade grade = GRADE_SKIP;
  if (unoptimised && !failure_grade(failure, unoptimised, &inquiry->runner, &grade, NULL, error))
    return false;
  *differs |= grade == GRADE_BAD;
  return true;
}

// What the failure cannot do in `tool` if it is the known bug, or GRADE_SKIP if nothing follows.
static Grade grade_that_differs(const CatalogueEntry *entry, const Toolchain *blamed,
                                const Toolchain *tool) {
  CatalogueStanding standing = catalogue_standing(entry, tool);
  if (tool == blamed || tool->label) // One with a label may have been patched.
    return GRADE_SKIP;
  if (standing == CATALOGUE_FIXED && catalogue_standing(entry, blamed) != CATALOGUE_FIXED)
    return GRADE_BAD;
  // A release that is newer than the catalogue may have fixed a bug that is open here.
  bool may_be_fixed =
      !entry->bug->last && toolchain_compare_versions(tool->version, blamed->version) > 0;
  if (standing == CATALOGUE_AFFECTED && !may_be_fixed)
    return GRADE_GOOD;
  return GRADE_SKIP;
}

// Whether the failure may be this bug, and still pass in another version that has the bug.
static bool may_pass_with_bug(const Inquiry *inquiry, const CatalogueEntry *entry) {
  // Where an assembler's crash is wrong code in other versions, it takes a GPU to see that.
  if (entry->bug->stage == BUG_IN_PTXAS)
    return entry->wrong_code && runner_interprets(&inquiry->runner);
  // A front end that wrote the bug's own wrong code has shown more than a pass can refute. Another
  // version may only simplify this kernel before it gets there.
  return g_ptr_array_find(inquiry->scanned, entry, NULL);
}

static bool compare_versions(const Inquiry *inquiry, const CatalogueEntry *entry, bool *differs,
                             GError **error) {
  const Failure *failure = inquiry->failure;
  const Toolchains *set = inquiry->runner.toolchains;
  g_autofree char *spec = g_strconcat(failure->stage, "@all", NULL);
  g_autoptr(GPtrArray) tools = toolchains_select(set, spec, NULL);
  bool pass_tells = !may_pass_with_bug(inquiry, entry);
  for (guint i = 0; tools && i < tools->len && !*differs; i++) {
    Grade telling = grade_that_differs(entry, failure->tool, tools->pdata[i]);
    if (telling == GRADE_SKIP || (telling == GRADE_GOOD && !pass_tells))
      continue;
    g_autoptr(Build) build = build_with_tool(set, failure->bad, tools->pdata[i]);
    Grade grade;
    if (!failure_grade(failure, build, &inquiry->runner, &grade, NULL, error))
      return false;
    *differs = grade == telling;
  }
  return true;
}

static bool compare_builds(const Inquiry *inquiry, const CatalogueEntry *entry, bool *differs,
                           GError **error) {
  if (*differs || !is_cheap_to_try(inquiry->failure->result->status))
    return true;
  if (!compare_levels(inquiry, entry, differs, error))
    return false;
  return compare_versions(inquiry, entry, differs, error);
}

static bool tell_apart(const Inquiry *inquiry, const ShapeMatch *match, const Example *example,
                       bool *differs, GError **error) {
  bool is_still_fixed = match->standing == CATALOGUE_FIXED && example->grade == GRADE_GOOD;
  *differs = is_still_fixed || example->with_cure == GRADE_BAD;
  return compare_builds(inquiry, match->shape->entry, differs, error);
}

// Choosing

static bool has_operation(const Kernel *kernel, const char *label) {
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  for (guint i = 0; i < nodes->len; i++) {
    const Op *op = ((const Node *)nodes->pdata[i])->op;
    if (op && g_strcmp0(pattern_label(op), label) == 0)
      return true;
  }
  return false;
}

// Sets *holds to whether one rewrite cures both kernels, or hiding the result of one intrinsic
// does. The example is run only if it may.
static bool share_cure(Inquiry *inquiry, const Shape *shape, Example *example, bool *holds,
                       GError **error) {
  if (!example->test)
    return true;
  const Generated *known = example->test->generated;
  bool has_our_pattern = inquiry->pattern && pattern_occurs(&inquiry->pattern, 1, known->kernel);
  bool has_our_culprit = inquiry->culprit && has_operation(known->kernel, inquiry->culprit);
  if (!has_our_pattern && !has_our_culprit &&
      !signature_contains(inquiry->signature, shape->signature))
    return true;
  if (!example_try(inquiry, shape->find, example, error))
    return false;
  *holds = example->with_cure == GRADE_GOOD;
  *holds |= has_our_culprit && example->culprit == inquiry->culprit;
  if (*holds || !has_our_pattern || example->grade != GRADE_BAD)
    return true;
  return known_one_cures(inquiry->pattern, &inquiry->runner, known, example->build, holds, error);
}

// Sets *holds to whether there is enough evidence for the match, unless a test tells them apart.
static bool weigh(Inquiry *inquiry, const ShapeMatch *match, Example *example, bool *holds,
                  GError **error) {
  example_load(inquiry, match->shape->find, example);
  SignatureLikeness enough = LIKENESS_BURIED;
  if (match->standing == CATALOGUE_FIXED)
    enough = LIKENESS_CONTAINS;
  *holds = match->likeness >= enough;
  if (*holds)
    return example_try(inquiry, match->shape->find, example, error);
  return share_cure(inquiry, match->shape, example, holds, error);
}

static bool name_by_shape(Inquiry *inquiry, const GArray *matches, Naming *naming,
                          GHashTable *told_apart, GError **error) {
  for (guint i = 0; i < matches->len; i++) {
    const ShapeMatch *match = &g_array_index(matches, ShapeMatch, i);
    const CatalogueEntry *entry = match->shape->entry;
    if (g_hash_table_contains(told_apart, entry))
      continue;
    g_auto(Example) example = {0};
    bool holds, differs;
    if (!weigh(inquiry, match, &example, &holds, error))
      return false;
    if (!holds)
      continue;
    if (!tell_apart(inquiry, match, &example, &differs, error))
      return false;
    if (!differs) {
      *naming = (Naming){shapes_is_certain(matches, i) ? NAMING_SAME : NAMING_ALIKE, entry};
      return true;
    }
    g_hash_table_add(told_apart, (void *)entry);
    if (!naming->entry)
      *naming = (Naming){NAMING_UNLIKE, entry};
  }
  return true;
}

static GPtrArray *scan_failure(const Inquiry *inquiry, const Sighting *sighting, GError **error) {
  const Failure *failure = inquiry->failure;
  const Kernel *kernel = failure->test->generated->kernel;
  if (status_in_compiler(failure->result->status) || kernel_ops(kernel) > MAX_SCANNED_OPS)
    return g_ptr_array_new();
  const CompileOptions options = {.arch = inquiry->runner.arch,
                                  .timeout = inquiry->runner.compile_timeout};
  g_autoptr(Compiled) front = generated_compile_trees(&kernel, 1, failure->bad, &options, error);
  if (!front)
    return NULL;
  g_autofree char *ptx = ptx_text(front->ptx);
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  return module ? naming_scan(module, sighting) : g_ptr_array_new();
}

// A scan pattern says what a bug needs, so it knows shapes that no campaign has met. It leaves the
// naming as it is unless one matches.
static bool name_by_scan(const Inquiry *inquiry, const Sighting *sighting, Naming *naming,
                         GHashTable *told_apart, GError **error) {
  GPtrArray *entries = inquiry->scanned;
  if (naming->kind == NAMING_ALIKE && g_ptr_array_find(entries, naming->entry, NULL))
    return true;
  for (guint i = 0; i < entries->len; i++) {
    const CatalogueEntry *entry = entries->pdata[i];
    if (shapes_standing(entry, sighting) != CATALOGUE_AFFECTED ||
        g_hash_table_contains(told_apart, entry))
      continue;
    bool differs = false;
    if (!compare_builds(inquiry, entry, &differs, error))
      return false;
    if (!differs) {
      *naming = (Naming){NAMING_ALIKE, entry};
      return true;
    }
    g_hash_table_add(told_apart, (void *)entry);
  }
  return true;
}

bool recognise(const Runner *runner, const Failure *failure, const Signature *signature,
               const Pattern *pattern, Naming *naming, GHashTable *told_apart, GError **error) {
  *naming = (Naming){0};
  if (failure->test->batch->len > 1)
    return true;
  const Result *result = failure->result;
  const Kernel *kernel = failure->test->generated->kernel;
  g_autoptr(Signature) shape = shapes_signature(signature, result->status, result->detail, kernel);
  const Sighting sighting =
      shapes_sighting(failure->tool->kind, failure->tool, failure->bad, runner->arch);
  g_autoptr(GArray) matches = shapes_match(shape, kernel, &sighting, LIKENESS_REMOTE);
  Inquiry inquiry = {hang_runner(runner), failure, shape, pattern,
                     .culprit = match_culprit(failure, pattern)};
  g_autoptr(GPtrArray) scanned = scan_failure(&inquiry, &sighting, error);
  if (!scanned)
    return false;
  inquiry.scanned = scanned;
  if (!name_by_shape(&inquiry, matches, naming, told_apart, error))
    return false;
  if (naming->kind == NAMING_SAME)
    return true;
  return name_by_scan(&inquiry, &sighting, naming, told_apart, error);
}
