// The compilers on this machine. A Toolchains set owns its Toolchain records, which never change,
// and may be shared between threads. It grows only when a toolchain is named by a new path.
//
// Two builds of one version, such as a base and a patched clang, are told apart by a label. The
// user chooses it, or else it is made from the file's path, and so is the same in every run.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Only toolchain/ names a kind. Other code asks for a trait or a job, below, and may loop over the
// kinds, which are in the order in which they are shown and tried. TOOLCHAIN_KIND_COUNT also stands
// for no kind: it has no traits.
typedef enum {
  TOOLCHAIN_NVRTC,      // "nvrtc"
  TOOLCHAIN_NVCC,       // "nvcc"
  TOOLCHAIN_CLANG,      // "clang", for CUDA
  TOOLCHAIN_PTXAS,      // "ptxas"
  TOOLCHAIN_DRIVER,     // "driver", its JIT compiler
  TOOLCHAIN_HOST_GCC,   // "host-gcc", for the CPU device
  TOOLCHAIN_HOST_CLANG, // "host-clang"
  TOOLCHAIN_SANITIZER,  // "compute-sanitizer"
  TOOLCHAIN_NVDISASM,   // "nvdisasm"
  TOOLCHAIN_CUPTI,      // "cupti", the library through which launches are seen
  TOOLCHAIN_KIND_COUNT
} ToolchainKind;

typedef enum {
  TRAIT_CUDA_FRONT = 1 << 0, // Compiles CUDA to PTX: NVRTC, nvcc, clang.
  TRAIT_ASSEMBLER = 1 << 1,  // Takes PTX, and not source: ptxas, the driver.
  TRAIT_HOST = 1 << 2,       // Compiles for the CPU device.
  TRAIT_JIT = 1 << 3,        // Assembles when the image is loaded, so has no command: the driver.
  TRAIT_LIBRARY = 1 << 4,    // A front end that has no command: NVRTC.
  TRAIT_OWN_ASSEMBLER = 1 << 5, // Holds its release's ptxas, and has no levels: NVRTC, nvcc.
  TRAIT_PROGRAMS = 1 << 6,      // Compiles and links whole CUDA programs: nvcc, clang.
  TRAIT_PROJECTS = 1 << 7,      // Can be put in a project's environment: nvcc, ptxas.
  TRAIT_TOOLKIT = 1 << 8,       // Comes with the CUDA headers and libraries: nvcc.
  TRAIT_PASSES = 1 << 9,        // Has a documented limit on its passes: both clangs.
  TRAITS_FRONT = TRAIT_CUDA_FRONT | TRAIT_HOST,
  TRAITS_COMPILER = TRAITS_FRONT | TRAIT_ASSEMBLER,
} ToolchainTrait;

// What a toolchain is wanted for, with the kinds that can do it, the best first.
typedef enum {
  JOB_KERNEL,       // Compiling a kernel quickly: NVRTC, nvcc, clang.
  JOB_SOURCE,       // Compiling a source with headers or host code: nvcc, NVRTC, clang.
  JOB_PROGRAM,      // Building a program, or lending its toolkit: nvcc.
  JOB_SECOND_FRONT, // A front end that shares no code with NVIDIA's, and has passes: clang.
  JOB_ASSEMBLE,     // Making a cubin of PTX: ptxas.
  JOB_JIT,          // The driver.
  JOB_HOST,         // Compiling for the CPU: host-gcc, host-clang.
  JOB_HOST_PASSES,  // The same, with passes: host-clang.
  JOB_SANITIZE,     // compute-sanitizer.
  JOB_DISASSEMBLE,  // nvdisasm.
  JOB_COUNT
} ToolchainJob;

typedef struct {
  ToolchainKind kind;
  char *name;      // "nvrtc@13.0", "clang@22", "clang@22+patched"
  char *version;   // In full: "13.0.88"
  char *path;      // The program or library.
  char *include;   // The CUDA headers that go with it, or NULL.
  char *libdevice; // The libdevice bitcode that goes with it, or NULL.
  // The CUDA release that it comes from, 1204 for 12.4, or for the driver the newest that it runs.
  // For clang, that of the default ptxas. 0 if there is none.
  int cuda;
  // The folder above the one that really holds it, past links and, for nvcc, past wrappers.
  char *root;
  char *label; // "patched", or NULL.
} Toolchain;

typedef struct Toolchains Toolchains;

// Finds toolchains with no configuration. Never fails: what does not start is left out.
Toolchains *toolchains_discover(void);
void toolchains_free(Toolchains *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchains, toolchains_free)

// The toolchains that a spec names, oldest first:
//
//   KIND                                  the default of its kind
//   KIND@VERSION                          one that has no label
//   KIND@VERSION+LABEL, KIND+LABEL        one that has
//   KIND@LOW..HIGH, KIND@LOW.., KIND@all  all in the range, with a label or not
//   PATH, KIND@PATH                       that file, which joins the set if it is new; PATH has a /
//
// A spec that is malformed fails with WD_ERROR_INPUT, and one that matches nothing with
// WD_ERROR_UNTESTED; the message says how to get it.
GPtrArray *toolchains_select(const Toolchains *set, const char *spec, GError **error);
// The one that the user's shell would run, else the newest. NULL if there is none of that kind.
const Toolchain *toolchains_default(const Toolchains *set, ToolchainKind kind);
// The default of the best kind for a job that is here, or NULL.
const Toolchain *toolchains_for(const Toolchains *set, ToolchainJob job);
// All of them, by kind and then oldest first. The set owns the array.
const GPtrArray *toolchains_all(const Toolchains *set);
// The one of `kind` from the same CUDA release as `tool`, or NULL. One with the same label, or
// from the same folder, comes first.
const Toolchain *toolchains_beside(const Toolchains *set, const Toolchain *tool,
                                   ToolchainKind kind);

const char *toolchain_kind_name(ToolchainKind kind);
// The kind that is spelled `name`, which may be NULL, or else TOOLCHAIN_KIND_COUNT.
ToolchainKind toolchain_kind_named(const char *name);
// Whether it has any of these ToolchainTrait bits. A NULL tool has none.
bool toolchain_kind_is(ToolchainKind kind, unsigned traits);
bool toolchain_is(const Toolchain *tool, unsigned traits);
// Whether it is an assembler with a command, which makes a cubin: ptxas. False for NULL.
bool toolchain_makes_cubins(const Toolchain *tool);
// The best kind for a job, and how to get one.
ToolchainKind toolchain_job_kind(ToolchainJob job);
const char *toolchain_job_advice(ToolchainJob job);
// What it is needed for, as a phrase: "runs kernels on a GPU".
const char *toolchain_kind_purpose(ToolchainKind kind);
// How to get one, in words that can end a message: "run `warpdiff toolchains install nvrtc`".
const char *toolchain_kind_advice(ToolchainKind kind);
// Orders versions by their numbers, as strcmp does strings: 12.9 is before 12.10. Then by
// their labels, if they end in one.
int toolchain_compare_versions(const char *a, const char *b);
// Its CUDA release, as "12.4". NULL if it has none, or `tool` is NULL.
char *toolchain_release(const Toolchain *tool);
// The label in a toolchain's name, or NULL.
const char *toolchain_name_label(const char *name);
// The kind that a spec is about. A spec that is malformed fails with WD_ERROR_INPUT.
bool toolchain_spec_kind(const char *spec, ToolchainKind *kind, GError **error);
// Whether a spec covers the toolchain of this name, installed or not. A bare KIND covers them all.
bool toolchain_spec_admits(const char *spec, const char *name);
