// Looks for the user's own bugs in failures, at guard pages, and with probes, which are changes
// that a correct kernel cannot tell. The probes for unset values and races are only for code that
// the interpreter cannot run: programs, very large launches, and instructions that it lacks.
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/check/comparison.h"
#include "harness/toolchain/derive.h"

// Failures

typedef struct {
  guint tried, failed;
  const Compared *example;
} Tally;

static bool was_launched(const Compared *entry) {
  Status status = entry->seen->status;
  return status == STATUS_OK || status == STATUS_FAULT || status == STATUS_HANG ||
         status == STATUS_REFUSED;
}

static void read_failures(const Comparison *comparison, Evidence *evidence) {
  Tally faults = {0}, refusals = {0};
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    bool faulted = entry->seen->status == STATUS_FAULT && !entry->seen->interpreted;
    bool refused = entry->optimised && entry->seen->status == STATUS_REFUSED;
    faults.tried += was_launched(entry);
    faults.failed += faulted;
    refusals.tried += was_launched(entry) && entry->optimised;
    refusals.failed += refused;
    if (refused && !refusals.example)
      refusals.example = entry;
  }
  bool is_common = faults.failed && faults.failed >= MIN(2, faults.tried);
  for (guint i = 0; is_common && i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (!entry->optimised && entry->seen->status == STATUS_OK)
      evidence_report(evidence, CHECK_FAULT, entry->build, NULL);
    if (!entry->optimised && entry->seen->status == STATUS_FAULT)
      evidence_report(
          evidence, CHECK_FAULT, entry->build,
          g_strdup_printf("It faults in %u of %u builds, even unoptimised with `%s`: %s.",
                          faults.failed, faults.tried, entry->name, entry->seen->detail));
  }
  if (refusals.example && refusals.failed >= MIN(2, refusals.tried))
    text_add(evidence->bugs, "A launch fails in %u of %u optimised builds, as with `%s`: %s.%s",
             refusals.failed, refusals.tried, refusals.example->name,
             refusals.example->seen->detail,
             refusals.example->seen->fault.cause == FAULT_OUT_OF_RESOURCES
                 ? " The kernel needs too many registers for such blocks; use smaller ones, or "
                   "__launch_bounds__."
                 : "");
}

// A buffer that ends against a page need not be aligned as CUDA's are. A kernel that looks at its
// address may then fail an assertion, or round it up and so pass the end.
static bool shows_overrun(const Comparison *comparison, const Result *guarded) {
  if (guarded->status != STATUS_FAULT || guarded->fault.cause == FAULT_MISALIGNED)
    return false;
  return !(comparison_traits(comparison) & PTX_ADDRESS_BITS);
}

static bool try_guard_pages(const Comparison *comparison, Evidence *evidence, GError **error) {
  Tally tally = {0};
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->seen->status != STATUS_OK || entry->optimised)
      continue;
    g_autoptr(Result) seen = test_run(comparison->test, entry->artifact, comparison->runner,
                                      &(RunManner){TEST_POISON, .guard_end = true}, error);
    if (!seen)
      return false;
    if (seen->status != STATUS_OK && !shows_overrun(comparison, seen)) {
      text_add(evidence->unchecked,
               "Guard pages after the buffers: the kernel may need more alignment "
               "than their sizes leave them, or did not run.");
      return true;
    }
    tally.tried++;
    char *finding = NULL;
    if (seen->status == STATUS_FAULT)
      finding = g_strdup_printf("The kernel goes out of bounds, past the end of a buffer: with an "
                                "unmapped page there, `%s` faults: %s.",
                                entry->name, seen->detail);
    tally.failed += finding != NULL;
    evidence_report(evidence, CHECK_GUARD_PAGES, entry->build, finding);
  }
  if (tally.tried && !tally.failed) {
    evidence->cleared |= CLEAR_OF_OVERRUNS;
    text_add(evidence->notes, "Guard pages at both ends of each buffer are not touched.");
  }
  return true;
}

