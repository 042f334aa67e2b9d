// What the kinds of test share, and what check/ needs to make its own builds of them.
#pragma once

#include "harness/base/demangle.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/test/user.h"
#include "harness/toolchain/toolkit.h"
#include "harness/toolchain/user_build.h"
#include "ptx/interp/run.h"

// With empty lists, and nothing else.
Test *test_new(const TestKind *kind, const char *name);
// Any CUDA or PTX source, which need not be something that can be tried.
Test *test_load_source(const char *path, GError **error);
// Adds to its flags, each with one value joined to it and with paths from `directory` made
// absolute.
void test_take_flags(Test *test, char *const *flags, const char *directory);
// Named after the build, which may be NULL, and with nothing compiled yet.
Artifact *artifact_new(const Test *test, const Build *build);
// Turns a compile that succeeded into a rejection.
void artifact_reject(Artifact *artifact, const char *why);
// Makes a run a failure, unless `detail`, which it takes, is NULL.
void result_mark_wrong(Result *result, Status status, char *detail);
// The options for a run of a user's kernel on the interpreter: the manner's, or the usual ones.
PtxOptions test_interpreter_options(const Test *test, const Runner *runner,
                                    const RunManner *manner);
// Makes such a run STATUS_NOT_RUN if it was cut short, or took a path that a GPU need not take.
void result_drop_if_partial(Result *result);
// The marks that any of a case's outputs or its printed text has.
unsigned result_marks(const Result *result);
// Whether a case's outputs or printed text have values that PTX leaves open.
bool result_is_partly_open(const Result *result);
// `text` without the lines that are ignored.
char *test_filter(const Test *test, const char *text, bool sorted);
// Teaches its rules the formats of the printf calls in the PTX.
void test_learn_formats(const Test *test, const char *ptx);
// The user's flags that a toolchain of this kind takes, in its own spelling.
void test_add_flags(const Test *test, ToolchainKind kind, GPtrArray *words);
// The build with the user's flags. Unoptimised code needs more registers, so it also gets a limit
// under which blocks of this many threads still fit.
Build *test_with_flags(const Test *test, const Build *build, unsigned threads);
// The source, after a #line with its name.
char *test_named_source(const Test *test);

// Assembles what `front` compiled to, as `build` would.
Artifact *case_reassemble(const Test *test, const Artifact *front, const Build *build,
                          PtxProbe probe, const Runner *runner, GError **error);

// Takes a run of the artifact. If its PTX allows a result that the source does not, returns a run
// with that result and no open bits. Otherwise returns the same.
Result *case_settle_open_bits(const Test *test, const Artifact *artifact, const Runner *runner,
                              Result *result, GError **error);

// Tells the toolkit's nvcc where `front` is, so that it adds the flags of a wrapper script.
void program_name_wrapper(const Toolchain *front, GPtrArray *env);
// Runs a compiler in the artifact's scratch, and judges how it ended as `tool`'s doing.
bool program_run_compiler(const Toolchain *tool, GPtrArray *argv, const Test *test,
                          const Runner *runner, Artifact *artifact, GError **error);

// `sandbox`, which it takes, holds a built project. Given NULL, it makes one when it is needed.
ProgramRuns *program_runs_new(Sandbox *sandbox);
void program_runs_free(ProgramRuns *runs);
// For projects too.
Result *program_run(const Test *test, const Artifact *artifact, const Runner *runner,
                    const RunManner *manner, GError **error);

// Adds the PTX that its toolkit has assembled to the artifact's, and teaches the test the formats
// of its printf calls. False if there is none yet.
bool program_collect_ptx(const Test *test, Artifact *artifact);
