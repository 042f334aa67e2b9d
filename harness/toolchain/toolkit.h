// A CUDA toolkit of links, for building whole programs and projects. It is the real one but for its
// shims. Its ptxas keeps the PTX, plants a probe in it, and calls the build's own assembler. Its
// nvcc sees that there is machine code for this GPU.
//
// It lives in a Scratch, where it takes the names "toolkit", "ptx" and "absent".
#pragma once

#include "harness/base/scratch.h"
#include "harness/toolchain/build.h"
#include "ptx/rewrite.h"

// With these set, its nvcc gives the flag to the sources whose paths end in one of these lines.
#define TOOLKIT_FILES_VARIABLE "WARPDIFF_CHOSEN_FILES"
#define TOOLKIT_FLAG_VARIABLE "WARPDIFF_CHOSEN_FLAG"
// The toolchain's nvcc as the user runs it, which may be a wrapper. It is empty during a dry run.
#define TOOLKIT_WRAPPER_VARIABLE "WARPDIFF_USERS_NVCC"

// Borrows all that it points to.
typedef struct {
  const Toolchains *set;
  const Build *build;
  char *const *flags; // The user's.
  const char *arch;   // The GPU's.
  PtxProbe probe;
  Scratch *scratch;
} Toolkit;

// Lays it out. Fails with WD_ERROR_UNTESTED if the build needs an nvcc or a ptxas that is not here.
bool toolkit_make(const Toolkit *toolkit, GError **error);
// The "PATH=..." entry under which its programs are found first. It need not have been made.
char *toolkit_path_setting(Scratch *scratch);

// The command, to be run in the scratch, that builds a program for `arch`. `main` has the CUDA
// source with its options, and `rest` the files in any language, with options for the linker.
GPtrArray *toolkit_program_command(const Toolkit *toolkit, const char *arch,
                                   const char *const *main, const char *const *rest,
                                   GError **error);
// What is missing here, if the log of such a command shows that the source is not at fault. Or
// NULL.
const char *toolkit_explain_rejection(const char *log);

// Adds the variables by which make and CMake come to use it, and those for Triton.
void toolkit_add_environment(const Toolkit *toolkit, GPtrArray *env);
void toolkit_add_triton(const Toolkit *toolkit, GPtrArray *env);

// What has passed through it so far. The PTX is that for this GPU which has kernels or printf
// calls.
GString *toolkit_read_ptx(Scratch *scratch);
// The absolute paths of the sources that nvcc was given, as the build saw them.
GStrv toolkit_read_sources(Scratch *scratch);
// Whether nvcc has made code that is assembled later, by the linker or the driver.
bool toolkit_saw_deferred(Scratch *scratch);
// Whether one of its compilers crashed, by the shims' marks or by the log of a project's build.
bool toolkit_saw_crash(Scratch *scratch, const char *log);

// The path of a CUPTI, of the default nvcc's major release if there is one. Or NULL.
char *toolkit_find_cupti(const Toolchains *set);

// The bodies of `warpdiff --ptxas-shim` and `--nvcc-shim`.
int toolkit_ptxas_shim_main(int argc, char **argv);
int toolkit_nvcc_shim_main(int argc, char **argv);
