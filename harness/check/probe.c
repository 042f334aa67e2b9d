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

// clang has miscompiled at -O0, so its builds count only where there are no others.
static bool speaks_for_source(const Lineup *lineup, const Entry *entry) {
  for (guint i = 0; entry_is_clang(entry) && i < lineup->entries->len; i++) {
    const Entry *other = lineup->entries->pdata[i];
    if (!entry_is_clang(other) && other->seen->kind == OBSERVED_RAN)
      return false;
  }
  return !entry->optimised;
}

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
    if (faulted && !faults.example && speaks_for_source(lineup, entry))
      faults.example = entry;
    refusals.tried += was_launched(entry) && entry->optimised;
    refusals.failed += refused;
    if (refused && !refusals.example)
      refusals.example = entry;
  }
  if (faults.example && faults.failed >= MIN(2, faults.tried))
    text_add(evidence->bugs, "It faults in %u of %u builds, even unoptimised with `%s`: %s.",
             faults.failed, faults.tried, faults.example->name, faults.example->seen->message);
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
  g_autofree char *fault = NULL;
  for (guint i = 0; tally.failed < 2 && i < lineup->entries->len; i++) {
    const Entry *entry = lineup->entries->pdata[i];
    if (entry->seen->kind != OBSERVED_RAN || !speaks_for_source(lineup, entry))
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
    if (seen->kind == OBSERVED_FAULT && tally.failed++ == 0)
      fault = g_strdup_printf("`%s` faults: %s", entry->name, seen->message);
  }
  if (fault) {
    text_add(
        evidence->bugs,
        "The kernel goes out of bounds, past the end of a buffer: with an unmapped page there, %s.",
        fault);
  } else if (tally.tried) {
    evidence->cleared |= CLEAR_OF_OVERRUNS;
    text_add(evidence->notes, "Guard pages at both ends of each buffer are not touched.");
  }
  return true;
}

