// Tries a failing test in the builds next to the one that failed.
#include "harness/diagnose/blame.h"
#include "harness/base/text.h"
#include "harness/base/words.h"
#include "harness/diagnose/ptx_verdict.h"
#include "harness/toolchain/derive.h"
#include "harness/toolchain/front_arch.h"

// After an error, no build passes and none fails.
typedef struct {
  Failure *failure;
  const Runner *runner;
  GError *error;
  bool assembler_is_suspect; // Its code ran, and nothing shows that its PTX was wrong already.
} Search;

static bool finish(Search *search, GError **error) {
  if (!search->error)
    return true;
  g_propagate_error(error, search->error);
  return false;
}

// NULL if there is no such build, or after an error.
static Result *try_build(Search *search, const Build *build) {
  if (!build || search->error)
    return NULL;
  return test_confirm(search->failure->test, build, PTX_UNPROBED, search->runner, &search->error);
}

static Grade grade(Search *search, const Build *build) {
  g_autoptr(Result) result = try_build(search, build);
  if (!result)
    return GRADE_SKIP;
  return result_grade(search->failure->result, result);
}

static bool passes(Search *search, const Build *build) {
  return grade(search, build) == GRADE_GOOD;
}

static bool is_another(const Search *search, const Build *build) {
  return build && !g_str_equal(build->name, search->failure->bad->name);
}

// Makes `build`, which it takes and which may be NULL, the bad one if it fails in the same way.
static void prefer(Search *search, Build *build) {
  if (is_another(search, build) && grade(search, build) == GRADE_BAD)
    failure_set_builds(search->failure, build, search->failure->good);
  build_unref(build);
}

// The assembler

// NVRTC and nvcc hold an assembler. A crash is that one's if their release's ptxas has it alone.
static const Toolchain *crashing_assembler(Search *search) {
  const Build *bad = search->failure->bad;
  const Toolchain *tool = search->failure->result->tool;
  if (tool == bad->assembler.tool)
    return tool;
  if (bad->assembler.tool)
    return NULL;
  const Toolchain *ptxas = build_own_ptxas(search->runner->toolchains, bad);
  if (!ptxas)
    return NULL;
  g_autoptr(Build) staged = build_with_assembler(bad, ptxas, false);
  g_autoptr(Result) result = try_build(search, staged);
  if (result && status_is_crash(result->status) && result->tool == ptxas)
    return ptxas;
  return NULL;
}

static const Toolchain *assembler_of(const Build *bad, const Toolchain *ptxas) {
  if (ptxas && !bad->assembler.tool)
    return ptxas;
  return build_last_stage(bad)->tool;
}

// Makes the good build one that passes with the same PTX, if there is one.
static bool find_passing_level(Search *search, const Toolchain *ptxas) {
  static const unsigned levels[] = {0, BUILD_LEVELS - 1};
  Failure *failure = search->failure;
  for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
    g_autoptr(Build) other = build_through_ptxas(failure->bad, ptxas, levels[i]);
    if (is_another(search, other) && passes(search, other)) {
      failure_set_builds(failure, failure->bad, other);
      return true;
    }
  }
  return false;
}

// ptxas has bugs at -O0 too, where it still looks at how an operand was made. It is at fault if it
// gets PTX right that means the same. A user's kernel might only have won a race.
static bool passes_with_copies(Search *search, const Toolchain *ptxas) {
  const Failure *failure = search->failure;
  if (!failure->test->generated || status_in_compiler(failure->result->status) || search->error)
    return false;
  g_autoptr(Build) build = build_through_ptxas(failure->bad, ptxas, 0);
  if (!build || !build->assembler.tool)
    return false;
  g_autoptr(Result) result =
      test_confirm(failure->test, build, PTX_COPIED, search->runner, &search->error);
  return result && result_grade(failure->result, result) == GRADE_GOOD;
}

