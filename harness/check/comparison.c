// Chooses a test's builds, compiles and runs them, and finds the reference among them.
#include "harness/check/comparison.h"
#include "harness/base/error.h"
#include "harness/base/parallel.h"

enum { FAULT_RUNS = 3 };

static void entry_free(void *data) {
  Compared *entry = data;
  build_unref(entry->build);
  artifact_free(entry->artifact);
  result_free(entry->seen);
  for (int i = 0; i < PTX_PROBE_COUNT; i++)
    result_free(entry->probed.seen[i]);
  build_unref(entry->probed.build);
  g_free(entry->name);
  g_free(entry->flake);
  g_free(entry->difference);
  failure_free(entry->blamed);
  g_free(entry);
}

void comparison_free(Comparison *comparison) {
  if (!comparison)
    return;
  g_ptr_array_unref(comparison->entries);
  g_ptr_array_unref(comparison->inspections);
  test_free(comparison->test);
  g_free(comparison);
}

// Planning

static void add_build(Comparison *comparison, const Build *build) {
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->build && g_str_equal(entry->build->name, build->name))
      return;
  }
  bool unoptimised = build_is_unoptimised(build);
  if (build_ends_at_ptx(build))
    unoptimised = build_front_is_unoptimised(build);
  const Compared entry = {build_ref(build), .optimised = !unoptimised};
  g_ptr_array_add(comparison->entries, g_memdup2(&entry, sizeof entry));
}

static bool is_program(const Test *test) { return test->kind->has_host_code && test->source; }

static bool add_tool(Comparison *comparison, const Toolchain *tool, GError **error) {
  // The nvcc of its release still shows the program's own bugs.
  const Toolchain *nvcc =
      toolchains_beside(comparison->runner->toolchains, tool, toolchain_job_kind(JOB_PROGRAM));
  if (toolchain_is(tool, TRAIT_LIBRARY) && is_program(comparison->test) && nvcc) {
    comparison->replaced = tool;
    tool = nvcc;
  }
  g_autoptr(Build) build = test_build_for(comparison->test, comparison->runner, tool, true, error);
  if (!build)
    return false;
  add_build(comparison, build);
  if (tool != build->front.tool)
    return true;
  g_autoptr(Build) second = test_second_front(comparison->test, comparison->runner, build);
  if (second)
    add_build(comparison, second);
  return true;
}

static void add_command(Comparison *comparison, const ConfigCommand *command) {
  for (int optimised = 1; optimised >= !*command->unoptimised; optimised--) {
    const Compared entry = {.command = command, .optimised = optimised};
    g_ptr_array_add(comparison->entries, g_memdup2(&entry, sizeof entry));
  }
}

static bool is_newest(const GPtrArray *tools, guint index) {
  return index + 1 == tools->len ||
         ((Toolchain *)tools->pdata[index + 1])->kind != ((Toolchain *)tools->pdata[index])->kind;
}

// A program or a project takes seconds to build, so it gets each nvcc with its own ptxas, and of
// clang only the newest, which is likeliest to take the toolkit's headers.
static bool is_wanted(const Test *test, const Toolchains *set, const Toolchain *tool, bool newest) {
  if (test->ptx)
    return toolchain_is(tool, TRAIT_ASSEMBLER);
  if (toolchain_is(tool, TRAIT_JIT))
    return false;
  if (!test->kind->has_host_code) // The default assembler comes with the front ends.
    return !toolchain_is(tool, TRAIT_ASSEMBLER) || tool != toolchains_default(set, tool->kind);
  if (toolchain_is(tool, TRAIT_ASSEMBLER))
    return !toolchains_for(set, JOB_PROGRAM);
  return toolchain_is(tool, TRAIT_TOOLKIT) || (toolchain_is(tool, TRAIT_PROGRAMS) && newest);
}

// The defaults come first.
static void add_installed(Comparison *comparison) {
  const Toolchains *set = comparison->runner->toolchains;
  const GPtrArray *tools = toolchains_all(set);
  for (int pass = 0; pass < 2; pass++) {
    for (guint i = 0; i < tools->len; i++) {
      const Toolchain *tool = tools->pdata[i];
      bool usual = tool == toolchains_default(set, tool->kind);
      if (usual == (pass == 0) && is_wanted(comparison->test, set, tool, is_newest(tools, i)))
        add_tool(comparison, tool, NULL);
    }
  }
}

