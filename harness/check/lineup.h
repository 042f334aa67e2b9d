// One subject under many builds, and what is made of the results. For check/ alone.
#pragma once

#include "harness/check/check.h"
#include "harness/check/evidence.h"

// What the same PTX gives when it is assembled without optimisation, under each PtxProbe.
typedef struct {
  Observation *seen[PTX_PROBE_COUNT]; // NULL where it did not run or did not repeat.
  Build *build;
} Probed;

typedef struct {
  Build *build; // Or else:
  const ConfigCommand *command;
  bool optimised;
  Artifact *artifact; // NULL if its toolchain did not start.
  Observation *seen;
  char *name;
  char *flake;     // How two of its runs differ, or NULL.
  unsigned traits; // PtxTrait.
  bool has_ptx;
  Probed probed;
  char *difference; // From the reference, or NULL.
} Entry;

typedef struct {
  Subject subject;   // A variant, with its own round and perhaps its own flags.
  GStrv exact_flags; // Set if contraction is off.
  const Rig *rig;
  GPtrArray *entries;
  // The unoptimised entry that gives `expect`, or else the first that ran. NULL if none ran.
  const Entry *reference;
  guint agreeing;            // How many unoptimised entries give what it gives.
  const Toolchain *replaced; // An NVRTC that was asked for, though it builds no program. Or NULL.
  bool confirmed;            // It gives `expect`.
} Lineup;

// Chooses the builds.
Lineup *lineup_plan(const Subject *subject, const CheckOptions *options, const Rig *rig, bool exact,
                    GError **error);
// Compiles and runs them, and compares each with the reference.
bool lineup_run(Lineup *lineup, GError **error);
// Whether entries that got as far as the GPU disagree, or the reference misses what the case
// claims.
bool lineup_has_differences(const Lineup *lineup);
bool entry_is_clang(const Entry *entry);
void lineup_free(Lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineup, lineup_free)

// Looks for the user's bugs in faults, failed launches, guard pages and poison.
bool probe_failures(const Lineup *lineup, Evidence *evidence, GError **error);
// Looks for them with changed flags and changed PTX, and fills in Entry.probed.
bool probe_builds(Lineup *lineup, Evidence *evidence, GError **error);

// `first` is the lineup as the user builds it. `last` is the same, or the one with contraction off.
CheckResult *verdict_reach(const Lineup *first, const Lineup *last, const Evidence *evidence);
