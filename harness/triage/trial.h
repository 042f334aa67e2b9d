// Tries generated kernels: compiles them together, runs them, and compares with the interpreter.
// Safe to call from many threads.
#pragma once

#include "generators/lang/print.h"
#include "generators/shrink/shrink.h"
#include "harness/device/device.h"
#include "harness/toolchain/compile.h"

// Where trials take place. Borrows all that it points to.
typedef struct {
  const Toolchains *toolchains;
  Device *device;
  const char *arch;
  double compile_timeout, kernel_timeout;
  // By g_get_monotonic_time, or 0. A trial that is still compiling then fails with
  // WD_ERROR_INTERRUPTED.
  gint64 deadline;
} Lab;

typedef enum {
  SYMPTOM_NONE,
  // It compiled, but its values say nothing: the build is not for this device, takes a liberty
  // with the kernel's floats, or needs too many registers to launch.
  SYMPTOM_UNCHECKED,
  SYMPTOM_WRONG_VALUE,
  SYMPTOM_WRONG_PRINT,
  SYMPTOM_FAULT,
  SYMPTOM_HANG,
  SYMPTOM_COMPILER_CRASH,
  SYMPTOM_COMPILER_HANG,
  SYMPTOM_REJECTED,
  SYMPTOM_COUNT
} Symptom;

typedef struct {
  Symptom symptom;
  char *detail;          // One line: the first wrong element, the fault, the crash's signature.
  char *log;             // What a failed compiler or a faulting run said, or NULL.
  const Toolchain *tool; // The compiler that failed, or NULL.
  bool only_in_unit;     // The unit did not compile, but each of its parts did.
  Witness witness;
  GBytes *actual; // For wrong results: all outputs, end to end.
  char *printed;  // Likewise: the sorted lines.
} Outcome;

const char *symptom_name(Symptom symptom); // "wrong-value"
Symptom symptom_find(const char *name);    // SYMPTOM_NONE if there is none of that name.
static inline bool symptom_fails(Symptom symptom) { return symptom >= SYMPTOM_WRONG_VALUE; }
static inline bool symptom_in_results(Symptom s) {
  return s == SYMPTOM_WRONG_VALUE || s == SYMPTOM_WRONG_PRINT;
}
static inline bool symptom_in_compiler(Symptom s) { return s >= SYMPTOM_COMPILER_CRASH; }

// Whether two outcomes are one failure: any wrong results, or the same trouble of another kind.
bool outcome_same(const Outcome *a, const Outcome *b);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

// The Outcome of kernel k in build b is at [b * count + k]. Builds that share a front end share
// its run. A unit that does not compile is split until the kernels to blame stand alone.
GPtrArray *trial_run(const Lab *lab, Specimen *const *specimens, unsigned count,
                     const Build *const *builds, unsigned build_count, GError **error);
Outcome *trial_one(const Lab *lab, const Specimen *specimen, const Build *build, GError **error);
// The same, after the probe PTX_COPIED. The build needs an assembler of its own.
Outcome *trial_with_copies(const Lab *lab, const Specimen *specimen, const Build *build,
                           GError **error);
// Tries a kernel alone several times, and counts how often it fails as `first` did.
bool trial_confirm(const Lab *lab, const Specimen *specimen, const Build *build,
                   const Outcome *first, unsigned *tries, unsigned *repeats, GError **error);

// Whether the architecture and the build's front end have all the operations of the kernel.
bool trial_can_compile(const char *arch, const Build *build, const Kernel *kernel);
bool trial_can_run(const Lab *lab, const Build *build);
Dialect trial_dialect(const Build *build);
// The kernel alone, compiled.
Compiled *trial_compile(const Lab *lab, const Kernel *kernel, const Build *build, GError **error);
