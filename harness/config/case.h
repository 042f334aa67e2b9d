// A case file: how to launch a user's kernel and what it should give (docs/cases.md).
//
// case_load checks all that can be checked without compiling. A Case does not change afterwards and
// may be shared between threads. Failures are WD_ERROR_INPUT, with file, line and cause.
#pragma once

#include "harness/config/fill.h"
#include "harness/device/device.h"

enum {
  CASE_MAX_BYTES = FILL_MAX_BYTES, // Of all its data together.
  CASE_MAX_DATA = 1024,            // Values, buffers and constants.
  CASE_MAX_PARAM_BYTES = 32764,    // What CUDA allows for a kernel's parameters.
  CASE_MAX_SHARED = 256 << 10,
  CASE_MAX_REPEAT = 100000,
};

typedef enum {
  VERDICT_AGREE,
  VERDICT_FLOAT_VARIATION,
  VERDICT_MISCOMPILE,
  VERDICT_COMPILER_CRASH,
  VERDICT_KERNEL_BUG,
  VERDICT_NONDETERMINISTIC,
  VERDICT_DIVERGENT,
  VERDICT_UNEXPECTED,
  VERDICT_UNTESTED,
} Verdict;

// "float-variation"
const char *verdict_name(Verdict verdict);

typedef enum {
  CASE_VALUE,    // Lies in an argument itself: a scalar, or an array in a struct.
  CASE_BUFFER,   // An argument holds a pointer to it.
  CASE_CONSTANT, // Copied to the __constant__ or __device__ variable `name`.
} CasePlace;

// Some elements that the kernel is given.
typedef struct {
  char *name; // "out", or "view.data" for a field.
  guint line;
  CasePlace place;
  size_t arg, at; // Unless a constant: the value or pointer is `at` bytes into this argument.
  ElementType type;
  size_t count;
  Fill fill; // FILL_NONE only for an output, which then starts poisoned.
  // The rest is for buffers.
  gint64 offset; // In elements.
  bool output;
  Fill expect;
  Tolerance tolerance; // Its own, or else the case's.
} CaseData;

typedef struct {
  char *name;
  guint line;
  size_t size, align;
} CaseArg;

typedef struct {
  char *path;      // As given.
  char *directory; // Absolute. Paths in `flags` are meant from here.
  char *source;    // Absolute; the file exists.
  bool ptx;        // Whether the source is PTX rather than CUDA.
  char *kernel;    // As the user wrote it: perhaps mangled, perhaps "scan<int, 4>".
  char *same_as;   // A second kernel, or NULL.
  guint kernel_line, same_as_line, args_line;
  GStrv flags; // Never NULL.
  unsigned grid[3], block[3], shared_bytes;
  guint repeat; // At least 1.

  CaseArg *args; // One for each of the kernel's parameters.
  CaseData *data;
  const CaseData **outputs; // Those of `data` that are outputs, in the order of RunResult.outputs.
  size_t arg_count, data_count, output_count;
  bool has_expect; // For any output.
  bool has_random; // Whether repeats get different inputs.

  bool has_verdict;
  Verdict verdict;
  GStrv wrong_in; // Toolchains, as toolchains_select takes them. Never NULL.
} Case;

Case *case_load(const char *path, GError **error);
void case_free(Case *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

// Checks the arguments against the sizes in bytes of the compiled kernel's parameters.
bool case_check_params(const Case *c, const size_t *sizes, size_t count, GError **error);

// One run of a case. It owns the buffers, and borrows names from the case.
typedef struct {
  Launch launch;       // .kernel is Case.kernel; set it, here or in a copy, to the exported name.
  GPtrArray *expected; // GBytes for each output, or NULL for one without `expect`.
  GPtrArray *owned;
} CaseLaunch;

// `repeat` counts from 0. The same number always gives the same inputs.
CaseLaunch *case_launch_new(const Case *c, guint repeat);
void case_launch_free(CaseLaunch *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseLaunch, case_launch_free)

typedef enum {
  CASE_IDENTICAL, // Bit for bit.
  CASE_CLOSE,     // As element_close has it, under each output's tolerance.
  CASE_DIFFERENT,
} CaseMatch;

// These take two of RunResult.outputs or CaseLaunch.expected. An output that either lacks is left
// out.
CaseMatch case_compare(const Case *c, const GPtrArray *actual, const GPtrArray *wanted);
// The first elements that are not close, in words, or NULL if there are none:
//   "out differs in 8 of 32 elements: out[0] is 5 instead of -37, out[4] is 5 instead of -37, …"
char *case_describe(const Case *c, const GPtrArray *actual, const GPtrArray *wanted);
// The same for zeros whose signs differ, where those are close.
char *case_describe_zeros(const Case *c, const GPtrArray *actual, const GPtrArray *wanted);
