// Which builds a test gets, and which of the user's flags each compiler gets.
#include "harness/base/error.h"
#include "harness/test/kinds.h"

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

void test_add_flags(const Test *test, ToolchainKind kind, GPtrArray *words) {
  for (char **flag = test->flags; *flag; flag++) {
    if (test->ptx && kind == TOOLCHAIN_PTXAS && !text_has(*flag, "^(-Xptxas|--ptxas|--?arch)"))
      WORDS_ADD(words, *flag);
    else
      add_flag(*flag, kind, words);
  }
}

static const Toolchain *default_front(const Test *test, const Runner *runner) {
  const Toolchain *front = toolchains_default(runner->toolchains, TOOLCHAIN_NVCC);
  const Toolchain *nvrtc = toolchains_default(runner->toolchains, TOOLCHAIN_NVRTC);
  if (test->kind == TEST_CASE && nvrtc &&
      !(front && text_has(test->source, "^\\s*#\\s*include|<<<")))
    return nvrtc;
  return front || test->kind != TEST_CASE ? front
                                          : toolchains_default(runner->toolchains, TOOLCHAIN_CLANG);
}

static Build *cannot(const Test *test, const Toolchain *tool, const char *advice, GError **error) {
  wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build %s; %s", tool->name, test->name, advice);
  return NULL;
}

static Build *build_for_assembler(const Test *test, const Runner *runner, const Toolchain *tool,
                                  const char *const *flags, GError **error) {
  if (tool->kind == TOOLCHAIN_DRIVER && test->kind != TEST_CASE)
    return cannot(test, tool, "choose nvcc or ptxas", error);
  const Toolchain *front = default_front(test, runner);
  if (test->ptx || (!front && test->kind == TEST_PROJECT))
    front = tool;
  if (!front)
    return cannot(test, tool, toolchain_kind_advice(TOOLCHAIN_NVCC), error);
  bool clang = front->kind == TOOLCHAIN_CLANG;
  return build_new(front, (const char *[]){clang ? "-O2" : NULL, NULL}, tool, flags);
}

Build *test_build_for(const Test *test, const Runner *runner, const Toolchain *tool, bool optimised,
                      GError **error) {
  const char *const level[] = {optimised ? NULL : "-O0", NULL};
  if (tool->kind == TOOLCHAIN_PTXAS || tool->kind == TOOLCHAIN_DRIVER)
    return build_for_assembler(test, runner, tool, level, error);
  if (tool->kind > TOOLCHAIN_CLANG)
    return cannot(test, tool, "choose nvrtc, nvcc, clang, ptxas or driver", error);
  if (test->ptx)
    return cannot(test, tool, "PTX takes ptxas or driver", error);
  if (tool->kind == TOOLCHAIN_CLANG) {
    const Toolchain *ptxas = toolchains_default(runner->toolchains, TOOLCHAIN_PTXAS);
    if (!ptxas || test->kind == TEST_PROJECT)
      return cannot(test, tool,
                    ptxas ? "choose nvcc or ptxas" : toolchain_kind_advice(TOOLCHAIN_PTXAS), error);
    return build_new(tool, (const char *[]){optimised ? "-O2" : "-O0", NULL}, ptxas, level);
  }
  if (tool->kind == TOOLCHAIN_NVRTC && test->kind != TEST_CASE)
    return cannot(test, tool, "it builds only kernels; choose nvcc or ptxas", error);
  return build_new(tool, (const char *[]){optimised ? NULL : "-G", NULL}, NULL, NULL);
}

GPtrArray *test_reference_builds(const Test *test, const Runner *runner) {
  GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_unref);
  const Toolchain *ptxas = toolchains_default(runner->toolchains, TOOLCHAIN_PTXAS);
  const Toolchain *front = default_front(test, runner);
  const Toolchain *tools[] = {
      ptxas,
      test->ptx ? toolchains_default(runner->toolchains, TOOLCHAIN_DRIVER) : front,
      front && front->kind == TOOLCHAIN_CLANG
          ? NULL
          : toolchains_default(runner->toolchains, TOOLCHAIN_CLANG),
  };
  if (!ptxas && front && !test->ptx && front->kind != TOOLCHAIN_CLANG)
    g_ptr_array_add(builds, build_new(front, (const char *[]){"-Xptxas=-O0", NULL}, NULL, NULL));
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
    Build *build = tools[i] ? test_build_for(test, runner, tools[i], false, NULL) : NULL;
    if (build)
      g_ptr_array_add(builds, build);
  }
  return builds;
}
