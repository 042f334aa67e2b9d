// What is bisected or packed: a user's subject, or a generated kernel with its failure. Either may
// have come out of a pack, which then also holds its builds.
#pragma once

#include "harness/check/subject.h"
#include "harness/triage/exhibit.h"

// The `axis` of an attempt that belongs to no kind of toolchain.
#define AXIS_PASSES "passes"
#define AXIS_REFERENCE "reference"
// The `arch` of an attempt for the CPU device.
#define ARCH_HOST "host"

// One build of a target, and what has become of it. Owns all that it points to.
typedef struct {
  char *axis, *toolchain, *arch;
  char *name;         // The build's.
  int limit;          // AXIS_PASSES: how many optional passes run.
  char *pass;         // In a pack: the last of those, or NULL.
  Build *build;       // NULL if it came from a pack or there is none.
  bool tried;         // Whether compiling has been tried.
  Artifact *artifact; // NULL unless it compiled.
  char *log;          // The compilers' words, or NULL.
  Symptom symptom;    // The first failure. SYMPTOM_UNCHECKED if running it would say nothing.
  char *detail;       // One line about the symptom, or NULL.
  guint runs, failures;
} Attempt;

// `build` may be NULL.
Attempt *attempt_new(const char *axis, const char *toolchain, const char *arch, const Build *build);
// Takes `detail`.
void attempt_set(Attempt *attempt, Symptom symptom, char *detail);
void attempt_free(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)

typedef struct {
  char *name;       // "B7", or a path.
  Subject *subject; // Or NULL, and then:
  Exhibit *exhibit;
  Symptom symptom;
  char *detail, *bad_build;
  char *stage, *arch; // The blamed stage and the architecture that it failed on, or NULL.
  bool flaky;         // It is known to fail in only some runs.
  Bug *bug;           // Unless it is a divergence or from a pack.
  GPtrArray *packed;  // Of Attempt, if it is from a pack.
  Scratch *scratch;   // Holds a packed case's files.
} Target;

// Takes the subject, and passes NULL on. One with no `expect` is built without contraction, unless
// its flags say either way: a fused multiply and add is no compiler's fault.
Target *target_from_subject(Subject *subject);
// A case file, a program or a pack.
Target *target_from_file(const char *path, GError **error);
// `letter` is 'B' or 'D'.
Target *target_from_store(Store *store, char letter, gint64 id, GError **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

// Whether it is a generated kernel that failed on the CPU device.
bool target_on_host(const Target *target);
// Fills in the attempt. A toolchain that does not start is SYMPTOM_UNCHECKED, not an error.
bool target_compile(const Target *target, const Rig *rig, Attempt *attempt, GError **error);