static bool add_named(Comparison *comparison, const char *name, const GPtrArray *commands,
                      GError **error) {
  for (guint i = 0; commands && i < commands->len; i++) {
    const ConfigCommand *command = commands->pdata[i];
    if (g_str_equal(command->name, name)) {
      add_command(comparison, command);
      return true;
    }
  }
  bool whole = strpbrk(name, " |") != NULL;
  g_autoptr(GPtrArray) found = whole
                                   ? build_parse(comparison->runner->toolchains, name, error)
                                   : toolchains_select(comparison->runner->toolchains, name, error);
  for (guint i = 0; found && i < found->len; i++) {
    if (whole && !build_has_front(found->pdata[i]) && !comparison->test->ptx)
      return wd_fail(error, WD_ERROR_INPUT,
                     "the build \"%s\" has no front end for %s; write one like \"nvrtc | %s\"",
                     name, comparison->test->name, name);
    if (whole)
      add_build(comparison, found->pdata[i]);
    else if (!add_tool(comparison, found->pdata[i], error))
      return false;
  }
  return found != NULL;
}

Comparison *comparison_plan(const Test *test, const CheckOptions *options, const Runner *runner,
                            bool exact, GError **error) {
  g_autoptr(Comparison) comparison = g_new(Comparison, 1);
  *comparison = (Comparison){test_copy(test), exact, .runner = runner,
                             .entries = g_ptr_array_new_with_free_func(entry_free)};
  comparison->inspections = g_ptr_array_new_with_free_func((GDestroyNotify)inspection_free);
  if (exact)
    test_forbid_contraction(comparison->test);
  const Config *config = test->config ? test->config : options->config;
  const GPtrArray *commands = config && is_program(test) ? config->commands : NULL;
  const char *const *names = test->config && commands ? NULL : options->toolchains;
  for (const Build *const *build = options->builds; build && *build; build++)
    add_build(comparison, *build);
  for (const char *const *name = names; name && *name; name++)
    if (!add_named(comparison, *name, commands, error))
      return NULL;
  for (guint i = 0; !names && commands && i < commands->len; i++)
    add_command(comparison, commands->pdata[i]);
  if (!names && !commands && !options->builds)
    add_installed(comparison);
  if (!comparison->entries->len) {
    wd_fail(error, WD_ERROR_UNTESTED, "no toolchain here can build %s; %s", test->name,
            toolchain_job_advice(test->ptx ? JOB_ASSEMBLE : JOB_PROGRAM));
    return NULL;
  }
  bool cuda = false;
  for (guint i = 0; i < comparison->entries->len; i++)
    cuda |= ((Compared *)comparison->entries->pdata[i])->build != NULL;
  g_autoptr(GPtrArray) references = test_reference_builds(test, runner);
  for (guint i = 0; cuda && (runner_has_gpu(runner) || test->c) && i < references->len; i++)
    add_build(comparison, references->pdata[i]);
  return g_steal_pointer(&comparison);
}

// Running

static bool observe(const Comparison *comparison, Compared *entry, guint times, GError **error) {
  g_clear_pointer(&entry->seen, result_free);
  g_clear_pointer(&entry->flake, g_free);
  entry->seen = evidence_observe(comparison->test, entry->artifact, comparison->runner, times,
                                 &entry->flake, error);
  return entry->seen != NULL;
}

// Programs and projects run here too. A case's runs take no time and share one executor.
static bool compile_entry(void *context, guint index, GError **error) {
  const Comparison *comparison = context;
  const Test *test = comparison->test;
  Compared *entry = comparison->entries->pdata[index];
  g_autoptr(GError) cause = NULL;
  entry->artifact = entry->build ? test_compile(test, entry->build, comparison->runner, &cause)
                                 : test_compile_command(test, entry->command, entry->optimised,
                                                        comparison->runner, &cause);
  if (cause && cause->code != WD_ERROR_UNTESTED) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (cause) {
    entry->name = g_strdup(entry->build ? entry->build->name : entry->command->name);
    entry->seen = result_new(STATUS_NOT_RUN, cause->message);
    return true;
  }
  if (!test->c && !observe(comparison, entry, test->kind->runs, error))
    return false;
  g_autofree char *ptx = ptx_text(entry->artifact->compiled->ptx);
  entry->name = g_strdup(entry->artifact->name);
  entry->has_ptx = *ptx != '\0';
  entry->traits = ptx_traits(ptx);
  return true;
}

