// The state of one bisection or packing, and the steps that they share. For bisect/ alone.
#pragma once

#include "harness/bisect/bisect.h"

typedef struct {
  Target *target;
  const BisectOptions *options;
  Rig rig;
  Device *device;        // Where the target's builds run, or NULL.
  GPtrArray *sets;       // Of Toolchains. The last is rig.set; builds still borrow from the others.
  GPtrArray *named;      // The Toolchains that options->toolchains names.
  GPtrArray *attempts;   // All that have been made, so that none is compiled or run twice.
  Symptom symptom;       // The failure that is hunted, or SYMPTOM_NONE until one is seen.
  char *detail;          // Its words.
  char *reference;       // What results are compared with, once some have been.
  bool flaky;            // Some build has both failed and passed.
  bool mute;             // The reference has no output at all.
  GPtrArray *yardsticks; // The Artifacts that make the reference, borrowed. NULL until needed.
} Hunt;

// `device` may be NULL. Clear the hunt whether or not this succeeded.
bool hunt_start(Hunt *hunt, Target *target, const BisectOptions *options, Device *device,
                GError **error);
// Looks for toolchains again.
bool hunt_discover(Hunt *hunt, GError **error);
void hunt_clear(Hunt *hunt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hunt, hunt_clear)
void hunt_say(const Hunt *hunt, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The hunt owns the attempts, and lists of them borrow.
Attempt *hunt_attempt(Hunt *hunt, const char *axis, const char *toolchain, const Build *build);
// Those of the pack on this axis, for this architecture and the named toolchains.
GPtrArray *hunt_packed(const Hunt *hunt, const char *axis);
// The unoptimised builds of a subject that has no `expect`.
GPtrArray *hunt_reference_attempts(Hunt *hunt);
// Side by side.
bool hunt_compile(Hunt *hunt, const GPtrArray *attempts, GError **error);

// hunt_run.c

// Compiles and runs the attempts, and settles on a failure to hunt if there is none yet.
bool hunt_try(Hunt *hunt, const GPtrArray *attempts, GError **error);
bool hunt_try_one(Hunt *hunt, Attempt *attempt, GError **error);
BisectResult hunt_grade(const Hunt *hunt, const Attempt *attempt);
// The last of the attempts with this result, or NULL.
Attempt *hunt_last(const Hunt *hunt, const GPtrArray *attempts, BisectResult result);

// plan.c

// The kind that is spelled `name`, or TOOLCHAIN_KIND_COUNT.
ToolchainKind plan_kind(const char *name);
// Whether the target can be built by this kind at all.
bool plan_suits(const Target *target, ToolchainKind kind);
// An attempt for each version of `kind`, oldest first. An assembler gets the front end of `like`,
// unless that is NULL. Fails with WD_ERROR_UNTESTED if there are none.
GPtrArray *plan_axis(Hunt *hunt, ToolchainKind kind, const Build *like, GError **error);
// The same PTX through ptxas at -O0. NULL if there is no ptxas.
Build *plan_unoptimised(const Hunt *hunt, const Build *build);

// passes.c

// Finds the first pass that makes `bad`, a build by clang, go wrong.
bool passes_search(Hunt *hunt, const Attempt *bad, Bisection *bisection, GError **error);
// Adds to `kept` the limit 0 of a clang's build, and each limit at which its code changes.
bool passes_list(Hunt *hunt, const Attempt *whole, GPtrArray *kept, GError **error);

// fetch.c

// Installs the toolchains that the options name.
bool fetch_named(const Hunt *hunt, GError **error);
// Installs and tries versions of `kind` until the strip's edges are exact. Returns the strip.
GPtrArray *fetch_sweep(Hunt *hunt, ToolchainKind kind, const Build *like, GError **error);

// bisect.c

void bisection_add(Bisection *bisection, const Hunt *hunt, const Attempt *attempt);
