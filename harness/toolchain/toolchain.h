// The compilers on this machine. A Toolchains set owns its Toolchain records, never changes once
// made, and may be shared between threads.
#pragma once

#include <glib.h>
#include <stdbool.h>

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
  TOOLCHAIN_KIND_COUNT
} ToolchainKind;

typedef struct {
  ToolchainKind kind;
  char *name;      // "nvrtc@13.0", "clang@22"
  char *version;   // In full: "13.0.88"
  char *path;      // The program or library.
  char *include;   // The CUDA headers that go with it, or NULL.
  char *libdevice; // The libdevice bitcode that goes with it, or NULL.
  // The CUDA release that it comes from, 1204 for 12.4, or for the driver the newest that it runs.
  // For clang, that of the default ptxas. 0 if there is none.
  int cuda;
  // The folder above the one that really holds it, past links and, for nvcc, past wrappers.
  char *root;
} Toolchain;

typedef struct Toolchains Toolchains;

// Finds toolchains with no configuration. Never fails: what does not start is left out.
Toolchains *toolchains_discover(void);
void toolchains_free(Toolchains *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchains, toolchains_free)

// The toolchains that `KIND`, `KIND@VERSION`, `KIND@LOW..HIGH` or `KIND@all` names, oldest first.
// A bare KIND is the default of its kind. A spec that is malformed fails with WD_ERROR_INPUT, and
// one that matches nothing with WD_ERROR_UNTESTED; the message says how to get it.
GPtrArray *toolchains_select(const Toolchains *set, const char *spec, GError **error);
// The one that the user's shell would run, else the newest. NULL if there is none of that kind.
const Toolchain *toolchains_default(const Toolchains *set, ToolchainKind kind);
// All of them, by kind and then oldest first. The set owns the array.
const GPtrArray *toolchains_all(const Toolchains *set);
// The one of `kind` from the same CUDA release as `tool`, or NULL.
const Toolchain *toolchains_beside(const Toolchains *set, const Toolchain *tool,
                                   ToolchainKind kind);

const char *toolchain_kind_name(ToolchainKind kind);
// How to get one, in words that can end a message: "run `warpdiff toolchains install nvrtc`".
const char *toolchain_kind_advice(ToolchainKind kind);
// Orders versions by their numbers, as strcmp does strings: 12.9 is before 12.10.
int toolchain_compare_versions(const char *a, const char *b);
// The kind that a spec is about. A spec that is malformed fails with WD_ERROR_INPUT.
bool toolchain_spec_kind(const char *spec, ToolchainKind *kind, GError **error);
// Whether a spec covers the toolchain of this name, installed or not. A bare KIND covers them all.
bool toolchain_spec_admits(const char *spec, const char *name);