bool probe_failures(const Comparison *comparison, Evidence *evidence, GError **error) {
  read_failures(comparison, evidence);
  if (evidence_has_finding(evidence) || !comparison->test->c || !comparison->reference)
    return true;
  if (runner_has_gpu(comparison->runner) && !try_guard_pages(comparison, evidence, error))
    return false;
  for (guint i = 0; i < comparison->entries->len; i++) {
    const Compared *entry = comparison->entries->pdata[i];
    if (entry->flake || entry->optimised || entry->seen->status != STATUS_OK)
      continue;
    if (!evidence_of_poison(comparison->test, entry->artifact, comparison->runner, entry->seen,
                            evidence, error))
      return false;
  }
  return true;
}

// Probes

static const char *const flag_causes[FLAG_COUNT] = {
    [FLAG_WRAP] = "A signed integer may overflow",
    [FLAG_ALIASING] = "The source may break the aliasing rules",
};

typedef struct {
  Compared *entry;
  PtxProbe probe;
  FlagProbe flag;
  Result *seen; // NULL if it did not compile or did not repeat.
} Job;

typedef struct {
  const Comparison *comparison;
  GArray *jobs;
} Work;

const Toolchain *probe_assembler(const Runner *runner) {
  const Toolchain *ptxas = toolchains_for(runner->toolchains, JOB_ASSEMBLE);
  return ptxas ? ptxas : toolchains_for(runner->toolchains, JOB_JIT);
}

// The entry's front end, with more flags, and an assembler that does not optimise.
static Build *probe_build(const Comparison *comparison, const Compared *entry, FlagProbe flag) {
  g_autoptr(Build) flagged = build_with_probe(entry->build, flag);
  if (flag == FLAG_RESTRICT || runner_interprets(comparison->runner))
    return g_steal_pointer(&flagged);
  const Toolchain *assembler = probe_assembler(comparison->runner);
  return assembler ? build_through_ptxas(flagged, assembler, 0) : NULL;
}

static bool run_job(void *context, guint index, GError **error) {
  const Work *work = context;
  Job *job = &g_array_index(work->jobs, Job, index);
  const Test *test = work->comparison->test;
  const Runner *runner = work->comparison->runner;
  g_autoptr(Build) build = probe_build(work->comparison, job->entry, job->flag);
  if (!build)
    return true;
  g_autoptr(GError) cause = NULL;
  g_autoptr(Artifact) artifact = NULL;
  if (test->c && !job->flag)
    artifact = case_reassemble(test, job->entry->artifact, build, job->probe, runner, &cause);
  else
    artifact = test_compile_probed(test, build, job->probe, runner, &cause);
  if (cause && (cause->code == WD_ERROR_MACHINE || cause->code == WD_ERROR_INTERRUPTED)) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (!artifact)
    return true;
  g_autofree char *flake = NULL;
  guint runs = MIN(test_runs_needed(test, runner), test->c ? 3U : 2U);
  g_autoptr(Result) seen = evidence_observe(test, artifact, runner, runs, &flake, error);
  if (!seen)
    return false;
  // A program that takes its seed from the clock repeats itself within a second.
  if (!flake && !test->c && seen->status == STATUS_OK && comparison_has_flake(work->comparison)) {
    g_usleep(G_USEC_PER_SEC);
    g_autoptr(Result) later = test_run(test, artifact, runner, NULL, error);
    if (!later)
      return false;
    flake = test_describe(test, later, seen);
  }
  if (!flake && (seen->status == STATUS_OK || seen->status == STATUS_FAULT))
    job->seen = g_steal_pointer(&seen);
  return true;
}

static void add_job(GArray *jobs, Compared *entry, PtxProbe probe, FlagProbe flag) {
  g_array_append_val(jobs, ((Job){entry, probe, flag, NULL}));
}

static bool may_use_restrict(const Test *test, const Runner *runner) {
  return !test->ptx && (!test->source || test_mentions(test, runner->toolchains, "__restrict"));
}