static void find_assembler(Search *search, const Toolchain *ptxas) {
  Failure *failure = search->failure;
  const Build *bad = failure->bad;
  Status status = failure->result->status;
  if (build_is_host(bad) || build_ends_at_ptx(bad) || search->error)
    return;
  PtxVerdict verdict = PTX_VERDICT_OPEN;
  if (!status_in_compiler(status)) {
    if (runner_interprets(search->runner)) // No assembler's code has run.
      return;
    if (!ptx_verdict_find(failure, search->runner, &verdict, &search->error))
      return;
    search->assembler_is_suspect = verdict == PTX_VERDICT_OPEN;
  }
  if (verdict == PTX_VERDICT_WRONG && failure->test->generated)
    return;
  if (find_passing_level(search, ptxas) || verdict == PTX_VERDICT_RIGHT ||
      passes_with_copies(search, ptxas))
    failure_set_tool(failure, assembler_of(bad, ptxas));
  else if (status_is_crash(status))
    failure_set_tool(failure, crashing_assembler(search));
}

bool blame_assembler(Failure *failure, const Toolchain *ptxas, const Runner *runner,
                     GError **error) {
  Search search = {failure, .runner = runner};
  find_assembler(&search, ptxas);
  return finish(&search, error);
}

// The front end

static bool uses_intrinsics(const Test *test) {
  if (!test->generated)
    return false;
  g_autoptr(GPtrArray) nodes = node_list(test->generated->kernel->program);
  for (unsigned i = 0; i < nodes->len; i++) {
    const Op *op = ((const Node *)nodes->pdata[i])->op;
    if (op && op->row->portable && !op->row->ptx)
      return true;
  }
  return false;
}

// Under clang and on the CPU the intrinsics are our own definitions, so they cannot speak against
// NVIDIA's: the two would also differ if we had misread what one does.
static bool may_contradict(const Failure *failure, const Build *other) {
  bool ours_against_theirs =
      build_dialect(other) != DIALECT_NVIDIA && build_dialect(failure->bad) == DIALECT_NVIDIA;
  return !ours_against_theirs || status_in_compiler(failure->result->status) ||
         !uses_intrinsics(failure->test);
}

static Build *passing_front_end(Search *search, bool strict) {
  const Failure *failure = search->failure;
  g_autoptr(GPtrArray) builds = build_other_fronts(search->runner->toolchains, failure->bad);
  for (unsigned i = 0; i < builds->len; i++) {
    const Build *build = builds->pdata[i];
    if (strict && !may_contradict(failure, build))
      continue;
    if (passes(search, build))
      return build_ref(build);
  }
  return NULL;
}

static bool has_unrelated_front(const Search *search) {
  const Build *bad = search->failure->bad;
  g_autoptr(GPtrArray) builds = build_other_fronts(search->runner->toolchains, bad);
  for (unsigned i = 0; i < builds->len; i++)
    if (!build_fronts_are_related(bad, builds->pdata[i]))
      return true;
  return false;
}

// A machine with one front end has no build that is right where that is wrong at every level. There
// it takes a compiler for the CPU to show that the source means what the answer says.
static bool is_right_on_cpu(Search *search, bool strict) {
  const Failure *failure = search->failure;
  const Toolchain *tool = toolchains_for(search->runner->toolchains, JOB_HOST);
  if (!tool || !runner_interprets(search->runner) || !failure->test->generated)
    return false;
  if (status_in_compiler(failure->result->status) || has_unrelated_front(search))
    return false;
  g_autoptr(Build) build = build_new(tool, (const char *[]){"-O0", NULL}, NULL, NULL);
  if (search->error || (strict && !may_contradict(failure, build)))
    return false;
  g_autoptr(Device) cpu = device_open(DEVICE_CPU, 0, NULL);
  Runner on_cpu = *search->runner;
  on_cpu.device = cpu;
  g_autoptr(Result) result = test_try(failure->test, build, &on_cpu, &search->error);
  return result && result->status == STATUS_OK;
}

