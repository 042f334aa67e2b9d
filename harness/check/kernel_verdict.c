// Judges one recorded kernel. Each sample is replayed with the code that the program ran, and with
// the same PTX at ptxas -O0. If those differ, everything else that could explain it is tried in
// turn: the order of threads, contraction, unset values, and operands or accesses that are
// undefined. The interpreter rules most of these out at once, where it can run the launch.
#include "harness/check/kernel_verdict.h"
#include "harness/base/error.h"
#include "harness/check/evidence.h"
#include <stdlib.h>

enum { MOST_RANGES = 32 };
enum { INTERPRETER_SHARE = 10 }; // A kernel gets this part of the interpreter's steps.

typedef struct {
  KernelVerdict *verdict;
  Test *test;
  const CheckOptions *options;
  const Runner *runner;
  Build *unoptimised, *optimised;
  Artifact *shipped, *mirrored;
  guint compared; // Samples.
  GError *error;  // After one, every run is STATUS_NOT_RUN.
} Inquiry;

static void inquiry_clear(Inquiry *inquiry) {
  build_unref(inquiry->unoptimised);
  build_unref(inquiry->optimised);
  artifact_free(inquiry->shipped);
  artifact_free(inquiry->mirrored);
  g_clear_error(&inquiry->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

// Running

static Artifact *compile(Inquiry *inquiry, const Test *test, const Build *build, PtxProbe probe) {
  if (inquiry->error)
    return NULL;
  return test_compile_probed(test, build, probe, inquiry->runner, &inquiry->error);
}

static Result *run(Inquiry *inquiry, const Artifact *artifact) {
  Result *result = NULL;
  if (!inquiry->error)
    result = test_run(inquiry->test, artifact, inquiry->runner, NULL, &inquiry->error);
  if (!result)
    return result_new(STATUS_NOT_RUN, "");
  return result;
}

static bool same(const Inquiry *inquiry, const Result *a, const Result *b) {
  return test_same(inquiry->test, a, b);
}

static bool repeats(Inquiry *inquiry, const Artifact *artifact, const Result *first) {
  for (guint i = 1; i < inquiry->test->kind->runs; i++) {
    g_autoptr(Result) again = run(inquiry, artifact);
    if (!same(inquiry, first, again))
      return false;
    if (again->status != STATUS_OK) // Each fault costs a process.
      break;
  }
  return true;
}

static Result *try_source(Inquiry *inquiry, const char *source, const Build *build,
                          PtxProbe probe) {
  g_autoptr(Test) test = test_with_source(inquiry->test, source);
  g_autoptr(Artifact) artifact = compile(inquiry, test, build, probe);
  return run(inquiry, artifact);
}

static Result *try_probe(Inquiry *inquiry, PtxProbe probe) {
  return try_source(inquiry, inquiry->test->source, inquiry->unoptimised, probe);
}

// Outcomes. Each returns true, for "that settles it".

static bool conclude(Inquiry *inquiry, Verdict verdict, const char *why) {
  inquiry->verdict->verdict = verdict;
  WORDS_ADD(inquiry->verdict->evidence, why);
  return true;
}

static bool find_bug(Inquiry *inquiry, const char *bug, const char *detail) {
  g_autofree char *title = launch_title(inquiry->test);
  g_ptr_array_set_size(inquiry->verdict->evidence, 0);
  text_add(inquiry->verdict->evidence, "%s: %s%s.", title, bug, detail);
  return conclude(inquiry, VERDICT_KERNEL_BUG, NULL);
}

static bool excuse(Inquiry *inquiry, Verdict if_it_matters, const char *reason) {
  text_set(&inquiry->verdict->reason, "%s", reason);
  inquiry->verdict->if_it_matters = if_it_matters;
  text_add(inquiry->verdict->evidence, "No compiler can be blamed, because %s.", reason);
  return conclude(inquiry, VERDICT_UNTESTED, NULL);
}

static bool doubt(Inquiry *inquiry, const char *why) {
  return conclude(inquiry, VERDICT_DIVERGENT, why);
}

static bool vary(Inquiry *inquiry, const char *why) {
  inquiry->verdict->if_it_matters = VERDICT_DIVERGENT;
  return conclude(inquiry, VERDICT_FLOAT_VARIATION, why);
}

// The order of threads

const char *kernel_explain_order(const Test *test) {
  if (test->kernel->traits & PTX_UNSTEADY)
    return "it reads a clock, or where its threads happen to run";
  if (test->kernel->traits & PTX_ORDERED_ATOMIC)
    return "the order of its atomic operations changes its result";
  if (test->kernel->summary.communicates)
    return "its threads signal to each other, in an order that changes its result";
  if (test->kernel->summary.shows_addresses)
    return "its result may depend on the addresses of its code, its variables or the heap";
  return NULL;
}

// A library's scatter lets stores to one place race, and its manual says so.
static bool blame_race(Inquiry *inquiry, const char *how, const Result *other,
                       const Result *first) {
  if (inquiry->test->kernel->from_library)
    return excuse(inquiry, VERDICT_AGREE, "the order of its threads changes its result");
  g_autofree char *difference = test_describe(inquiry->test, other, first);
  return find_bug(inquiry, how, difference);
}

// With all else starting as zeros, only the order of threads can change the result.
static bool find_race(Inquiry *inquiry) {
  if (kernel_explain_order(inquiry->test))
    return false;
  g_autoptr(Artifact) zeroed =
      compile(inquiry, inquiry->test, inquiry->unoptimised, PTX_START_ZEROED);
  g_autoptr(Result) first = run(inquiry, zeroed);
  if (first->status != STATUS_OK)
    return false;
  g_autoptr(Result) again = run(inquiry, zeroed);
  if (again->status == STATUS_OK && !same(inquiry, again, first))
    return blame_race(inquiry, "its threads race. From one run to the next, ", again, first);
  g_autofree char *mirror = ptx_probe(inquiry->test->source, PTX_MIRRORED);
  g_autoptr(Result) mirrored = try_source(inquiry, mirror, inquiry->unoptimised, PTX_START_ZEROED);
  if (mirrored->status != STATUS_OK || same(inquiry, mirrored, first))
    return false;
  return blame_race(inquiry, "its threads race. When they take each other's places, ", mirrored,
                    first);
}

// Explaining a difference

typedef struct {
  Result *bad, *good;
} Pair;

static void pair_clear(Pair *pair) {
  result_free(pair->bad);
  result_free(pair->good);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static void state_difference(Inquiry *inquiry, const Pair *pair) {
  const Test *test = inquiry->test;
  KernelVerdict *verdict = inquiry->verdict;
  g_autofree char *title = launch_title(test);
  g_ptr_array_set_size(verdict->evidence, 0);
  LaunchDifference difference = {0};
  if (pair->bad->changes)
    difference = launch_compare(test, pair->bad, pair->good);
  if (!difference.count) {
    g_autofree char *words = test_describe(test, pair->bad, pair->good);
    text_add(verdict->evidence, "%s: with %s and not at -O0, %s.", title, verdict->bad_name, words);
    return;
  }
  g_autofree char *element = launch_name_element(test, &difference);
  g_autofree char *got = launch_format_value(test, difference.actual);
  g_autofree char *due = launch_format_value(test, difference.wanted);
  text_add(verdict->evidence,
           "%s: %s gives %s for %s, and %s at -O0. Elements that differ: %" G_GUINT64_FORMAT ".",
           title, verdict->bad_name, got, element, due, difference.count);
}

static bool is_slight(const Inquiry *inquiry, const Pair *pair) {
  if (!pair->bad->changes || !g_str_equal(pair->bad->out, pair->good->out))
    return false;
  return launch_compare(inquiry->test, pair->bad, pair->good).slight;
}

// The driver's compiler is a ptxas too, and an installed one can be bisected and reported.
static void find_bad_build(Inquiry *inquiry, const Pair *pair) {
  KernelVerdict *verdict = inquiry->verdict;
  g_autoptr(Result) own =
      try_source(inquiry, inquiry->test->source, inquiry->optimised, PTX_UNPROBED);
  g_clear_pointer(&verdict->bad, build_unref);
  if (!same(inquiry, own, pair->bad))
    return;
  verdict->bad = build_ref(inquiry->optimised);
  if (!inquiry->test->kernel->origin->ptxas_version)
    text_set(&verdict->bad_name, "%s", inquiry->optimised->assembler.tool->name);
}

// Where ptxas may fuse, goes on with builds that may not.
static bool explain_by_contraction(Inquiry *inquiry, Pair *pair) {
  Test *test = inquiry->test;
  if (!(test->kernel->traits & PTX_FUSABLE) ||
      g_strv_contains((const char *const *)test->flags, "--fmad=false"))
    return false;
  if (is_slight(inquiry, pair))
    return vary(inquiry, "Only the last bits of floats differ, and its PTX lets ptxas fuse.");
  if (!inquiry->verdict->bad)
    return excuse(inquiry, VERDICT_DIVERGENT,
                  "its PTX lets ptxas fuse, and the ptxas that built it is not installed");
  g_autoptr(Test) exact = test_copy(test);
  test_forbid_contraction(exact);
  g_autoptr(Artifact) bad = compile(inquiry, exact, inquiry->optimised, PTX_UNPROBED);
  g_autoptr(Artifact) good = compile(inquiry, exact, inquiry->unoptimised, PTX_UNPROBED);
  pair_clear(pair);
  pair->bad = run(inquiry, bad);
  pair->good = run(inquiry, good);
  if (pair->good->status != STATUS_OK)
    return excuse(inquiry, VERDICT_DIVERGENT, "it does not run with contraction off");
  if (same(inquiry, pair->bad, pair->good))
    return vary(inquiry,
                "With --fmad=false they agree: ptxas fuses multiplies and adds, as it may.");
  test_forbid_contraction(test);
  state_difference(inquiry, pair);
  text_add(inquiry->verdict->evidence, "That is with contraction off (--fmad=false).");
  return false;
}

static bool explain_by_approximation(Inquiry *inquiry, const Pair *pair) {
  const LaunchKernel *kernel = inquiry->test->kernel;
  if (!(kernel->traits & PTX_APPROXIMATE) || pair->bad->status != STATUS_OK)
    return false;
  if (is_slight(inquiry, pair))
    return vary(inquiry,
                "Only the last bits of floats differ, which approximate instructions allow.");
  return excuse(inquiry, VERDICT_DIVERGENT,
                "its builds differ, and approximate instructions may round differently in each");
}

static bool explain_by_unset_values(Inquiry *inquiry, const Pair *pair) {
  for (PtxProbe probe = PTX_START_ZEROED; probe <= PTX_START_DIRTY; probe++) {
    g_autoptr(Result) probed = try_probe(inquiry, probe);
    if (probed->status != STATUS_OK && probed->status != STATUS_FAULT)
      return doubt(inquiry, "The probes for uninitialised values did not run.");
    // Correct code copies padding, and fills scratch space with what nothing reads.
    if (!same(inquiry, probed, pair->good))
      return excuse(
          inquiry, VERDICT_KERNEL_BUG,
          "what it writes depends on a variable, or on local or shared memory, that it has "
          "not set");
  }
  return false;
}

static bool explain_by_operands(Inquiry *inquiry, const Pair *pair) {
  g_autoptr(Result) guarded = try_probe(inquiry, PTX_ARITHMETIC_GUARDED);
  if (same(inquiry, guarded, pair->good))
    return false;
  return doubt(inquiry, "The code takes abs or the negative of the lowest integer, shifts too far, "
                        "divides by zero or converts a float that is out of range, which its "
                        "language may leave undefined.");
}

static bool explain_by_aliasing(Inquiry *inquiry, const Pair *pair) {
  if (!inquiry->test->kernel->summary.caches_loads)
    return false;
  g_autofree char *plain =
      text_replace(inquiry->test->source, "(\\bld\\.global\\S*)\\.nc\\b", "\\1");
  g_autoptr(Result) result = try_source(inquiry, plain, inquiry->optimised, PTX_UNPROBED);
  if (result->status == pair->bad->status && !same(inquiry, result, pair->good))
    return false;
  return doubt(inquiry, "The difference does not show without read-only loads, so pointers that "
                        "promise not to overlap, as with __restrict__, may do so.");
}

// Threads of one warp can race in the same way each time, and wherever they are placed.
static bool explain_by_reading_back(Inquiry *inquiry, const Pair *pair) {
  const Test *test = inquiry->test;
  if (!(test->kernel->traits & PTX_READS_BACK))
    return false;
  g_autoptr(GArray) ranges = launch_changed_ranges(test, pair->good, MOST_RANGES);
  g_autoptr(PtxModule) module = ptx_parse(test->source, NULL);
  if (ranges && module) {
    g_autofree char *guarded = ptx_guard_loads(module, (PtxRange *)ranges->data, ranges->len);
    g_autoptr(Result) result = try_source(inquiry, guarded, inquiry->unoptimised, PTX_UNPROBED);
    if (same(inquiry, result, pair->good))
      return false;
  }
  return doubt(
      inquiry,
      "The kernel loads from where it stores, and no check ruled out a race between the two.");
}

// The sanitizer may have taken the launch's addresses for itself, and a case needs none. What is
// found there could come from cutting its memory into buffers, so only a clean run counts.
static Evidence *sanitize_as_case(Inquiry *inquiry) {
  if (!inquiry->verdict->bad)
    return NULL;
  g_autoptr(GError) cause = NULL;
  g_autoptr(Test) test =
      kernel_as_case(inquiry->verdict, 0, inquiry->options, inquiry->runner, &cause);
  if (!test) {
    if (cause->code != WD_ERROR_UNTESTED)
      inquiry->error = g_steal_pointer(&cause);
    return NULL;
  }
  g_autoptr(Evidence) evidence = evidence_new();
  if (!evidence_from_sanitizer(test, NULL, inquiry->runner, evidence, &inquiry->error))
    return NULL;
  return evidence_has_finding(evidence) ? NULL : g_steal_pointer(&evidence);
}

static bool explain_by_sanitizer(Inquiry *inquiry) {
  const Test *test = inquiry->test;
  unsigned traits = test->kernel->traits & (PTX_PRIVATE_MEMORY | PTX_SHARED_MEMORY | PTX_WARP);
  if (!traits || inquiry->options->skip_sanitizer || inquiry->error)
    return false;
  g_autoptr(Evidence) evidence = evidence_new();
  replay_rest(test->kernel->replayer);
  if (!evidence_from_sanitizer(test, NULL, inquiry->runner, evidence, &inquiry->error))
    return true;
  evidence_weigh(evidence);
  if (evidence->bugs->len && test->kernel->from_library)
    return doubt(inquiry, evidence->bugs->pdata[0]);
  if (evidence->bugs->len)
    return conclude(inquiry, VERDICT_KERNEL_BUG, evidence->bugs->pdata[0]);
  if (evidence->doubts->len)
    return doubt(inquiry, evidence->doubts->pdata[0]);
  Evidence *of_case = evidence_hazard(evidence->cleared, traits) ? sanitize_as_case(inquiry) : NULL;
  if (of_case) {
    evidence_free(evidence);
    evidence = of_case;
  }
  const char *hazard = evidence_hazard(evidence->cleared, traits);
  if (!hazard) {
    words_add(inquiry->verdict->evidence, words_get(evidence->notes));
    return false;
  }
  doubt(inquiry, hazard);
  words_add(inquiry->verdict->evidence, words_get(evidence->unchecked));
  return true;
}

// Whether the PTX is clean, gives the good result, and does not allow the bad one.
static bool ptx_is_right(Inquiry *inquiry, const Pair *pair) {
  if (inquiry->error || is_slight(inquiry, pair) || !kernel_is_small(inquiry->test))
    return false;
  guint64 steps = inspection_steps(inquiry->runner) / INTERPRETER_SHARE + 1;
  g_autoptr(Inspection) inspection =
      kernel_inspect(inquiry->test, inquiry->runner, steps, &inquiry->error);
  if (inspection && inspection->finding)
    text_set(&inquiry->verdict->finding, "%s", inspection->finding);
  return inspection_sides_with(inspection, inquiry->test, pair->good, pair->bad);
}

// All that the interpreter would have ruled out.
static bool explain_without_interpreter(Inquiry *inquiry, Pair *pair, bool steady) {
  if (steady && explain_by_contraction(inquiry, pair))
    return true;
  if (explain_by_unset_values(inquiry, pair) || explain_by_approximation(inquiry, pair))
    return true;
  if (explain_by_sanitizer(inquiry))
    return true;
  if (!steady)
    return conclude(inquiry, VERDICT_NONDETERMINISTIC, "Its results differ from run to run.");
  if (inquiry->verdict->finding && !inquiry->test->kernel->from_library)
    return doubt(inquiry, "The interpreter finds a bug in its PTX.");
  return explain_by_reading_back(inquiry, pair);
}

static void explain(Inquiry *inquiry, Pair *pair) {
  KernelVerdict *verdict = inquiry->verdict;
  find_bad_build(inquiry, pair);
  state_difference(inquiry, pair);
  const char *order = kernel_explain_order(inquiry->test);
  if (order) {
    excuse(inquiry, VERDICT_DIVERGENT, order);
    return;
  }
  if (find_race(inquiry))
    return;
  if (!verdict->bad && !inquiry->test->kernel->origin->ptx_is_source) {
    excuse(inquiry, VERDICT_DIVERGENT,
           "the PTX that comes with its code gives another result, and may not be its source");
    return;
  }
  bool steady =
      repeats(inquiry, inquiry->shipped, pair->bad) && repeats(inquiry, verdict->good, pair->good);
  bool is_right = steady && ptx_is_right(inquiry, pair);
  if (!is_right && explain_without_interpreter(inquiry, pair, steady))
    return;
  if (explain_by_operands(inquiry, pair) || explain_by_aliasing(inquiry, pair))
    return;
  if (is_right)
    text_add(verdict->evidence, "On the interpreter, its PTX runs clean and gives what -O0 does.");
  bool by_driver = inquiry->test->kernel->origin->jit && !verdict->bad;
  verdict->stage = toolchain_kind_name(by_driver ? TOOLCHAIN_DRIVER : TOOLCHAIN_PTXAS);
  conclude(inquiry, VERDICT_MISCOMPILE,
           "Both come from one PTX, and repeat. Neither what registers and memory start as nor the "
           "places of threads change the result.");
}

// Samples

static void pass_over(Inquiry *inquiry, const char *words, const Result *result) {
  text_set(&inquiry->verdict->reason, "%s%s", words, result_words(result));
}

// Returns true if the sample settles the kernel's verdict.
static bool judge_sample(Inquiry *inquiry) {
  // Changing the launch that the replayer holds costs more than a run.
  static GMutex turn;
  KernelVerdict *verdict = inquiry->verdict;
  g_auto(Pair) pair = {0};
  g_autoptr(Result) mirrored = NULL;
  g_mutex_lock(&turn);
  pair.bad = run(inquiry, inquiry->shipped);
  bool faithful = launch_is_faithful(inquiry->test, pair.bad);
  if (faithful)
    pair.good = run(inquiry, verdict->good);
  if (faithful && pair.good->status == STATUS_OK && inquiry->mirrored && !inquiry->compared)
    mirrored = run(inquiry, inquiry->mirrored);
  g_mutex_unlock(&turn);

  if (!faithful && pair.bad->status != STATUS_OK) {
    pass_over(inquiry, "its replay did not run to its end: ", pair.bad);
    return !verdict->test->sample->fault;
  }
  if (!faithful) {
    const char *order = kernel_explain_order(inquiry->test);
    text_set(&verdict->reason, "%s",
             order ? order : "its replay does not give what the program got");
    return find_race(inquiry);
  }
  // An earlier kernel may have given it bad indices, and a sample may lack memory that it reads.
  if (pair.good->status == STATUS_FAULT && pair.bad->status == STATUS_FAULT)
    return excuse(inquiry, VERDICT_AGREE,
                  "it faults even at ptxas -O0, through its own code or the data that it is given");
  if (pair.good->status != STATUS_OK) {
    pass_over(inquiry, "it does not run at ptxas -O0: ", pair.good);
    return true;
  }
  inquiry->compared++;
  if (!same(inquiry, pair.bad, pair.good)) {
    explain(inquiry, &pair);
    return verdict->verdict != VERDICT_FLOAT_VARIATION;
  }
  if (mirrored && mirrored->status == STATUS_OK && !same(inquiry, mirrored, pair.good))
    return find_race(inquiry);
  return false;
}

// The version that built the kernel, or else the usual one.
static const Toolchain *choose_ptxas(const Origin *origin, const Toolchains *set) {
  const GPtrArray *tools = toolchains_all(set);
  const Toolchain *usual = toolchains_for(set, JOB_ASSEMBLE);
  for (guint i = 0; origin->ptxas_path && i < tools->len; i++) {
    const Toolchain *tool = tools->pdata[i];
    g_autofree char *real = realpath(tool->path, NULL);
    if (g_strcmp0(real, origin->ptxas_path) == 0)
      return tool;
  }
  if (!origin->ptxas_version)
    return usual;
  g_autofree char *release = g_strconcat(origin->ptxas_version, ".", NULL);
  if (usual && g_str_has_prefix(usual->version, release))
    return usual;
  for (guint i = 0; i < tools->len; i++) {
    const Toolchain *tool = tools->pdata[i];
    if (toolchain_is(tool, TRAIT_ASSEMBLER) && toolchain_makes_cubins(tool) &&
        g_str_has_prefix(tool->version, release))
      return tool;
  }
  return usual;
}

static bool prepare(Inquiry *inquiry, GError **error) {
  Test *test = inquiry->test;
  const Runner *runner = inquiry->runner;
  const Toolchain *tool = choose_ptxas(test->kernel->origin, runner->toolchains);
  if (!tool)
    tool = toolchains_for(runner->toolchains, JOB_JIT);
  if (!tool)
    return wd_fail(error, WD_ERROR_UNTESTED, "there is nothing to assemble PTX with; %s",
                   toolchain_job_advice(JOB_ASSEMBLE));
  inquiry->unoptimised = test_build_for(test, runner, tool, false, NULL);
  inquiry->optimised = test_build_for(test, runner, tool, true, NULL);
  inquiry->shipped = launch_shipped(test);
  inquiry->verdict->bad_name = g_strdup(inquiry->shipped->name);
  inquiry->verdict->good = compile(inquiry, test, inquiry->unoptimised, PTX_UNPROBED);
  if (!kernel_explain_order(test))
    inquiry->mirrored = compile(inquiry, test, inquiry->unoptimised, PTX_MIRRORED);
  return true;
}

bool kernel_sanitize(KernelVerdict *verdict, const Runner *runner, GError **error) {
  g_autoptr(Evidence) evidence = evidence_new();
  if (!evidence_from_sanitizer(verdict->test, NULL, runner, evidence, error))
    return false;
  evidence_weigh(evidence);
  if (!evidence->bugs->len)
    return true;
  g_autofree char *title = launch_title(verdict->test);
  g_ptr_array_set_size(verdict->evidence, 0);
  text_add(verdict->evidence, "%s: %s", title, (char *)evidence->bugs->pdata[0]);
  verdict->verdict = VERDICT_KERNEL_BUG;
  return true;
}

bool kernel_judge(KernelVerdict *verdict, const CheckOptions *options, const Runner *runner,
                  GError **error) {
  g_auto(Inquiry) inquiry = {verdict, verdict->test, options, .runner = runner};
  if (!prepare(&inquiry, error))
    return false;
  const GPtrArray *samples = verdict->test->kernel->recorded->samples;
  const Sample *shown = samples->pdata[0];
  verdict->verdict = VERDICT_AGREE;
  bool settled = false;
  for (guint i = 0; i < samples->len && !settled && !inquiry.error; i++) {
    verdict->test->sample = samples->pdata[i];
    settled = judge_sample(&inquiry);
    if (settled)
      shown = verdict->test->sample;
  }
  verdict->test->sample = shown;
  if (inquiry.error) {
    g_propagate_error(error, g_steal_pointer(&inquiry.error));
    return false;
  }
  if (verdict->verdict == VERDICT_AGREE && !inquiry.compared)
    verdict->verdict = VERDICT_UNTESTED;
  return true;
}