// Where the interpreter has seen all, its rules of evidence count and a probe adds nothing. But
// what a probe finds in another front end's code needs witnesses that were probed in the same way.
static bool needs_ptx_probes(const Comparison *comparison, const Compared *entry, bool witnesses) {
  if (!runner_has_gpu(comparison->runner))
    return false;
  if (witnesses && !entry->optimised)
    return true;
  return !entry->inspection || entry->inspection->gap;
}

// A case's unoptimised builds are always probed. A program's take seconds each, so they are probed
// only as `witnesses`, once another build's probes have found something.
static void plan_jobs(const Comparison *comparison, Compared *entry, const Evidence *evidence,
                      bool witnesses, GArray *jobs) {
  const Test *test = comparison->test;
  if (!entry->build || !entry->has_ptx || entry->probed.build)
    return;
  if (test->source && entry->seen->idle) // No probe can change a program that launches no kernel.
    return;
  bool unoptimised = !entry->optimised && entry->seen->status == STATUS_OK;
  bool is_wanted = entry->difference || (unoptimised && (test->c || witnesses));
  if (is_wanted && needs_ptx_probes(comparison, entry, witnesses)) {
    for (int probe = PTX_UNPROBED; probe <= PTX_MIRRORED; probe++)
      add_job(jobs, entry, (PtxProbe)probe, FLAG_NONE);
  } else if (entry->difference && !witnesses) {
    add_job(jobs, entry, PTX_UNPROBED, FLAG_NONE);
  }
  if (witnesses)
    return;
  if (build_takes_probe(entry->build, FLAG_TRAPS) && unoptimised &&
      !(evidence->cleared & CLEAR_OF_BAD_ARITHMETIC) &&
      (test->c || comparison_has_differences(comparison)))
    add_job(jobs, entry, PTX_UNPROBED, FLAG_TRAPS);
  if (!entry->difference)
    return;
  if (!test->ptx && !(evidence->cleared & CLEAR_OF_BAD_CALLS))
    add_job(jobs, entry, PTX_ARITHMETIC_GUARDED, FLAG_NONE);
  if (!test->ptx && !(evidence->cleared & CLEAR_OF_BAD_CALLS) && test->source)
    add_job(jobs, entry, PTX_ABS_GUARDED, FLAG_NONE);
  for (FlagProbe flag = FLAG_WRAP; flag <= FLAG_ALIASING; flag++)
    if (entry->optimised && build_takes_probe(entry->build, flag))
      add_job(jobs, entry, PTX_UNPROBED, flag);
  if (may_use_restrict(test, comparison->runner))
    add_job(jobs, entry, PTX_UNPROBED, FLAG_RESTRICT);
}

// Whether a change between the two would mean something: the order of threads cannot explain it.
static bool can_compare(const Comparison *comparison, const Compared *entry, const Result *probed,
                        const Result *base) {
  if (!probed || !base || base->status != STATUS_OK)
    return false;
  if (entry->traits & (PTX_ORDERED_ATOMIC | PTX_UNSTEADY))
    return false;
  return !test_differs_in_timings(comparison->test, probed, base);
}

static const struct {
  CheckKind kind;
  PtxProbe probe, base;
  const char *words;
} comparisons[] = {
    {CHECK_DIRT, PTX_START_DIRTY, PTX_START_ZEROED,
     "The kernel reads an uninitialised variable, or local or shared memory that it has not "
     "written: when these start with another pattern"},
    {CHECK_ORDER, PTX_MIRRORED, PTX_UNPROBED, "Threads race: when they take each other's places"},
};

static void read_ptx_probes(const Comparison *comparison, const Compared *entry,
                            Evidence *evidence) {
  for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
    const Result *probed = entry->probed.seen[comparisons[i].probe];
    const Result *base = entry->probed.seen[comparisons[i].base];
    if (!can_compare(comparison, entry, probed, base))
      continue;
    g_autofree char *difference = test_describe(comparison->test, probed, base);
    char *finding =
        difference ? g_strdup_printf("%s, %s.", comparisons[i].words, difference) : NULL;
    evidence_report(evidence, comparisons[i].kind, entry->build, finding);
  }
}

