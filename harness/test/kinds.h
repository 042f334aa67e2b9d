// What the kinds of test share, and what check/ needs to make its own builds of them.
#pragma once

#include "harness/base/demangle.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/test/user.h"

// Any CUDA or PTX source, which need not be something that can be tried.
Test *test_load_source(const char *path, GError **error);
// Named after the build, which may be NULL, and with nothing compiled yet.
Artifact *artifact_new(const Test *test, const Build *build);
// Turns a compile that succeeded into a rejection.
void artifact_reject(Artifact *artifact, const char *why);
// Makes a run a failure, unless `detail`, which it takes, is NULL.
void result_mark_wrong(Result *result, Status status, char *detail);
// `text` without the lines that are ignored.
char *test_filter(const Test *test, const char *text, bool sorted);
// The user's flags that a toolchain of this kind takes, in its own spelling.
void test_add_flags(const Test *test, ToolchainKind kind, GPtrArray *words);
// The source, after a #line with its name.
char *test_named_source(const Test *test);

// Assembles what `front` compiled to, as `build` would.
Artifact *case_reassemble(const Test *test, const Artifact *front, const Build *build,
                          PtxProbe probe, const Runner *runner, GError **error);

// Runs a compiler in the artifact's scratch, and judges how it ended as `tool`'s doing.
bool program_run_compiler(const Toolchain *tool, GPtrArray *argv, const Test *test,
                          const Runner *runner, Artifact *artifact, GError **error);

// The source of the watch on launches.
const char *program_watch_source(void);
// `sandbox`, which it takes, holds a built project. Given NULL, it makes one when it is needed.
ProgramRuns *program_runs_new(Sandbox *sandbox);
void program_runs_free(ProgramRuns *runs);
// For projects too.
Result *program_run(const Test *test, const Artifact *artifact, const Runner *runner,
                    const RunManner *manner, GError **error);

// Lays out "toolkit" in the artifact's scratch: links to all of `nvcc`'s, if that is not NULL, but
// with a bin/ptxas that keeps the PTX, plants the probe and calls the build's own assembler.
const char *shim_make_toolkit(const Test *test, Artifact *artifact, const Toolchain *nvcc,
                              PtxProbe probe, const Runner *runner, GError **error);
// Adds what it has been given to the artifact's PTX, and teaches the test the formats of its
// printf calls. False if it has not been called.
bool shim_collect(const Test *test, Artifact *artifact);
// Whether nvcc has made code that is assembled later, by the linker or the driver.
bool shim_saw_deferred(const Artifact *artifact);
// Whether a signal has ended its assembler.
bool shim_saw_crash(const Artifact *artifact);