static bool took_all_its_time(const Result *seen) {
  const PtxRun *run = seen->interpreted;
  if (!run)
    return seen->status == STATUS_HANG;
  return run->status == PTX_RUN_OUT_OF_STEPS || run->blocks_run < run->blocks_in_grid;
}

// A fault costs a new executor and a hang costs seconds, so once several builds have failed and
// none has ended, the rest are spared, but for those that can put a fault down to the source.
static bool run_cases(const Comparison *comparison, guint times, GError **error) {
  guint hung = 0, failed = 0, ended = 0;
  for (guint i = 0; i < comparison->entries->len; i++) {
    Compared *entry = comparison->entries->pdata[i];
    if (entry->seen && entry->seen->status != STATUS_OK)
      continue;
    if (!ended && (entry->optimised ? failed >= 2 : hung >= 1) &&
        entry->artifact->compiled->status == COMPILE_OK) {
      result_free(entry->seen);
      entry->seen = result_new(STATUS_NOT_RUN, "none of the builds before it ran to its end");
    } else if (!observe(comparison, entry, times, error)) {
      return false;
    }
    bool slow = took_all_its_time(entry->seen);
    // On the interpreter, unoptimised code never takes fewer steps.
    hung += slow && (!entry->optimised || entry->seen->interpreted);
    failed += slow || (entry->seen->status == STATUS_FAULT && !entry->seen->interpreted);
    ended += entry->seen->status == STATUS_OK;
  }
  return true;
}

// An unoptimised build is best, then one that meets the case's claims or exits with success.
static int rank_as_reference(const Test *test, const Compared *entry) {
  g_autofree char *shortfall = test_shortfall(test, entry->seen);
  return 2 * !entry->optimised + (!shortfall && !entry->seen->exit_status);
}

// How many of a case's unoptimised builds give what the entry does.
static guint count_votes(const Comparison *comparison, const Compared *entry) {
  guint votes = 0;
  for (guint i = 0; comparison->test->c && !entry->optimised && i < comparison->entries->len; i++) {
    const Compared *other = comparison->entries->pdata[i];
    votes += !other->optimised && test_same(comparison->test, other->seen, entry->seen);
  }
  return votes;
}

static void find_reference(Comparison *comparison) {
  const Test *test = comparison->test;
  comparison->reference = NULL;
  int best = -1;
  guint most_votes = 0;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->seen->status != STATUS_OK)
      continue;
    int rank = rank_as_reference(test, entry);
    guint votes = count_votes(comparison, entry);
    if (rank < best || (rank == best && votes <= most_votes))
      continue;
    best = rank;
    most_votes = votes;
    comparison->reference = entry;
  }
  comparison->confirmed = test->c && test->c->has_expect && best == 3;
}

// Unoptimised code may be too slow or too large for a launch that is otherwise sound.
static bool takes_part(const Compared *entry) {
  Status kind = entry->seen->status;
  return kind == STATUS_OK || kind == STATUS_FAULT ||
         (entry->optimised && (kind == STATUS_HANG || kind == STATUS_REFUSED));
}

static void compare(Comparison *comparison) {
  find_reference(comparison);
  comparison->agreeing = 0;
  for (guint i = 0; i < comparison->entries->len; i++) {
    Compared *entry = comparison->entries->pdata[i];
    g_clear_pointer(&entry->difference, g_free);
    if (!comparison->reference || !takes_part(entry))
      continue;
    // Two results may each be within the tolerance of `expect`, and not of each other.
    const Result *wanted = comparison->reference->seen;
    g_autofree char *shortfall = test_shortfall(comparison->test, entry->seen);
    entry->difference = test_describe(comparison->test, entry->seen, wanted);
    bool all_expected =
        comparison->confirmed && entry->seen->outputs && g_str_equal(entry->seen->out, wanted->out);
    for (size_t j = 0; all_expected && j < comparison->test->c->output_count; j++)
      all_expected = comparison->test->c->outputs[j]->expect.kind != FILL_NONE;
    if (all_expected) {
      g_free(entry->difference);
      entry->difference = g_steal_pointer(&shortfall);
    }
    comparison->agreeing += !entry->optimised && !entry->difference;
  }
}

