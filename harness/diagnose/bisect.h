// Finds the versions of a toolchain, or the pass of clang, in which a test fails
// (docs/bisect.md).
//
// Bugs come and go, so every version is tried. One is bad only if it fails in the way that is
// looked for, and good only if it was seen not to. All others are skipped.
#pragma once

#include "harness/diagnose/failure.h"
#include "harness/diagnose/step.h"
#include "harness/test/user.h"

#define BISECT_BEFORE_PASSES "front end or mandatory code generation"

typedef struct {
  const Config *config; // For the architecture and the time limits.
  const char *over;     // A kind of toolchain, AXIS_PASSES, or NULL for the blamed stage.
  // Specs, or NULL. Those of the axis's kind are the versions to try. A lone version of another
  // kind is the stage that is held fixed.
  const char *const *toolchains;
  bool install;
  guint runs;                    // Of each build, or 0 for what suits the test.
  void (*say)(const char *line); // For progress, or NULL.
  double timeout;                // Seconds for one run, or 0 for what suits the test.
} BisectOptions;

typedef struct {
  char *toolchain, *build;
  int limit; // Over passes. Else -1.
  Grade result;
  char *note; // What went wrong, or why it is skipped. May be empty.
  guint runs, failures;
} BisectStep;

typedef struct {
  char *axis, *arch;
  char *reference;  // What results were compared with, or NULL if none were.
  Status status;    // The failure that was looked for, or STATUS_OK.
  GPtrArray *steps; // Of BisectStep, oldest first.
  guint counts[3];  // By Grade.
  char *first_bad;  // A toolchain, or NULL.
  char *fixed_in;   // The first good toolchain after the last bad one, or NULL.
  char *pass;       // Over passes: the one at fault or BISECT_BEFORE_PASSES. NULL if none is bad.
  bool flaky;
} Bisection;

// Takes a user's test, and passes NULL on. One with no `expect` is built without contraction,
// unless its flags say either way: a fused multiply and add is no compiler's fault.
Failure *bisect_user_test(Test *test);
// `device` may be NULL, and is not used unless it suits the test.
Bisection *bisect_run(Failure *failure, const BisectOptions *options, Device *device,
                      GError **error);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)
