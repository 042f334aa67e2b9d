// One test under many builds, and what is made of the results. For check/ alone.
#pragma once

#include "harness/check/check.h"
#include "harness/check/evidence.h"
#include "harness/test/inspection.h"

// What the same PTX gives when it is assembled without optimisation, under each PtxProbe.
typedef struct {
  Result *seen[PTX_PROBE_COUNT]; // NULL where it did not run or did not repeat.
  Build *build;
} Probed;

typedef struct {
  Build *build; // Or else:
  const ConfigCommand *command;
  bool optimised;
  Artifact *artifact; // NULL if its toolchain did not start.
  Result *seen;
  char *name;
  char *flake;     // How two of its runs differ, or NULL.
  unsigned traits; // PtxTrait.
  bool has_ptx;
  Inspection *inspection; // Of its PTX, or NULL. The comparison owns it.
  Probed probed;
  char *difference; // From the reference, or NULL.
  Failure *blamed;  // What blame makes of that. NULL while it may be the user's doing.
} Compared;

typedef struct {
  Test *test; // A copy, with its own round.
  bool exact; // Contraction is off.
  const Runner *runner;
  GPtrArray *entries, *inspections;
  // The unoptimised entry that gives `expect`, or else that most agree with. NULL if none ran.
  const Compared *reference;
  guint agreeing;            // How many unoptimised entries give what it gives.
  const Toolchain *replaced; // An NVRTC that was asked for, though it builds no program. Or NULL.
  bool confirmed;            // It gives `expect`.
} Comparison;

// The interpreter tries no more of a case's `repeat` inputs than this.
enum { COMPARISON_INTERPRETED_ROUNDS = 32 };

// Chooses the builds.
Comparison *comparison_plan(const Test *test, const CheckOptions *options, const Runner *runner,
                            bool exact, GError **error);
// Compiles and runs them, and compares each with the reference.
bool comparison_run(Comparison *comparison, GError **error);
// Whether entries that got as far as the GPU disagree, or the reference misses what the case
// claims.
bool comparison_has_differences(const Comparison *comparison);
// The PtxTraits that any of its builds has.
unsigned comparison_traits(const Comparison *comparison);
// Whether any build gives different results from run to run.
bool comparison_has_flake(const Comparison *comparison);

void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

// Looks for the user's bugs in faults, failed launches, guard pages and poison.
bool probe_failures(const Comparison *comparison, Evidence *evidence, GError **error);
// Looks for them in a case's PTX, and fills in Compared.inspection.
bool evidence_from_interpreter(Comparison *comparison, Evidence *evidence, GError **error);
// What it rules out in the PTX that it has seen. `inspection` may be NULL.
unsigned evidence_cleared_by(const Inspection *inspection);
// The assembler that probes use, or NULL.
const Toolchain *probe_assembler(const Runner *runner);
// Looks for them with changed flags and changed PTX, and fills in Compared.probed.
bool probe_builds(Comparison *comparison, Evidence *evidence, GError **error);

// `first` is the comparison as the user builds it. `last` is the same, or the one with contraction
// off.
CheckResult *verdict_reach(const Comparison *first, const Comparison *last,
                           const Evidence *evidence);