static void find_stage(Search *search, bool strict) {
  Failure *failure = search->failure;
  const Result *result = failure->result;
  if (build_is_sanitised(failure->bad) && result->status == STATUS_FAULT)
    return;
  find_assembler(search, build_own_ptxas(search->runner->toolchains, failure->bad));
  if (failure->good)
    return;
  // With no front end, PTX that is not known to be right may as well be wrongly written.
  if (!build_has_front(failure->bad) && !failure->tool)
    return;
  failure->good = passing_front_end(search, strict);
  if (failure->tool)
    return;
  bool crashed = result->tool && status_is_crash(result->status);
  if (!failure->good && !crashed && !is_right_on_cpu(search, strict))
    return;
  // PTX that the assembler refuses at every level is badly written.
  if (result->tool && result->status != STATUS_REJECTED)
    failure_set_tool(failure, result->tool);
  else
    failure_set_tool(failure, failure->bad->front.tool);
}

// Plainer builds

// NVRTC into ptxas is the quickest build, and one cause should have one stage whatever found it.
// A kernel that fails with no front end is reduced so, and only then tried as CUDA C++.
static void prefer_plain_build(Search *search, bool refine) {
  const Toolchains *toolchains = search->runner->toolchains;
  prefer(search, build_staged(toolchains, search->failure->bad));
  if (!build_has_front(search->failure->bad) && (!refine || search->failure->test->ptx))
    return;
  prefer(search, build_with_quickest_front(toolchains, search->failure->bad));
  if (front_arch_of(search->failure->bad))
    prefer(search, front_arch_build(toolchains, search->failure->bad, NULL));
}

static void drop_needless_flags(Search *search) {
  g_autoptr(Build) start = build_ref(search->failure->bad);
  g_autoptr(GPtrArray) front_flags = front_arch_other_flags(start);
  for (const char *const *flag = words_get(front_flags); *flag; flag++)
    prefer(search, build_without_flag(search->failure->bad, start->front.tool, *flag));
  for (char **flag = start->assembler.flags; *flag; flag++)
    prefer(search, build_without_flag(search->failure->bad, start->assembler.tool, *flag));
}

// `failing` has a bit for each level.
static char *name_levels(const char *stage, unsigned failing) {
  const unsigned all = (1U << BUILD_LEVELS) - 1;
  if (failing == 0 || failing == all)
    return g_strdup(stage);
  int lowest = g_bit_nth_lsf(failing, -1);
  if (lowest < BUILD_LEVELS - 1 && failing == (all >> lowest << lowest))
    return g_strdup_printf("%s -O%d and up", stage, lowest);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s -O%d", stage, lowest);
  for (int level = lowest + 1; level < BUILD_LEVELS; level++)
    if (failing >> level & 1)
      g_string_append_printf(text, ", -O%d", level);
  return g_string_free(text, FALSE);
}

// Also makes the highest level that passes the good build, as the cheapest way around the bug.
static void try_levels(Search *search) {
  Failure *failure = search->failure;
  unsigned failing = 0;
  for (unsigned level = 0; level < BUILD_LEVELS; level++) {
    g_autoptr(Build) build = build_at_level(failure->bad, failure->tool, level);
    Grade found = grade(search, build);
    if (found == GRADE_BAD)
      failing |= 1U << level;
    else if (found == GRADE_GOOD)
      failure_set_builds(failure, failure->bad, build);
  }
  g_autofree char *stage = failure_name_stage(failure, failure->stage);
  failure->levels = name_levels(stage, failing);
  if (search->assembler_is_suspect && failure_is_in_front(failure))
    text_set(&failure->levels, "%s, or ptxas (the stage is not certain)", failure->levels);
}

static bool blame(Failure *failure, const Runner *runner, bool refine, GError **error) {
  Search search = {failure, .runner = runner};
  failure_set_builds(failure, failure->bad, NULL);
  failure_set_tool(failure, NULL);
  g_clear_pointer(&failure->levels, g_free);
  prefer_plain_build(&search, refine);
  if (refine)
    drop_needless_flags(&search);
  find_stage(&search, refine);
  if (refine && failure->tool)
    try_levels(&search);
  return finish(&search, error);
}

bool blame_find(Failure *failure, const Runner *runner, GError **error) {
  return blame(failure, runner, false, error);
}

bool blame_refine(Failure *failure, const Runner *runner, GError **error) {
  return blame(failure, runner, true, error);
}
