// Looks for the user's own bugs on the GPU: in failures, at guard pages, and with probes, which are
// changes that a correct kernel cannot tell.
#include "harness/base/error.h"
#include "harness/check/lineup.h"
#include "harness/check/parallel.h"

// Failures

typedef struct {
  guint tried, failed;
  const Entry *example;
} Tally;

static bool was_launched(const Entry *entry) {
  return entry->seen->kind == OBSERVED_RAN || entry->seen->kind >= OBSERVED_FAULT;
}

static void read_failures(const Lineup *lineup, Evidence *evidence) {
  Tally faults = {0}, refusals = {0};
  for (guint i = 0; i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    bool faulted = entry->seen->kind == OBSERVED_FAULT;
    bool refused = entry->optimised && entry->seen->kind == OBSERVED_REFUSED;
    faults.tried += was_launched(entry);
    faults.failed += faulted;
    refusals.tried += was_launched(entry) && entry->optimised;
    refusals.failed += refused;
    if (refused && !refusals.example)
      refusals.example = entry;
  }
  for (guint i = 0; faults.failed >= MIN(2, faults.tried) && i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (!entry->optimised && entry->seen->kind == OBSERVED_RAN)
      evidence_report(evidence, CHECK_FAULT, entry->build, NULL);
    if (!entry->optimised && entry->seen->kind == OBSERVED_FAULT)
      evidence_report(
          evidence, CHECK_FAULT, entry->build,
          g_strdup_printf("It faults in %u of %u builds, even unoptimised with `%s`: %s.",
                          faults.failed, faults.tried, entry->name, entry->seen->message));
  }
  if (refusals.example && refusals.failed >= MIN(2, refusals.tried))
    text_add(evidence->bugs, "A launch fails in %u of %u optimised builds, as with `%s`: %s.%s",
             refusals.failed, refusals.tried, refusals.example->name,
             refusals.example->seen->message,
             text_has(refusals.example->seen->message, "OutOfResources|OUT_OF_RESOURCES")
                 ? " The kernel needs too many registers for such blocks; use smaller ones, or "
                   "__launch_bounds__."
                 : "");
}

static bool try_guard_pages(const Lineup *lineup, Evidence *evidence, GError **error) {
  Tally tally = {0};
  for (guint i = 0; i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (entry->seen->kind != OBSERVED_RAN || entry->optimised)
      continue;
    g_autoptr(Observation) seen =
        subject_run(&lineup->subject, entry->artifact, lineup->rig,
                    &(RunManner){SUBJECT_POISON, .guard_end = true}, error);
    if (!seen)
      return false;
    if (seen->kind != OBSERVED_RAN &&
        (seen->kind != OBSERVED_FAULT || strstr(seen->message, "(716)"))) {
      text_add(evidence->unchecked,
               "Guard pages after the buffers: the kernel needs more alignment "
               "than their sizes leave them, or did not run.");
      return true;
    }
    tally.tried++;
    char *finding = NULL;
    if (seen->kind == OBSERVED_FAULT)
      finding = g_strdup_printf("The kernel goes out of bounds, past the end of a buffer: with an "
                                "unmapped page there, `%s` faults: %s.",
                                entry->name, seen->message);
    tally.failed += finding != NULL;
    evidence_report(evidence, CHECK_GUARD_PAGES, entry->build, finding);
  }
  if (tally.tried && !tally.failed) {
    evidence->cleared |= CLEAR_OF_OVERRUNS;
    text_add(evidence->notes, "Guard pages at both ends of each buffer are not touched.");
  }
  return true;
}

bool probe_failures(const Lineup *lineup, Evidence *evidence, GError **error) {
  read_failures(lineup, evidence);
  if (evidence_has_finding(evidence) || !lineup->subject.c || !lineup->reference)
    return true;
  if (!try_guard_pages(lineup, evidence, error))
    return false;
  for (guint i = 0; i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (entry->flake || entry->optimised || entry->seen->kind != OBSERVED_RAN)
      continue;
    if (!evidence_of_poison(&lineup->subject, entry->artifact, lineup->rig, entry->seen, evidence,
                            error))
      return false;
  }
  return true;
}

// Probes

typedef enum {
  FLAG_NONE,
  FLAG_WRAP,
  FLAG_ALIASING,
  FLAG_TRAPS,
  FLAG_RESTRICT,
  FLAG_COUNT
} FlagProbe;

#define CHECKS                                                                                     \
  "signed-integer-overflow,shift-exponent,integer-divide-by-zero,float-cast-overflow,bool,enum,"   \
  "builtin,return,unreachable"
