// Which builds a subject gets, and which of the user's flags each compiler gets.
#include "harness/base/error.h"
#include "harness/check/trial.h"

#define NVIDIA (1U << TOOLCHAIN_NVRTC | 1U << TOOLCHAIN_NVCC)
#define CLANG (1U << TOOLCHAIN_CLANG)
#define HOST (1U << TOOLCHAIN_HOST_GCC | 1U << TOOLCHAIN_HOST_CLANG)
#define PTXAS (1U << TOOLCHAIN_PTXAS)

// For each kind, the first rule that matches a flag gives its words, a line for each.
static const struct {
  unsigned kinds;
  const char *pattern, *words;
} rules[] = {
    // The builds themselves choose the level and the target.
    {~0U, "^(-O\\w?|-[gG]|--device-debug|--?(arch|gencode|code|gpu-\\w+|generate-code)=.*)$", ""},
    {PTXAS, "^--?(?:Xptxas|ptxas-options)=(.*)", "\\1"},
    {PTXAS, "^--?(?:maxrregcount|fmad)=.*", "\\0"},
    {NVIDIA, "^-f(?!mad=|tz=).*", ""},
    {1U << TOOLCHAIN_NVCC, ".+", "\\0"},
    {1U << TOOLCHAIN_NVRTC, "^-isystem=(.*)", "-I\\1"},
    {1U << TOOLCHAIN_NVRTC,
     "^(-[lL](?!ineinfo)|--?(Xcompiler|compiler-options|ccbin|expt-|extended-)).*", ""},
    {1U << TOOLCHAIN_NVRTC, ".+", "\\0"},
    {CLANG | HOST, "^-(include|isystem)=(.*)", "-\\1\n\\2"},
    {CLANG | HOST, "^--?std=(.*)", "-std=\\1"},
    {CLANG, "^--?use_fast_math$", "-ffast-math\n-fcuda-flush-denormals-to-zero"},
    {CLANG, "^--?default-stream=per-thread$", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"},
    {CLANG, "^--?fmad=false$", "-ffp-contract=off"},
    {CLANG, "^--?ftz=true$", "-fcuda-flush-denormals-to-zero"},
    {CLANG, "^(-f(?!mad=|tz=)|-[lL](?!ineinfo)).*", "\\0"},
    {CLANG | HOST, "^-[IDU].*", "\\0"},
};

static void add_flag(const char *flag, ToolchainKind kind, GPtrArray *words) {
  for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
    if (!(rules[i].kinds >> kind & 1) || !text_has(flag, rules[i].pattern))
      continue;
    g_autofree char *spelled = text_replace(flag, rules[i].pattern, rules[i].words);
    g_auto(GStrv) parts = g_strsplit_set(spelled, kind == TOOLCHAIN_PTXAS ? ", " : "\n", -1);
    words_add(words, (const char *const *)parts);
    return;
  }
}

void subject_add_flags(const Subject *subject, ToolchainKind kind, GPtrArray *words) {
  for (char **flag = subject->flags; *flag; flag++) {
    if (subject->ptx && kind == TOOLCHAIN_PTXAS && !text_has(*flag, "^(-Xptxas|--ptxas|--?arch)"))
      WORDS_ADD(words, *flag);
    else
      add_flag(*flag, kind, words);
  }
}

static const Toolchain *default_front(const Subject *subject, const Rig *rig) {
  const Toolchain *front = toolchains_default(rig->set, TOOLCHAIN_NVCC);
  const Toolchain *nvrtc = toolchains_default(rig->set, TOOLCHAIN_NVRTC);
  if (subject->kind == SUBJECT_CASE && nvrtc &&
      !(front && text_has(subject->source, "^\\s*#\\s*include|<<<")))
    return nvrtc;
  return front || subject->kind != SUBJECT_CASE ? front
                                                : toolchains_default(rig->set, TOOLCHAIN_CLANG);
}

static Build *cannot(const Subject *subject, const Toolchain *tool, const char *advice,
                     GError **error) {
  wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build %s; %s", tool->name, subject->name, advice);
  return NULL;
}

static Build *build_for_assembler(const Subject *subject, const Rig *rig, const Toolchain *tool,
                                  const char *const *flags, GError **error) {
  if (tool->kind == TOOLCHAIN_DRIVER && subject->kind != SUBJECT_CASE)
    return cannot(subject, tool, "choose nvcc or ptxas", error);
  const Toolchain *front = default_front(subject, rig);
  if (subject->ptx || (!front && subject->kind == SUBJECT_PROJECT))
    front = tool;
  if (!front)
    return cannot(subject, tool, toolchain_kind_advice(TOOLCHAIN_NVCC), error);
  bool clang = front->kind == TOOLCHAIN_CLANG;
  return build_new(front, (const char *[]){clang ? "-O2" : NULL, NULL}, tool, flags);
}

Build *subject_build_for(const Subject *subject, const Rig *rig, const Toolchain *tool,
                         bool optimised, GError **error) {
  const char *const level[] = {optimised ? NULL : "-O0", NULL};
  if (tool->kind == TOOLCHAIN_PTXAS || tool->kind == TOOLCHAIN_DRIVER)
    return build_for_assembler(subject, rig, tool, level, error);
  if (tool->kind > TOOLCHAIN_CLANG)
    return cannot(subject, tool, "choose nvrtc, nvcc, clang, ptxas or driver", error);
  if (subject->ptx)
    return cannot(subject, tool, "PTX takes ptxas or driver", error);
  if (tool->kind == TOOLCHAIN_CLANG) {
    const Toolchain *ptxas = toolchains_default(rig->set, TOOLCHAIN_PTXAS);
    if (!ptxas || subject->kind == SUBJECT_PROJECT)
      return cannot(subject, tool,
                    ptxas ? "choose nvcc or ptxas" : toolchain_kind_advice(TOOLCHAIN_PTXAS), error);
    return build_new(tool, (const char *[]){optimised ? "-O2" : "-O0", NULL}, ptxas, level);
  }
  if (tool->kind == TOOLCHAIN_NVRTC && subject->kind != SUBJECT_CASE)
    return cannot(subject, tool, "it builds only kernels; choose nvcc or ptxas", error);
  return build_new(tool, (const char *[]){optimised ? NULL : "-G", NULL}, NULL, NULL);
}

GPtrArray *subject_reference_builds(const Subject *subject, const Rig *rig) {
  GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  const Toolchain *ptxas = toolchains_default(rig->set, TOOLCHAIN_PTXAS);
  const Toolchain *front = default_front(subject, rig);
  const Toolchain *tools[] = {
      ptxas,
      subject->ptx ? toolchains_default(rig->set, TOOLCHAIN_DRIVER) : front,
      front && front->kind == TOOLCHAIN_CLANG ? NULL
                                              : toolchains_default(rig->set, TOOLCHAIN_CLANG),
  };
  if (!ptxas && front && !subject->ptx && front->kind != TOOLCHAIN_CLANG)
    g_ptr_array_add(builds, build_new(front, (const char *[]){"-Xptxas=-O0", NULL}, NULL, NULL));
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
    Build *build = tools[i] ? subject_build_for(subject, rig, tools[i], false, NULL) : NULL;
    if (build)
      g_ptr_array_add(builds, build);
  }
  return builds;
}
