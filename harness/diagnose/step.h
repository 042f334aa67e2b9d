// One build of a test in a sweep or a pack, and what has become of it.
#pragma once

#include "harness/test/test.h"

// The `axis` of a step that belongs to no kind of toolchain.
#define AXIS_PASSES "passes"
#define AXIS_REFERENCE "reference"
// The `arch` of a step for the CPU device.
#define ARCH_HOST "host"

// Owns all that it points to.
typedef struct {
  char *axis, *toolchain, *arch;
  char *name;         // The build's.
  int limit;          // AXIS_PASSES: how many optional passes run. Else -1.
  char *pass;         // The last of those, or NULL.
  Build *build;       // NULL if it came from a pack or there is none.
  bool tried;         // Whether compiling has been tried.
  Artifact *artifact; // NULL unless it compiled.
  char *log;          // The compilers' words, or NULL.
  Result *result;     // The first that was not STATUS_OK, or else such a one. Never NULL.
  guint round;        // Which of a case's inputs gave that.
  guint runs, failures;
  Grade grade; // Once it is part of a Bisection.
} Step;

// `build` may be NULL.
Step *step_new(const char *axis, const char *toolchain, const char *arch, const Build *build);
// Takes the result.
void step_set(Step *step, Result *result);
void step_free(Step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Step, step_free)

// A toolchain that does not start is STATUS_NOT_RUN, not an error.
bool step_compile(Step *step, const Test *test, const Runner *runner, GError **error);
// Whether any of them has compiled.
bool steps_have_artifact(const GPtrArray *steps);