static const struct {
  const char *flags[5], *cause;
} flag_probes[FLAG_COUNT] = {
    [FLAG_WRAP] = {{"-fwrapv"}, "A signed integer may overflow"},
    [FLAG_ALIASING] = {{"-fno-strict-aliasing"}, "The source may break the aliasing rules"},
    [FLAG_TRAPS] = {{"-Xclang", "-fsanitize=" CHECKS, "-Xclang", "-fsanitize-trap=" CHECKS}},
    [FLAG_RESTRICT] = {{"-D__restrict__=", "-D__restrict="}},
};

typedef struct {
  Entry *entry;
  PtxProbe probe;
  FlagProbe flag;
  Observation *seen; // NULL if it did not compile or did not repeat.
} Job;

typedef struct {
  const Lineup *lineup;
  GArray *jobs;
} Work;

// The entry's front end, with more flags, and an assembler that does not optimise.
static Build *probe_build(const Lineup *lineup, const Entry *entry, FlagProbe flag) {
  const Build *build = entry->build;
  g_autoptr(GPtrArray) flags = words_new();
  words_add(flags, (const char *const *)build->front.flags);
  words_add(flags, flag_probes[flag].flags);
  if (flag == FLAG_RESTRICT)
    return build_new(build->front.tool, words_get(flags), build->assembler.tool,
                     (const char *const *)build->assembler.flags);
  const Toolchain *assembler = toolchains_default(lineup->rig->set, TOOLCHAIN_PTXAS);
  if (!assembler)
    assembler = toolchains_default(lineup->rig->set, TOOLCHAIN_DRIVER);
  return assembler ? build_new(build->front.tool, words_get(flags), assembler,
                               (const char *[]){"-O0", NULL})
                   : NULL;
}

static bool run_job(void *context, guint index, GError **error) {
  const Work *work = context;
  Job *job = &g_array_index(work->jobs, Job, index);
  const Subject *subject = &work->lineup->subject;
  const Rig *rig = work->lineup->rig;
  g_autoptr(Build) build = probe_build(work->lineup, job->entry, job->flag);
  if (!build)
    return true;
  g_autoptr(Artifact) artifact =
      subject->c && !job->flag
          ? kernel_reassemble(subject, job->entry->artifact, build, job->probe, rig, NULL)
          : subject_compile_probed(subject, build, job->probe, rig, NULL);
  if (!artifact)
    return !process_interrupted() || wd_fail(error, WD_ERROR_INTERRUPTED, "interrupted");
  g_autofree char *flake = NULL;
  g_autoptr(Observation) seen =
      evidence_observe(subject, artifact, rig, subject->c ? 3 : 2, &flake, error);
  if (!seen)
    return false;
  if (!flake && (seen->kind == OBSERVED_RAN || seen->kind == OBSERVED_FAULT))
    job->seen = g_steal_pointer(&seen);
  return true;
}

static void add_job(GArray *jobs, Entry *entry, PtxProbe probe, FlagProbe flag) {
  g_array_append_val(jobs, ((Job){entry, probe, flag, NULL}));
}

// A keyword in a header is not in sight, so a source that includes its own may have any.
static bool may_use_restrict(const Subject *subject) {
  if (subject->ptx)
    return false;
  return !subject->source || *subject->sources ||
         text_has(subject->source, "__restrict|^\\s*#\\s*include\\s*\"");
}

// A case's unoptimised builds are always probed. A program's take seconds each, so they are probed
// only as `witnesses`, once another build's probes have found something.
static void plan_jobs(const Lineup *lineup, Entry *entry, const Evidence *evidence, bool witnesses,
                      GArray *jobs) {
  const Subject *subject = &lineup->subject;
  if (!entry->build || !entry->has_ptx || entry->probed.build)
    return;
  bool unoptimised = !entry->optimised && entry->seen->kind == OBSERVED_RAN;
  if (entry->difference || (unoptimised && (subject->c || witnesses)))
    for (int probe = PTX_UNPROBED; probe <= PTX_MIRRORED; probe++)
      add_job(jobs, entry, (PtxProbe)probe, FLAG_NONE);
  if (witnesses)
    return;
  bool clang = entry_is_clang(entry);
  if (clang && unoptimised && !(evidence->cleared & CLEAR_OF_BAD_ARITHMETIC) &&
      (subject->c || lineup_has_differences(lineup)))
    add_job(jobs, entry, PTX_UNPROBED, FLAG_TRAPS);
  if (!entry->difference)
    return;
  add_job(jobs, entry, PTX_COPIED, FLAG_NONE);
  if (!subject->ptx && !(evidence->cleared & CLEAR_OF_BAD_CALLS))
    add_job(jobs, entry, PTX_ARITHMETIC_GUARDED, FLAG_NONE);
  if (!subject->ptx && !(evidence->cleared & CLEAR_OF_BAD_CALLS) &&
      subject->kind != SUBJECT_PROJECT)
    add_job(jobs, entry, PTX_ABS_GUARDED, FLAG_NONE);
  if (clang && entry->optimised) {
    add_job(jobs, entry, PTX_UNPROBED, FLAG_WRAP);
    add_job(jobs, entry, PTX_UNPROBED, FLAG_ALIASING);
  }
  if (may_use_restrict(subject))
    add_job(jobs, entry, PTX_UNPROBED, FLAG_RESTRICT);
}