bool probe_failures(const Lineup *lineup, Evidence *evidence, GError **error) {
  read_failures(lineup, evidence);
  const Entry *reference = lineup->reference;
  if (evidence->bugs->len || !lineup->subject.c || !reference)
    return true;
  return try_guard_pages(lineup, evidence, error) &&
         (reference->flake || reference->optimised ||
          evidence_of_poison(&lineup->subject, reference->artifact, lineup->rig, reference->seen,
                             evidence, error));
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

#define CHECKS "signed-integer-overflow,shift-exponent,integer-divide-by-zero"
static const struct {
  const char *flags[5], *cause;
} flag_probes[FLAG_COUNT] = {
    [FLAG_WRAP] = {{"-fwrapv"}, "A signed integer overflows"},
    [FLAG_ALIASING] = {{"-fno-strict-aliasing"}, "The source breaks the aliasing rules"},
    [FLAG_TRAPS] = {{"-Xclang", "-fsanitize=" CHECKS, "-Xclang", "-fsanitize-trap=" CHECKS}},
    [FLAG_RESTRICT] = {{"-D__restrict__="}},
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

static void plan_jobs(const Lineup *lineup, Entry *entry, const Evidence *evidence, GArray *jobs) {
  const Subject *subject = &lineup->subject;
  bool routine = subject->c && !entry->optimised && entry->seen->kind == OBSERVED_RAN;
  if (!entry->build || !entry->has_ptx || !(entry->difference || routine))
    return;
  for (int probe = 0; probe < (entry->difference ? PTX_PROBE_COUNT : PTX_COPIED); probe++)
    g_array_append_val(jobs, ((Job){entry, (PtxProbe)probe, FLAG_NONE, NULL}));
  const bool wanted[FLAG_COUNT] = {
      [FLAG_WRAP] = entry_is_clang(entry) && entry->optimised,
      [FLAG_ALIASING] = entry_is_clang(entry) && entry->optimised,
      [FLAG_TRAPS] =
          entry_is_clang(entry) && routine && !(evidence->cleared & CLEAR_OF_BAD_ARITHMETIC),
      [FLAG_RESTRICT] = entry->difference && !subject->ptx &&
                        (!subject->source || strstr(subject->source, "__restrict__")),
  };
  for (int flag = 0; flag < FLAG_COUNT; flag++)
    if (wanted[flag])
      g_array_append_val(jobs, ((Job){entry, PTX_UNPROBED, (FlagProbe)flag, NULL}));
}

// NULL unless both are known and differ in a way that the order of threads cannot explain.
static char *change(const Lineup *lineup, const Entry *entry, const Observation *probed,
                    const Observation *base) {
  if (!probed || !base || base->kind != OBSERVED_RAN ||
      entry->traits & (PTX_ORDERED_ATOMIC | PTX_UNSTEADY))
    return NULL;
  g_autofree char *difference = observation_describe(&lineup->subject, probed, base);
  return difference && !evidence_is_timing(&lineup->subject, difference)
             ? g_steal_pointer(&difference)
             : NULL;
}

static void read_ptx_probes(const Lineup *lineup, const Entry *entry, Evidence *evidence) {
  Observation *const *seen = entry->probed.seen;
  g_autofree char *dirt = change(lineup, entry, seen[PTX_START_DIRTY], seen[PTX_START_ZEROED]);
  g_autofree char *order = change(lineup, entry, seen[PTX_MIRRORED], seen[PTX_UNPROBED]);
  if (dirt)
    text_add(
        evidence->bugs,
        "The kernel reads an uninitialised variable, or local or shared memory that it has not "
        "written: when these start with another pattern, %s.",
        dirt);
  else if (order)
    text_add(evidence->bugs, "Threads race: when they take each other's places, %s.", order);
}

static void read_flag_probe(const Lineup *lineup, const Job *job, Evidence *evidence) {
  const Entry *entry = job->entry;
  if (job->flag == FLAG_RESTRICT) {
    if (!job->seen || observation_same(&lineup->subject, job->seen, lineup->reference->seen))
      text_add(evidence->doubts, "The difference does not show without __restrict__, so pointers "
                                 "that promise not to overlap may do so.");
    return;
  }
  if (job->flag == FLAG_TRAPS) {
    bool clean = job->seen && job->seen->kind == OBSERVED_RAN;
    if (clean && !(evidence->cleared & CLEAR_OF_BAD_ARITHMETIC))
      text_add(evidence->notes,
               "clang's checks find no signed overflow, bad shift or division by zero.");
    evidence->cleared |= clean ? CLEAR_OF_BAD_ARITHMETIC : 0;
    if (job->seen && !clean)
      text_add(evidence->bugs, "A signed integer overflows, a shift is too large or a divisor is "
                               "zero: the kernel traps under clang's checks for these.");
    return;
  }
  g_autofree char *difference = change(lineup, entry, entry->probed.seen[PTX_UNPROBED], job->seen);
  if (difference)
    text_add(evidence->bugs, "%s: even with ptxas -O0, without clang's %s, %s.",
             flag_probes[job->flag].cause, flag_probes[job->flag].flags[0], difference);
}

bool probe_builds(Lineup *lineup, Evidence *evidence, GError **error) {
  g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
  for (guint i = 0; i < lineup->entries->len; i++)
    plan_jobs(lineup, lineup->entries->pdata[i], evidence, jobs);
  bool ok = parallel_run(jobs->len, run_job, &(Work){lineup, jobs}, error);
  for (guint i = 0; i < jobs->len; i++) {
    Job *job = &g_array_index(jobs, Job, i);
    if (!job->flag)
      job->entry->probed.seen[job->probe] = g_steal_pointer(&job->seen);
    if (!job->entry->probed.build)
      job->entry->probed.build = probe_build(lineup, job->entry, FLAG_NONE);
    if (ok && !evidence->bugs->len && job->flag)
      read_flag_probe(lineup, job, evidence);
    if (ok && !evidence->bugs->len && job->probe == PTX_MIRRORED)
      read_ptx_probes(lineup, job->entry, evidence);
    observation_free(job->seen);
  }
  return ok;
}