bool comparison_has_differences(const Comparison *comparison) {
  for (guint i = 0; i < comparison->entries->len; i++)
    if (((Compared *)comparison->entries->pdata[i])->difference)
      return true;
  g_autofree char *shortfall =
      comparison->reference ? test_shortfall(comparison->test, comparison->reference->seen) : NULL;
  return shortfall != NULL;
}

unsigned comparison_traits(const Comparison *comparison) {
  unsigned traits = 0;
  for (guint i = 0; i < comparison->entries->len; i++)
    traits |= ((Compared *)comparison->entries->pdata[i])->traits;
  return traits;
}

bool comparison_has_flake(const Comparison *comparison) {
  for (guint i = 0; i < comparison->entries->len; i++)
    if (((const Compared *)comparison->entries->pdata[i])->flake)
      return true;
  return false;
}

static guint count_rounds(const Comparison *comparison) {
  const Case *c = comparison->test->c;
  if (!c)
    return 1;
  if (!runner_interprets(comparison->runner))
    return c->repeat;
  return c->has_random ? MIN(c->repeat, COMPARISON_INTERPRETED_ROUNDS) : 1;
}

// A case stays at the first of its rounds that shows anything.
static bool run_rounds(Comparison *comparison, GError **error) {
  const Case *c = comparison->test->c;
  if (!parallel_run(comparison->entries->len, compile_entry, comparison, error) ||
      (c && !run_cases(comparison, test_runs_needed(comparison->test, comparison->runner), error)))
    return false;
  compare(comparison);
  guint first = comparison->test->round;
  while (comparison->test->round + 1 < count_rounds(comparison) && comparison->reference &&
         !comparison_has_differences(comparison) && !comparison_has_flake(comparison)) {
    comparison->test->round++;
    if (!run_cases(comparison, 1, error))
      return false;
    compare(comparison);
  }
  if (comparison->test->round == first)
    return true;
  // Inputs that gave a difference once and not again are a flake, not an agreement.
  bool differed = comparison_has_differences(comparison);
  if (!run_cases(comparison, test_runs_needed(comparison->test, comparison->runner), error))
    return false;
  compare(comparison);
  if (differed && comparison->reference && !comparison_has_differences(comparison))
    text_set(&((Compared *)comparison->reference)->flake,
             "one of the repeats differed, and then did not");
  return true;
}

// A fault that sets one build apart from the others counts only if it comes again.
static bool repeat_fault(const Comparison *comparison, Compared *entry, GError **error) {
  for (guint i = 1; i < FAULT_RUNS && !entry->flake; i++) {
    g_autoptr(Result) again =
        test_run(comparison->test, entry->artifact, comparison->runner, NULL, error);
    if (!again)
      return false;
    if (again->status != STATUS_FAULT)
      entry->flake = result_summary(entry->seen);
  }
  return true;
}

// A date, or a time that is printed coarsely, may stay the same over one build's first runs. It
// shows itself for what it is when the builds that differ run again, later.
static bool run_again(Comparison *comparison, GError **error) {
  for (guint i = 0; i < comparison->entries->len; i++) {
    Compared *entry = comparison->entries->pdata[i];
    bool involved = entry->difference || entry == comparison->reference;
    if (!involved || entry->flake || entry->seen->status != STATUS_OK)
      continue;
    g_autoptr(Result) again =
        test_run(comparison->test, entry->artifact, comparison->runner, NULL, error);
    if (!again)
      return false;
    entry->flake = test_describe(comparison->test, again, entry->seen);
  }
  compare(comparison);
  return true;
}

bool comparison_run(Comparison *comparison, GError **error) {
  bool ok = run_rounds(comparison, error);
  if (ok && !comparison->test->c && comparison_has_differences(comparison))
    ok = run_again(comparison, error);
  for (guint i = 0; ok && i < comparison->entries->len; i++) {
    Compared *entry = comparison->entries->pdata[i];
    if (entry->difference && entry->seen->status == STATUS_FAULT)
      ok = repeat_fault(comparison, entry, error);
  }
  return ok;
}