// Whether a change between the two would mean something: the order of threads cannot explain it.
static bool can_compare(const Lineup *lineup, const Entry *entry, const Observation *probed,
                        const Observation *base) {
  if (!probed || !base || base->kind != OBSERVED_RAN)
    return false;
  if (entry->traits & (PTX_ORDERED_ATOMIC | PTX_UNSTEADY))
    return false;
  return !observation_differs_in_timings(&lineup->subject, probed, base);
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

static void read_ptx_probes(const Lineup *lineup, const Entry *entry, Evidence *evidence) {
  for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
    const Observation *probed = entry->probed.seen[comparisons[i].probe];
    const Observation *base = entry->probed.seen[comparisons[i].base];
    if (!can_compare(lineup, entry, probed, base))
      continue;
    g_autofree char *difference = observation_describe(&lineup->subject, probed, base);
    char *finding =
        difference ? g_strdup_printf("%s, %s.", comparisons[i].words, difference) : NULL;
    evidence_report(evidence, comparisons[i].kind, entry->build, finding);
  }
}

static void read_traps(const Lineup *lineup, const Job *job, Evidence *evidence) {
  if (!job->seen)
    return;
  if (job->seen->kind == OBSERVED_RAN) {
    evidence->cleared |= CLEAR_OF_BAD_ARITHMETIC;
    text_add(evidence->notes, "clang's checks find no signed overflow, bad shift or conversion, "
                              "division by zero, or invalid bool or enum.");
    return;
  }
  // A build that is wrong itself may have made the bad value, and a program's libraries may.
  bool sure = lineup->subject.c && !job->entry->difference;
  text_add(sure ? evidence->bugs : evidence->doubts,
           "The kernel traps under clang's checks for undefined behaviour: a signed integer "
           "overflows, a shift or a conversion is out of range, a divisor is zero, a bool or an "
           "enum has an invalid value, or a function returns nothing.");
}

static void read_flag_probe(const Lineup *lineup, const Job *job, Evidence *evidence) {
  const Subject *subject = &lineup->subject;
  if (job->flag == FLAG_RESTRICT) {
    if (!job->seen || observation_same(subject, job->seen, lineup->reference->seen))
      text_add(evidence->doubts, "The difference does not show without __restrict__, so pointers "
                                 "that promise not to overlap may do so.");
    return;
  }
  const Observation *usual = job->entry->probed.seen[PTX_UNPROBED];
  if (!can_compare(lineup, job->entry, usual, job->seen))
    return;
  g_autofree char *difference = observation_describe(subject, usual, job->seen);
  if (!difference || (job->flag == FLAG_WRAP && evidence->cleared & CLEAR_OF_BAD_ARITHMETIC))
    return;
  // A flag may also steer clang round a bug of its own, so this proves nothing by itself.
  text_add(evidence->doubts, "%s: even with ptxas -O0, without clang's %s, %s.",
           flag_probes[job->flag].cause, flag_probes[job->flag].flags[0], difference);
}

static bool run_jobs(Lineup *lineup, Evidence *evidence, bool witnesses, GError **error) {
  g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
  for (guint i = 0; i < lineup->entries->len; i++)
    plan_jobs(lineup, lineup->entries->pdata[i], evidence, witnesses, jobs);
  bool ok = parallel_run(jobs->len, run_job, &(Work){lineup, jobs}, error);
  for (guint i = 0; i < jobs->len; i++) {
    Job *job = &g_array_index(jobs, Job, i);
    if (job->flag == FLAG_TRAPS)
      read_traps(lineup, job, evidence);
    if (job->flag != FLAG_NONE)
      continue;
    job->entry->probed.seen[job->probe] = g_steal_pointer(&job->seen);
    if (job->probe != PTX_MIRRORED)
      continue;
    job->entry->probed.build = probe_build(lineup, job->entry, FLAG_NONE);
    read_ptx_probes(lineup, job->entry, evidence);
  }
  for (guint i = 0; i < jobs->len; i++) {
    Job *job = &g_array_index(jobs, Job, i);
    if (job->flag != FLAG_NONE && job->flag != FLAG_TRAPS)
      read_flag_probe(lineup, job, evidence);
    observation_free(job->seen);
  }
  return ok;
}

bool probe_builds(Lineup *lineup, Evidence *evidence, GError **error) {
  if (!run_jobs(lineup, evidence, false, error))
    return false;
  return !evidence_has_finding(evidence) || run_jobs(lineup, evidence, true, error);
}
