// Changes one stage or one flag of a build.
#include "harness/toolchain/derive.h"
#include "harness/base/text.h"
#include "harness/toolchain/flags.h"
#include "harness/toolchain/front_arch.h"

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
  if (tool == front->tool && build_has_front(build)) {
    g_autoptr(GPtrArray) flags = change_flags(front, prefix, added);
    return build_new(tool, words_get(flags), assembler->tool, flags_of(assembler));
  }
  g_autoptr(GPtrArray) flags = change_flags(assembler, prefix, added);
  return build_new(front->tool, flags_of(front), tool, words_get(flags));
}

static bool holds_assembler(const Toolchain *tool) {
  return toolchain_is(tool, TRAIT_OWN_ASSEMBLER);
}

const Toolchain *build_own_ptxas(const Toolchains *set, const Build *build) {
  if (build_is_host(build) || build_links_units(build))
    return NULL;
  if (toolchain_makes_cubins(build->assembler.tool))
    return build->assembler.tool;
  if (!holds_assembler(build->front.tool))
    return toolchains_default(set, TOOLCHAIN_PTXAS);
  const Toolchain *beside = toolchains_beside(set, build->front.tool, TOOLCHAIN_PTXAS);
  if (!beside && front_arch_of(build)) // Its own assembler does not take that PTX.
    return toolchains_default(set, TOOLCHAIN_PTXAS);
  return beside;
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
  if (tool->kind != front->kind || !build_has_front(build))
    return build_new(front, flags_of(&build->front), tool, flags_of(&build->assembler));
  const Toolchain *beside = toolchains_beside(set, tool, TOOLCHAIN_PTXAS);
  if (beside && toolchain_makes_cubins(assembler))
    assembler = beside;
  return build_new(tool, flags_of(&build->front), assembler, flags_of(&build->assembler));
}

static void add_for_own_assembler(GPtrArray *flags, char *const *assembler_flags) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  flags_add_for_ptxas(builder, assembler_flags);
  g_auto(GStrv) passed = g_strv_builder_end(builder);
  words_add(flags, (const char *const *)passed);
}

// `build`'s assembler behind another front end. NVRTC and nvcc bring the ptxas of their release.
static Build *behind_front(const Toolchains *set, const Build *build, const Toolchain *front,
                           GPtrArray *flags) {
  const Toolchain *assembler = build->assembler.tool;
  if (holds_assembler(front) && toolchain_makes_cubins(assembler)) {
    assembler = toolchains_beside(set, front, TOOLCHAIN_PTXAS);
    if (!assembler && front_arch_of(build))
      assembler = build->assembler.tool;
    else if (!assembler)
      add_for_own_assembler(flags, build->assembler.flags);
  } else if (!assembler && front->kind == TOOLCHAIN_CLANG) {
    assembler = toolchains_default(set, TOOLCHAIN_PTXAS);
  }
  return build_new(front, words_get(flags), assembler, flags_of(&build->assembler));
}

Build *build_with_front(const Toolchains *set, const Build *build, const Toolchain *front) {
  bool takes_same_flags = front->kind == build->front.tool->kind || build_is_host(build);
  g_autoptr(GPtrArray) flags = words_new();
  if (takes_same_flags)
    words_add(flags, flags_of(&build->front));
  else if (!holds_assembler(front))
    WORDS_ADD(flags, "-O2");
  else if (front_arch_of(build))
    text_add(flags, "-arch=%s", front_arch_of(build));
  g_autoptr(Build) changed = behind_front(set, build, front, flags);
  if (takes_same_flags)
    return g_steal_pointer(&changed);
  return build_without_contraction(changed);
}

Build *build_on_this_machine(const Toolchains *set, const Build *stored, GError **error) {
  if (toolchains_default(set, TOOLCHAIN_DRIVER))
    return build_parse_installed(set, stored->name, error);
  g_autofree char *name = text_replace(stored->name, "(\\A|\\| )driver\\S*(?: -O4)?", "\\1ptxas");
  return build_parse_installed(set, name, error);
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
    if (is_level && unoptimised)
      continue;
    if (is_level || toolchain_makes_cubins(assembler)) // The driver takes only a level.
      WORDS_ADD(flags, given->pdata[i]);
  }
  if (unoptimised)
    WORDS_ADD(flags, "-O0");
  return build_new(build->front.tool, words_get(front), assembler, words_get(flags));
}

Build *build_through_ptxas(const Build *build, const Toolchain *ptxas, unsigned level) {
  g_autoptr(GPtrArray) flags = change_flags(&build->front, "-Xptxas=-O", NULL);
  if (!ptxas && !holds_assembler(build->front.tool))
    return build_new(build->front.tool, words_get(flags), NULL, NULL);
  if (!ptxas)
    text_add(flags, "-Xptxas=%s", level_flags[level]);
  return build_new(build->front.tool, words_get(flags), ptxas, FLAGS(level_flags[level]));
}

Build *build_staged(const Toolchains *set, const Build *build) {
  const Toolchain *ptxas = build_own_ptxas(set, build);
  if (!ptxas || ptxas == build->assembler.tool)
    return NULL;
  if (build_is_unoptimised(build))
    return build_through_ptxas(build, ptxas, 0);
  return build_through_ptxas(build, ptxas, BUILD_LEVELS - 1);
}

Build *build_with_quickest_front(const Toolchains *set, const Build *build) {
  const Toolchain *nvrtc = toolchains_beside(set, build_last_stage(build)->tool, TOOLCHAIN_NVRTC);
  if (!nvrtc || build_is_host(build))
    return NULL;
  g_autoptr(Build) plain =
      build_new(nvrtc, NULL, build->assembler.tool, flags_of(&build->assembler));
  g_autoptr(Build) exact = build_without_contraction(plain);
  return front_arch_build(set, exact, front_arch_of(build));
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
  GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  if (front_arch_of(build))
    g_ptr_array_add(builds, front_arch_build(set, build, NULL));
  if (build_has_front(build))
    g_ptr_array_add(builds, plain_build(set, build->front.tool, false));
  unsigned trait = build_is_host(build) ? TRAIT_HOST : TRAIT_CUDA_FRONT;
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++) {
    const Toolchain *front = toolchains_default(set, kind);
    if (!toolchain_is(front, trait) || front == build->front.tool)
      continue;
    g_ptr_array_add(builds, plain_build(set, front, true));
    g_ptr_array_add(builds, plain_build(set, front, false));
  }
  return builds;
}
