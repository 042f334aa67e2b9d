// Changes one stage or one flag of a build.
#include "harness/toolchain/derive.h"
#include "harness/base/text.h"

#define FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const level_flags[BUILD_LEVELS] = {"-O0", "-O1", "-O2", "-O3"};

static const char *const *flags_of(const BuildStep *step) {
  return (const char *const *)step->flags;
}

// The step's flags but those that start with `prefix`, and then `added`. Either may be NULL.
static GPtrArray *change_flags(const BuildStep *step, const char *prefix, const char *added) {
  GPtrArray *flags = words_new();
  for (char **flag = step->flags; *flag; flag++)
    if (!prefix || !g_str_has_prefix(*flag, prefix))
      WORDS_ADD(flags, *flag);
  WORDS_ADD(flags, added);
  return flags;
}

static Build *change_stage(const Build *build, const Toolchain *tool, const char *prefix,
                           const char *added) {
  const BuildStep *front = &build->front, *assembler = &build->assembler;
  if (tool == front->tool) {
    g_autoptr(GPtrArray) flags = change_flags(front, prefix, added);
    return build_new(tool, words_get(flags), assembler->tool, flags_of(assembler));
  }
  g_autoptr(GPtrArray) flags = change_flags(assembler, prefix, added);
  return build_new(front->tool, flags_of(front), tool, words_get(flags));
}

static bool holds_assembler(const Toolchain *tool) {
  return tool->kind == TOOLCHAIN_NVRTC || tool->kind == TOOLCHAIN_NVCC;
}

const Toolchain *build_own_ptxas(const Toolchains *set, const Build *build) {
  if (build_is_host(build))
    return NULL;
  if (build->assembler.tool && build->assembler.tool->kind == TOOLCHAIN_PTXAS)
    return build->assembler.tool;
  if (holds_assembler(build->front.tool))
    return toolchains_beside(set, build->front.tool, TOOLCHAIN_PTXAS);
  return toolchains_default(set, TOOLCHAIN_PTXAS);
}

Build *build_with_front_flags(const Build *build, const char *const *flags) {
  g_autoptr(GPtrArray) all = change_flags(&build->front, NULL, NULL);
  words_add(all, flags);
  return build_new(build->front.tool, words_get(all), build->assembler.tool,
                   flags_of(&build->assembler));
}

Build *build_without_flag(const Build *build, const Toolchain *tool, const char *flag) {
  return change_stage(build, tool, flag, NULL);
}

Build *build_at_level(const Build *build, const Toolchain *tool, unsigned level) {
  if (holds_assembler(tool))
    return NULL;
  if (tool != build->front.tool && !build->assembler.tool)
    return build_through_ptxas(build, tool, level);
  return change_stage(build, tool, "-O", level_flags[level]);
}

Build *build_with_tool(const Toolchains *set, const Build *build, const Toolchain *tool) {
  const Toolchain *front = build->front.tool, *assembler = build->assembler.tool;
  if (tool->kind != front->kind)
    return build_new(front, flags_of(&build->front), tool, flags_of(&build->assembler));
  const Toolchain *beside = toolchains_beside(set, tool, TOOLCHAIN_PTXAS);
  if (beside && assembler && assembler->kind == TOOLCHAIN_PTXAS)
    assembler = beside;
  return build_new(tool, flags_of(&build->front), assembler, flags_of(&build->assembler));
}

Build *build_with_assembler(const Build *build, const Toolchain *assembler, bool unoptimised) {
  g_autoptr(GPtrArray) front = change_flags(&build->front, "-Xptxas=", NULL);
  g_autoptr(GPtrArray) given = change_flags(&build->assembler, NULL, NULL);
  for (char **flag = build->front.flags; *flag; flag++)
    if (g_str_has_prefix(*flag, "-Xptxas="))
      WORDS_ADD(given, *flag + strlen("-Xptxas="));
  unoptimised |= build_is_unoptimised(build);
  g_autoptr(GPtrArray) flags = words_new();
  for (guint i = 0; i < given->len; i++) {
    bool is_level = g_str_has_prefix(given->pdata[i], "-O");
    if (is_level ? !unoptimised : assembler->kind == TOOLCHAIN_PTXAS)
      WORDS_ADD(flags, given->pdata[i]);
  }
  if (unoptimised)
    WORDS_ADD(flags, "-O0");
  return build_new(build->front.tool, words_get(front), assembler, words_get(flags));
}

Build *build_through_ptxas(const Build *build, const Toolchain *ptxas, unsigned level) {
  g_autoptr(GPtrArray) flags = change_flags(&build->front, "-Xptxas=-O", NULL);
  if (!ptxas)
    text_add(flags, "-Xptxas=%s", level_flags[level]);
  return build_new(build->front.tool, words_get(flags), ptxas, FLAGS(level_flags[level]));
}

Build *build_staged(const Toolchains *set, const Build *build) {
  const Toolchain *ptxas = build_own_ptxas(set, build);
  if (!ptxas || ptxas == build->assembler.tool)
    return NULL;
  return build_through_ptxas(build, ptxas, build_is_unoptimised(build) ? 0 : BUILD_LEVELS - 1);
}

Build *build_with_quickest_front(const Toolchains *set, const Build *build) {
  const Toolchain *assembler = build->assembler.tool;
  const Toolchain *nvrtc =
      toolchains_beside(set, assembler ? assembler : build->front.tool, TOOLCHAIN_NVRTC);
  if (!nvrtc || build_is_host(build))
    return NULL;
  g_autoptr(Build) plain = build_new(nvrtc, NULL, assembler, flags_of(&build->assembler));
  return build_without_contraction(plain);
}

static Build *plain_build(const Toolchains *set, const Toolchain *front, bool optimised) {
  const char *flag = optimised ? "-O2" : "-O0";
  if (holds_assembler(front))
    flag = optimised ? NULL : "-G";
  g_autoptr(Build) alone = build_new(front, FLAGS(flag), NULL, NULL);
  g_autoptr(Build) exact = build_without_contraction(alone);
  if (build_is_host(exact))
    return g_steal_pointer(&exact);
  return build_through_ptxas(exact, build_own_ptxas(set, exact), 0);
}

GPtrArray *build_other_fronts(const Toolchains *set, const Build *build) {
  static const ToolchainKind kinds[] = {TOOLCHAIN_NVRTC, TOOLCHAIN_NVCC, TOOLCHAIN_CLANG,
                                        TOOLCHAIN_HOST_GCC, TOOLCHAIN_HOST_CLANG};
  GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  g_ptr_array_add(builds, plain_build(set, build->front.tool, false));
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    const Toolchain *front = toolchains_default(set, kinds[i]);
    if (!front || front == build->front.tool)
      continue;
    g_autoptr(Build) optimised = plain_build(set, front, true);
    if (build_is_host(optimised) != build_is_host(build))
      continue;
    g_ptr_array_add(builds, g_steal_pointer(&optimised));
    g_ptr_array_add(builds, plain_build(set, front, false));
  }
  return builds;
}
