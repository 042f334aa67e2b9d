// Runs the stages of a build. Safe to call from many threads.
//
// A compiler that rejects the source, crashes or hangs gives a Compiled that says so. The calls
// return NULL only when nothing was learnt about the compiler: it did not start, the machine is
// out of disk or memory, or warpdiff was interrupted.
#pragma once

#include "harness/base/image.h"
#include "harness/base/process.h"
#include "harness/toolchain/build.h"

typedef struct CompileCache CompileCache;

typedef struct {
  const char *arch;      // "sm_90". Host builds ignore it.
  double timeout;        // Seconds for each stage.
  const char *file_name; // For messages and line tables. NULL means "kernel.cu".
  const char *directory; // Where the source's own #include "..." files are, or NULL.
  // The source is a user's: it gets the CUDA headers, or under clang a stand-in for their basics.
  // Otherwise it brings its own prelude and is compiled the fastest way.
  bool headers;
  CompileCache *cache; // Or NULL. Only for a source with no `directory` and no `headers`.
  // For a build that links units: a second source, or NULL. It must follow from the first, which
  // alone is the cache's key.
  const char *functions;
  size_t memory_limit; // Bytes for each stage, or 0 for none. One that takes more counts as hung.
} CompileOptions;

#define COMPILE_FUNCTIONS_FILE "functions.cu"

typedef enum { COMPILE_OK, COMPILE_REJECTED, COMPILE_CRASHED, COMPILE_HUNG } CompileStatus;

typedef struct {
  CompileStatus status;
  const Toolchain *tool; // The one that ran last, so the one that failed.
  char *log;             // What it printed, as valid UTF-8.
  char *command;         // The command lines so far, one to a line, with plain file names.
  GBytes *ptx;           // The front end's output. NULL for host builds.
  Image image;           // .code is NULL until the last stage has succeeded.
  bool invalid_ptx;      // For a case: compiled_has_invalid_ptx holds.
} Compiled;

// Matches the name that the source has in `command`.
#define COMPILE_SOURCE_PATTERN "\\Akernel(?:-[0-9a-f]+)?\\.cu\\z"

// The front end alone. Where the build has no separate assembler, the image is there too.
// PTX for a newer architecture than that of the options is retargeted (front_arch.h).
Compiled *compile_front(const Build *build, const char *source, const CompileOptions *options,
                        GError **error);
// Finishes `front`, which came from any build that shares this one's front end. If `front` failed
// or is already finished, the result is a copy of it.
Compiled *compile_finish(const Build *build, const Compiled *front, const CompileOptions *options,
                         GError **error);
// Both stages.
Compiled *compile_build(const Build *build, const char *source, const CompileOptions *options,
                        GError **error);
// An assembler alone, on given PTX. A `.version` line that is too new for it is lowered.
Compiled *compile_ptx(const BuildStep *assembler, GBytes *ptx, const CompileOptions *options,
                      GError **error);
// The same lowering, for the ptxas of a CUDA release such as 1204.
char *compile_lower_version(const char *ptx, int cuda);
// Runs any command that compiles `source`, and classifies how it ended as `tool`'s doing. The
// result has no PTX and no image.
Compiled *compile_command(const Toolchain *tool, const ProcessSpec *spec, const char *source,
                          GError **error);
Compiled *compiled_copy(const Compiled *compiled);
void compiled_free(Compiled *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiled, compiled_free)

// A copy of its PTX, which it must have, as a string.
char *compiled_ptx_text(const Compiled *compiled);
// The line of a failed compile's log that tells the cause, as the compiler wrote it. For people.
char *compiled_message(const Compiled *compiled);
// One line that is the same for every instance of one crash or rejection: the telling message
// without addresses, paths, line numbers, or the names of registers and kernels. For comparing.
char *compiled_signature(const Compiled *compiled);
// Whether it was rejected for an instruction that is newer than its PTX version or its target.
// That is taken to be so whenever an assembler rejects PTX that was retargeted for `arch`.
bool compiled_lacks_instruction(const Compiled *compiled, const Build *build, const char *arch);
// Whether the assembler rejected a line that the front end wrote by itself, and not because that is
// too new or too large. PTX that holds any inline assembly never counts.
bool compiled_has_invalid_ptx(const Compiled *compiled, const Build *build, const char *arch);
// False for a signature that many bugs share, such as a hang's or a bare signal's.
bool signature_names_cause(const char *signature);

// Has a compiler or an assembler build a trivial kernel by itself. If it cannot, the error says
// why.
bool compile_prove(const Toolchain *tool, GError **error);

// The machine code of a cubin, from nvdisasm. WD_ERROR_UNTESTED if none here can read the image.
char *compile_disassemble(const Toolchains *set, const Image *image, GError **error);

// The header that clang gets in the place of CUDA's, and the names that it has in the folder
// "stand-in". Each list ends with NULL.
const char *compile_clang_stand_in(void);
extern const char *const compile_clang_stand_in_names[];
// Headers that clang includes, but new or partial toolkits lack. They are empty files in "absent".
extern const char *const compile_clang_absent_names[];

// Stops the idle NVRTC workers, so that their CPU time is counted among our children's.
void compile_stop_workers(void);

// The body of `warpdiff --nvrtc-worker`. A test program that uses NVRTC must hand its whole
// command line to this when argv[1] is that word.
int compile_nvrtc_worker_main(int argc, char **argv);
