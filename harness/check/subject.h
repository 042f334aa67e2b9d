// A subject is something of a user's that can be tried under a Build: a case file, a whole program
// with main, or a project with its own commands. Trying it has two steps,
//
//   subject_compile:  Subject + Build  -> Artifact
//   subject_run:      Artifact + Rig   -> Observation
//
// and both are safe to call from many threads. Whatever the compiler or the subject does is a
// value. A call returns NULL only for bad input, a toolchain that does not start, trouble with the
// machine or an interrupt. The user's files are never changed.
#pragma once

#include "harness/base/demangle.h"
#include "harness/base/scratch.h"
#include "harness/check/written.h"
#include "harness/config/case.h"
#include "harness/config/config.h"
#include "harness/toolchain/compile.h"
#include "ptx/inspect.h"
#include "ptx/rewrite.h"

enum { SUBJECT_MAX_BYTES = 16 << 20, SUBJECT_MAX_OUTPUT = 16 << 20, SUBJECT_POISON = 0xA5 };

// Where subjects are tried. Borrows all that it points to.
typedef struct {
  const Toolchains *set;
  Device *device;   // A GPU, or NULL: then what compiles is OBSERVED_NOT_RUN.
  const char *arch; // "sm_90"
  double compile_timeout, kernel_timeout, program_timeout, project_timeout; // Seconds.
} Rig;

// With the default time limits. A device that is not a GPU counts as none. The architecture is the
// GPU's, with the suffix of `arch` if that fits it; or else `arch`; or else sm_90.
Rig rig_new(const Toolchains *set, Device *device, const char *arch);

typedef enum { SUBJECT_CASE, SUBJECT_PROGRAM, SUBJECT_PROJECT } SubjectKind;

// Does not change while it is shared. A copy of the struct with another `source` is a variant of
// it.
typedef struct {
  SubjectKind kind;
  char *name;                        // The path as given, or a project's run command.
  char *directory;                   // Absolute: the source's folder, or the project's.
  char *file_name;                   // The source's base name. NULL for a project.
  char *source;                      // Its text.
  bool ptx;                          // The source is PTX.
  GStrv flags;                       // The user's own, with absolute paths. Never NULL.
  GStrv arguments;                   // A program's. Never NULL.
  GStrv sources;                     // A program's further sources, absolute. Never NULL.
  Case *c;                           // SUBJECT_CASE.
  guint round;                       // SUBJECT_CASE: which of its `repeat` inputs runs get.
  char *build_command, *run_command; // SUBJECT_PROJECT: for sh.
  GPtrArray *ignore;                 // GRegex: lines of output that are not compared.
  PrintoutRules *rules;              // What else is not, which its builds and runs teach.
  Config *config;                    // A program's own, from its YAML file, or NULL.
  bool has_verdict;                  // The known one, as in a Case.
  Verdict verdict;
  GStrv wrong_in;
} Subject;

// A case file, a program's source, or a YAML file with the key `program` (docs/check.md).
Subject *subject_load(const char *path, GError **error);
// The project in the current folder.
Subject *subject_new_project(const char *build_command, const char *run_command);
// Whether it is a source with a main function, and whether it is one that a program could link.
bool subject_is_program(const char *path);
bool subject_is_part(const char *path);
// Adds what the command line gives, with paths from the current folder. Each may be NULL. Only a
// program takes sources and arguments, and a project takes no flags.
bool subject_extend(Subject *subject, char *const *flags, char *const *sources,
                    char *const *arguments, GError **error);
// `patterns` may be NULL.
bool subject_ignore(Subject *subject, const char *const *patterns, GError **error);
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

// Compiling

// The build of `subject` that a toolchain stands for, as users have it or unoptimised:
// "nvrtc@12.4", "clang@19 -O2 | ptxas@13.0", or for a ptxas or the driver the default front end and
// then that. For PTX the front end is a placeholder that never runs. Fails with WD_ERROR_UNTESTED
// if the toolchain cannot build this kind of subject.
Build *subject_build_for(const Subject *subject, const Rig *rig, const Toolchain *tool,
                         bool optimised, GError **error);

// What the runs of one built program or project share.
typedef struct ProgramRuns ProgramRuns;

typedef struct {
  char *name;                   // The build's; for PTX its assembler's alone.
  Build *build;                 // NULL for a command toolchain.
  const ConfigCommand *command; // Or NULL.
  Compiled *compiled;           // With .image for a case, and .ptx wherever it could be had.
  char *kernel, *same_as;       // A case's kernels, as the image exports them.
  Scratch *scratch;             // Holds a program's executable, and the toolkit that built it.
  GStrv env;                    // To run them with, or NULL.
  ProgramRuns *runs;
} Artifact;

