// A sweep tries one test in many builds: every version of a toolchain, or every limit on its
// passes. Bisecting and packing are written over it.
#pragma once

#include "harness/diagnose/bisect.h"

typedef struct {
  Failure *failure; // Borrowed. It gets its result from the first step that fails, if it has none.
  const Test *test; // The failure's.
  const BisectOptions *options;
  Runner runner;
  GPtrArray *sets;  // Of Toolchains. The last is the runner's; builds still borrow from the others.
  GPtrArray *named; // The Toolchains that options->toolchains names.
  GPtrArray *steps; // All that have been made, so that none is compiled or run twice.
  GPtrArray *references; // The Artifacts that make the reference, borrowed. NULL until needed.
  Result *reference;     // What they gave for the inputs of this round, or NULL.
  guint reference_round;
  char *reference_name; // What results are compared with, once some have been.
} Sweep;

// `device` may be NULL. Clear the sweep whether or not this succeeded.
bool sweep_start(Sweep *sweep, Failure *failure, const BisectOptions *options, Device *device,
                 GError **error);
// Looks for toolchains again.
bool sweep_discover(Sweep *sweep, GError **error);
void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)
void sweep_say(const Sweep *sweep, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The sweep owns the steps, and lists of them borrow.
Step *sweep_step(Sweep *sweep, const char *axis, const char *toolchain, const Build *build);
// Those of the pack on this axis, for this architecture and the named toolchains.
GPtrArray *sweep_packed(const Sweep *sweep, const char *axis);
// Whether a test has no answer of its own, and the unoptimised builds that then give one.
bool sweep_needs_reference(const Test *test);
GPtrArray *sweep_reference_steps(Sweep *sweep);
// Side by side.
bool sweep_compile(Sweep *sweep, const GPtrArray *steps, GError **error);

// sweep_run.c

// Compiles and runs the steps, and settles on a failure to look for if there is none yet.
bool sweep_try(Sweep *sweep, const GPtrArray *steps, GError **error);
bool sweep_try_one(Sweep *sweep, Step *step, GError **error);
Grade sweep_grade(const Sweep *sweep, const Step *step);
// The last of the steps with this result, or NULL.
Step *sweep_last(const Sweep *sweep, const GPtrArray *steps, Grade grade);
// Sets *blamed to whether the assembler is at fault in a step that is bad.
bool sweep_blames_assembler(Sweep *sweep, const Step *bad, bool *blamed, GError **error);

// sweep_plan.c

// The kind that is spelled `name`, or TOOLCHAIN_KIND_COUNT.
ToolchainKind plan_kind(const char *name);
// Whether the target can be built by this kind at all.
bool plan_suits(const Failure *failure, ToolchainKind kind);
// A step for each version of `kind`, oldest first. An assembler gets the front end of `like`,
// unless that is NULL. Fails with WD_ERROR_UNTESTED if there are none.
GPtrArray *plan_axis(Sweep *sweep, ToolchainKind kind, const Build *like, GError **error);

// passes.c

// Finds the first pass that makes `bad`, a build by clang, go wrong.
bool passes_search(Sweep *sweep, const Step *bad, Bisection *bisection, GError **error);
// Adds to `kept` the limit 0 of a clang's build, and each limit at which its code changes.
bool passes_list(Sweep *sweep, const Step *whole, GPtrArray *kept, GError **error);

// fetch.c

// Installs the toolchains that the options name.
bool fetch_named(const Sweep *sweep, GError **error);
// Installs and tries versions of `kind` until the strip's edges are exact. Returns the strip.
GPtrArray *fetch_sweep(Sweep *sweep, ToolchainKind kind, const Build *like, GError **error);

// bisect.c

void bisection_add(Bisection *bisection, const Sweep *sweep, const Step *step);
