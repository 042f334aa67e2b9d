// The command that a person would type to get what a build does.
#include "harness/base/words.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/stage.h"

static void add_nvcc(GStrvBuilder *words, const Build *build, const char *arch, bool jit) {
  g_strv_builder_add(words, "nvcc");
  const char *named = front_arch_of(build);
  if (jit)
    flags_add_printf(words, "-arch=compute_%s", stage_arch_number(named ? named : arch));
  else if (front_arch_is_retargeted(build, arch))
    flags_add_printf(words, "-arch=sm_%s", stage_arch_number(named));
  else if (named)
    flags_add_printf(words, "-gencode=arch=%s,code=%s", named, arch);
  else
    flags_add_nvcc_target(words, arch);
  g_autoptr(GPtrArray) flags = front_arch_other_flags(build);
  for (const char *const *flag = words_get(flags); *flag; flag++)
    if (!flags_is_for_nvrtc_alone(*flag))
      g_strv_builder_add(words, *flag);
  flags_add_for_ptxas(words, build->assembler.flags);
}

static void add_clang(GStrvBuilder *words, const Build *build, const char *arch) {
  g_strv_builder_add_many(words, "clang++", "-x", "cuda", "-std=c++17", NULL);
  flags_add_printf(words, "--cuda-gpu-arch=%s", arch);
  flags_add_for_clang(words, build->front.flags);
  // clang would hand its own level to ptxas.
  if (!flags_suffix(build->assembler.flags, "-O"))
    g_strv_builder_add_many(words, "-Xcuda-ptxas", "-O3", NULL);
  for (char **flag = build->assembler.flags; *flag; flag++)
    g_strv_builder_add_many(words, "-Xcuda-ptxas", *flag, NULL);
}

GStrv build_plain_command(const Toolchains *set, const Build *build, const char *arch,
                          const Toolchain **program) {
  const Toolchain *front = build->front.tool, *assembler = build->assembler.tool;
  bool jit = assembler && assembler->kind == TOOLCHAIN_DRIVER;
  *program = NULL;
  if (jit && (build->assembler.flags[0] || front->kind == TOOLCHAIN_CLANG))
    return NULL;
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  *program = front;
  if (build_is_host(build)) {
    g_strv_builder_add(words, front->kind == TOOLCHAIN_HOST_GCC ? "gcc" : "clang");
    flags_add_host_language(words, front);
    flags_add(words, build->front.flags);
  } else if (front->kind == TOOLCHAIN_CLANG) {
    add_clang(words, build, arch);
  } else {
    add_nvcc(words, build, arch, jit);
    *program = toolchains_beside(set, assembler && !jit ? assembler : front, TOOLCHAIN_NVCC);
  }
  return g_strv_builder_end(words);
}