static void read_traps(const Comparison *comparison, const Job *job, Evidence *evidence) {
  if (!job->seen)
    return;
  if (job->seen->status == STATUS_OK) {
    evidence->cleared |= CLEAR_OF_BAD_ARITHMETIC;
    text_add(evidence->notes, "clang's checks find no signed overflow, bad shift or conversion, "
                              "division by zero, or invalid bool or enum.");
    return;
  }
  // A build that is wrong itself may have made the bad value, and a program's libraries may.
  bool sure = comparison->test->c && !job->entry->difference;
  // So may an unset value whose result is dropped, as in the unused part of a tile.
  if (job->seen->interpreted && job->seen->interpreted->path_marks & PTX_UNSET)
    sure = false;
  text_add(sure ? evidence->bugs : evidence->doubts,
           "The kernel traps under clang's checks for undefined behaviour: a signed integer "
           "overflows, a shift or a conversion is out of range, a divisor is zero, a bool or an "
           "enum has an invalid value, or a function returns nothing.");
}

static void read_flag_probe(const Comparison *comparison, const Job *job, Evidence *evidence) {
  const Test *test = comparison->test;
  if (job->flag == FLAG_RESTRICT) {
    if (!job->seen)
      text_add(evidence->doubts, "It could not be tried without __restrict__.");
    else if (test_same(test, job->seen, comparison->reference->seen))
      text_add(evidence->doubts, "The difference does not show without __restrict__, so pointers "
                                 "that promise not to overlap may do so.");
    return;
  }
  const Result *usual = job->entry->probed.seen[PTX_UNPROBED];
  if (!can_compare(comparison, job->entry, usual, job->seen))
    return;
  g_autofree char *difference = test_describe(test, usual, job->seen);
  if (!difference || (job->flag == FLAG_WRAP && evidence->cleared & CLEAR_OF_BAD_ARITHMETIC))
    return;
  // A flag may also steer clang round a bug of its own, so this proves nothing by itself.
  g_autofree char *flag = build_probe_name(job->entry->build, job->flag);
  text_add(evidence->doubts, "%s: even with ptxas -O0, without %s, %s.", flag_causes[job->flag],
           flag, difference);
}

static bool run_jobs(Comparison *comparison, Evidence *evidence, bool witnesses, GError **error) {
  g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
  for (guint i = 0; i < comparison->entries->len; i++)
    plan_jobs(comparison, comparison->entries->pdata[i], evidence, witnesses, jobs);
  bool ok = parallel_run(jobs->len, run_job, &(Work){comparison, jobs}, error);
  for (guint i = 0; i < jobs->len; i++) {
    Job *job = &g_array_index(jobs, Job, i);
    if (job->flag == FLAG_TRAPS)
      read_traps(comparison, job, evidence);
    if (job->flag != FLAG_NONE)
      continue;
    job->entry->probed.seen[job->probe] = g_steal_pointer(&job->seen);
    if (job->probe != PTX_MIRRORED)
      continue;
    job->entry->probed.build = probe_build(comparison, job->entry, FLAG_NONE);
    read_ptx_probes(comparison, job->entry, evidence);
  }
  for (guint i = 0; i < jobs->len; i++) {
    Job *job = &g_array_index(jobs, Job, i);
    if (job->flag != FLAG_NONE && job->flag != FLAG_TRAPS)
      read_flag_probe(comparison, job, evidence);
    result_free(job->seen);
  }
  return ok;
}

bool probe_builds(Comparison *comparison, Evidence *evidence, GError **error) {
  if (!run_jobs(comparison, evidence, false, error))
    return false;
  return !evidence_has_finding(evidence) || run_jobs(comparison, evidence, true, error);
}
