// What one test did under one build.
//
// Whatever a compiler or a kernel does is a Result. A GError is kept for when nothing was learnt:
// bad input, a toolchain that does not start, trouble with the machine, or an interrupt.
#pragma once

#include "generators/shrink/shrink.h"
#include "harness/device/device.h"
#include "harness/toolchain/compile.h"

typedef enum {
  STATUS_OK, // It ran to its end. Once it has been judged: and it gave what it should.
  // These say nothing about the compiler.
  STATUS_NOT_RUN,    // There is no device for it, or its values would prove nothing.
  STATUS_NOT_LOADED, // The driver refused its image.
  STATUS_REFUSED,    // A launch was refused, as for too many registers.
  // These are failures. Only test_judge gives the first two.
  STATUS_WRONG_VALUE,
  STATUS_WRONG_PRINT,
  STATUS_FAULT, // An illegal access, a trap, a write outside a buffer, a signal.
  STATUS_HANG,  // It passed the limit on time or on output.
  STATUS_COMPILER_CRASH,
  STATUS_COMPILER_HANG,
  STATUS_REJECTED,
  STATUS_COUNT
} Status;

// As databases and packs store it: "wrong-value". status_find gives STATUS_OK for any other text.
const char *status_name(Status status);
Status status_find(const char *name);
bool status_fails(Status status);
bool status_in_results(Status status);  // A wrong value or a wrong text.
bool status_is_trouble(Status status);  // A fault or a hang, when it runs.
bool status_in_compiler(Status status); // A crash, a hang or a rejection.
bool status_is_crash(Status status);    // A compiler's crash or hang.

typedef struct {
  Status status;
  // One line, unless STATUS_OK. For a compiler's failure it is the same for each instance of that
  // failure, and `message` has the compiler's own words.
  char *detail, *message;
  char *log;             // All that a failed compiler or a failed run said. May be NULL.
  const Toolchain *tool; // The compiler that failed, or NULL.
  bool invalid_ptx;      // The assembler rejected what the front end made of a case.
  bool built;            // Every compiler of the build has taken the test.
  Fault fault;           // What the device knows of a fault or a refused launch.
  guint runs, failures;  // From test_confirm: how often it ran, and how often it failed so.

  // What a run gave. Each is NULL where the kind of test has none.
  GPtrArray *outputs, *twin; // GBytes for each output buffer, of the kernel and of `same_as`.
  // From the interpreter, as in a RunResult. Open bits and marked text must not be compared.
  struct PtxRun *interpreted, *twin_interpreted;
  GPtrArray *open, *marks, *twin_open;
  GArray *changes;  // Of ReplayChange, for a recorded launch.
  char *out, *err;  // Never NULL. A kernel's lines are sorted; ignored ones are gone.
  GPtrArray *files; // Of WrittenFile.
  int exit_status;
  bool lacked_memory; // It was refused some of the GPU's.
  bool replaced;      // The recorder loaded another build of one of its kernels.
  char *blind;        // Why the recorder could not see its launches, or NULL.
  char *idle;         // Why no kernel is known to have run.
  Witness witness;    // Where a generated kernel went wrong.
  bool only_in_batch; // Its batch did not compile, though each part of the batch did.
} Result;

// The first line of `log`, which may be NULL, is the detail.
Result *result_new(Status status, const char *log);
// For a compile that has failed.
Result *result_from_compiled(const Compiled *compiled);
Result *result_from_launch(const RunResult *launch);
// Its status and its words, without what the run gave.
Result *result_copy_status(const Result *result);
// Frees its buffers, and what the interpreter said of them.
void result_drop_outputs(Result *result);
// Why `out` may be otherwise on a GPU, or 0.
unsigned result_printed_marks(const Result *result);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

// The line for people: the compiler's own words, or else the detail.
const char *result_words(const Result *result);
// "ran", "exited with status 1", "faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700)"
char *result_summary(const Result *result);
// Whether it ran and gave nothing: no output, text or file, and the exit status 0.
bool result_is_empty(const Result *result);
// Whether a program failed with last words about a file that it may not write. The sandbox may have
// caused that.
bool result_was_denied(const Result *result);
#define RESULT_DENIED_SUMMARY                                                                      \
  "It fails for lack of access to a file, which the sandbox may have refused. Let it write "       \
  "inside the current folder."
// Whether two results are one failure: any wrong results, or the same trouble of another kind.
bool result_same_failure(const Result *a, const Result *b);

// What a result says about a failure that is being looked for.
typedef enum {
  GRADE_GOOD, // It was seen not to fail. Against a compiler's failure, it is enough to compile.
  GRADE_BAD,  // It fails in that way.
  GRADE_SKIP, // It could not be tried, or fails in another way.
} Grade;

// `wanted` may be NULL, and then nothing is bad.
Grade result_grade(const Result *wanted, const Result *seen);
const char *grade_name(Grade grade);