// The user's flags are added to the build's. A kernel name or arguments that do not fit the
// compiled case fail with WD_ERROR_MISFIT.
Artifact *subject_compile(const Subject *subject, const Build *build, const Rig *rig,
                          GError **error);
// The same, with the PTX changed on its way to the assembler, which the build must name.
Artifact *subject_compile_probed(const Subject *subject, const Build *build, PtxProbe probe,
                                 const Rig *rig, GError **error);
// A program, built by a command toolchain of the config.
Artifact *subject_compile_command(const Subject *subject, const ConfigCommand *command,
                                  bool optimised, const Rig *rig, GError **error);
// A case that was compiled elsewhere. It refers to `image`'s code. `same_as` may be NULL.
Artifact *artifact_from_image(const char *name, const Image *image, const char *kernel,
                              const char *same_as);
void artifact_free(Artifact *artifact);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Artifact, artifact_free)

// Running

typedef enum {
  OBSERVED_RAN,
  OBSERVED_REJECTED, // It did not compile or did not load.
  OBSERVED_CRASH,    // The compiler crashed or hung.
  OBSERVED_NOT_RUN,  // It compiled, but there is no GPU, or it fell back to the host.
  OBSERVED_FAULT,    // An illegal access, a trap, a write outside a buffer, a signal.
  OBSERVED_HANG,     // It passed the limit on time or on output.
  OBSERVED_REFUSED,  // A launch was.
} ObservedKind;

typedef struct {
  ObservedKind kind;
  char *message;   // Unless it ran: one line.
  char *signature; // Of a compiler's crash, or NULL.
  char *detail;    // The compiler's log, or all that is known of a fault. Never NULL.
  // A case that ran: GBytes for each output, of its kernel and of `same_as`. Else NULL.
  GPtrArray *outputs, *twin;
  // Never NULL. Without ignored lines; a case's lines are sorted, as threads print in any order.
  char *out, *err;
  GPtrArray *files; // WrittenFile, for a program or a project that ran. Else NULL.
  char *idle;       // Why no kernel is known to have run, or NULL.
  int status;       // A program's or a project's.
  int registers;    // A case's, or 0.
} Observation;

typedef struct {
  guint8 poison;  // What a case's outputs with no `fill` start as.
  bool guard_end; // Its buffers end against an unmapped page, and so may be less well aligned.
  const char *const *wrapper; // Programs and projects run as its arguments.
} RunManner;

// `manner` may be NULL. A case needs no source for this.
Observation *subject_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                         const RunManner *manner, GError **error);
void observation_free(Observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

// Comparing

// Two that ran are the same if outputs are close under the case's tolerance, and they have the same
// status, text and files, as printout.h compares those. Two crashes are if their signatures are,
// and others if they are of one kind.
bool observation_same(const Subject *subject, const Observation *a, const Observation *b);
// How `actual` differs from `wanted`, in words, or NULL if they are the same.
char *observation_describe(const Subject *subject, const Observation *actual,
                           const Observation *wanted);
// Whether two that ran differ only in numbers that look like times or rates.
bool observation_differs_in_timings(const Subject *subject, const Observation *a,
                                    const Observation *b);
// Whether it ran and gave nothing: no output, text or file, and the status 0.
bool observation_is_empty(const Observation *observation);
// "ran", "exited with status 1", "faulted: CUDA_ERROR_ILLEGAL_ADDRESS (700)"
char *observation_summary(const Observation *observation);
// How a case that ran falls short of its `expect` or `same_as`, or NULL if it does not.
char *observation_shortfall(const Subject *subject, const Observation *observation);

// The right result.
typedef struct {
  Observation *observation; // NULL if it is the case's `expect`.
  char *name;               // "the case's `expect`", "the result on which A and B agree"
} Reference;

// The unoptimised builds that may give it. There may be none.
GPtrArray *subject_reference_builds(const Subject *subject, const Rig *rig);
// `expect`, or else the result on which those builds' Artifacts agree. Where there is only one
// front end, as for PTX, two ways of not optimising stand in, and the name says which. Fails with
// WD_ERROR_UNTESTED, and says why, if they do not run or do not agree.
Reference *subject_reference_from(const Subject *subject, const GPtrArray *artifacts,
                                  const Rig *rig, GError **error);
// How `actual` differs from the reference, in words, or NULL if it does not.
char *reference_describe(const Subject *subject, const Reference *reference,
                         const Observation *actual);
void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

// The body of `warpdiff --ptxas-shim`, which stands in for ptxas in programs and projects.
int subject_shim_main(int argc, char **argv);
// The same for `warpdiff --nvcc-shim` and nvcc.
int subject_nvcc_shim_main(int argc, char **argv);
