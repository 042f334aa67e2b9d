// Reads compiler flags as the compilers do.
#pragma once

#include "harness/toolchain/build.h"

// The value of the last of NVIDIA's options with one of these NULL-terminated names, written
// `-name=V`, `--name=V` or `-name V`. "" if it has no value, and NULL if it is not there.
const char *flags_value(char *const *flags, const char *const *names);
#define FLAG(flags, ...) flags_value(flags, (const char *[]){__VA_ARGS__, NULL})

// What follows `prefix` in the last flag that starts with it, or NULL.
const char *flags_suffix(char *const *flags, const char *prefix);

bool flags_is_for_nvrtc_alone(const char *flag);

// Adds ptxas's flags as NVRTC and nvcc take them for their own.
void flags_add_for_ptxas(GStrvBuilder *words, char *const *flags);

// Adds nvcc's option for machine code of this architecture, such as "sm_90" or "sm_90a".
void flags_add_nvcc_target(GStrvBuilder *words, const char *arch);

// Our own flag for clang: compile with the toolkit's headers, whatever the source.
#define FLAGS_CUDA_HEADERS "cuda-headers"
// Adds what this clang needs to read Thrust, libcu++ and cooperative groups.
void flags_add_for_cccl(GStrvBuilder *words, const Toolchain *clang);
// Adds the flags that are clang's own.
void flags_add_for_clang(GStrvBuilder *words, char *const *flags);

static inline void flags_add(GStrvBuilder *words, char *const *flags) {
  g_strv_builder_addv(words, (const char **)flags);
}

void flags_add_printf(GStrvBuilder *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

// What a compiler for the CPU needs for a kernel, in a campaign and in a repro alike.
void flags_add_host_language(GStrvBuilder *words, const Toolchain *compiler);

// Under link-time optimisation, --fmad=false takes effect only together with this.
#define FLAGS_LINKER_UNFUSED "-Xnvlink=-Xnvvm=-fma=0"
bool flags_ask_for_lto(char *const *flags);
// The build, with that flag if it has --fmad=false and link-time optimisation.
Build *build_with_fmad_for_linker(const Build *build);
