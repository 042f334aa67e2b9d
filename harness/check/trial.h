// What the kinds of subject share. For check/ alone.
#pragma once

#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/check/subject.h"

// Any CUDA or PTX source, which need not be something that can be tried.
Subject *subject_load_source(const char *path, GError **error);
// Named after the build, which may be NULL, and with nothing compiled yet.
Artifact *artifact_new(const Subject *subject, const Build *build);
// Turns a compile that succeeded into a rejection.
void artifact_reject(Artifact *artifact, const char *why);
Observation *observation_new(ObservedKind kind, const char *detail);
// `text` without the lines that are ignored.
char *subject_filter(const Subject *subject, const char *text, bool sorted);
// The user's flags that a toolchain of this kind takes, in its own spelling.
void subject_add_flags(const Subject *subject, ToolchainKind kind, GPtrArray *words);
// The source, after a #line with its name.
char *subject_named_source(const Subject *subject);

bool kernel_compile(const Subject *subject, PtxProbe probe, const Rig *rig, Artifact *artifact,
                    GError **error);
// Assembles what `front` compiled to, as `build` would.
Artifact *kernel_reassemble(const Subject *subject, const Artifact *front, const Build *build,
                            PtxProbe probe, const Rig *rig, GError **error);
Observation *kernel_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                        const RunManner *manner, GError **error);

bool program_compile(const Subject *subject, PtxProbe probe, const Rig *rig, Artifact *artifact,
                     GError **error);
// Runs a compiler in the artifact's scratch, and judges how it ended as `tool`'s doing.
bool program_run_compiler(const Toolchain *tool, GPtrArray *argv, const Subject *subject,
                          const Rig *rig, Artifact *artifact, GError **error);
bool project_compile(const Subject *subject, PtxProbe probe, const Rig *rig, Artifact *artifact,
                     GError **error);

// The source of the watch on launches.
const char *program_watch_source(void);
// `sandbox`, which it takes, holds a built project. Given NULL, it makes one when it is needed.
ProgramRuns *program_runs_new(Sandbox *sandbox);
void program_runs_free(ProgramRuns *runs);
// For projects too.
Observation *program_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                         const RunManner *manner, GError **error);

// Lays out "toolkit" in the artifact's scratch: links to all of `nvcc`'s, if that is not NULL, but
// with a bin/ptxas that keeps the PTX, plants the probe and calls the build's own assembler.
const char *shim_make_toolkit(const Subject *subject, Artifact *artifact, const Toolchain *nvcc,
                              PtxProbe probe, const Rig *rig, GError **error);
// Adds what it has been given to the artifact's PTX, and teaches the subject the formats of its
// printf calls. False if it has not been called.
bool shim_collect(const Subject *subject, Artifact *artifact);
// Whether nvcc has made code that is assembled later, by the linker or the driver.
bool shim_saw_deferred(const Artifact *artifact);
// Whether a signal has ended its assembler.
bool shim_saw_crash(const Artifact *artifact);
