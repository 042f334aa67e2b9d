// Spells users' flags, levels and probes for each compiler.
#include "harness/toolchain/user_build.h"
#include "harness/base/text.h"
#include "harness/toolchain/derive.h"
#include "harness/toolchain/flags.h"

#define FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})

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
    // These are for a whole command line, or bear only on the compiler's messages.
    {~0U, "^--?(c|compile|x=cu|(t|threads|Werror)=.*|m64|forward-unknown-to-host-\\w+)$", ""},
    {PTXAS, "^--?(?:Xptxas|ptxas-options)=(.*)", "\\1"},
    {PTXAS, "^--?(?:maxrregcount|fmad)=.*", "\\0"},
    // A compiler that does not know one of these must refuse it, and not build another program.
    {NVIDIA | CLANG | HOST, "^-f(no-)?(un)?signed-char$", "\\0"},
    {CLANG | HOST, "^-optf=(.*)", "@\\1"},
    {NVIDIA, "^-f(?!mad=|tz=).*", ""},
    {1U << TOOLCHAIN_NVCC, ".+", "\\0"},
    {1U << TOOLCHAIN_NVRTC, "^-isystem=(.*)", "-I\\1"},
    {1U << TOOLCHAIN_NVRTC,
     "^(-[lL](?!ineinfo)|--?(Xcompiler|Xcudafe|Xlinker|ccbin|compiler-bindir|expt-|extended-)).*",
     ""},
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
    if (kind == TOOLCHAIN_PTXAS)
      g_strdelimit(spelled, ", ", '\n');
    g_autofree char *unescaped = text_replace(spelled, "\\\\,", ",");
    g_auto(GStrv) parts = g_strsplit(kind == TOOLCHAIN_NVCC ? spelled : unescaped, "\n", -1);
    words_add(words, (const char *const *)parts);
    return;
  }
}

void user_flags_add(char *const *flags, bool for_ptx, ToolchainKind kind, GPtrArray *words) {
  for (; *flags; flags++) {
    if (for_ptx && kind == TOOLCHAIN_PTXAS && !text_has(*flags, "^(-Xptxas|--ptxas|--?arch)"))
      WORDS_ADD(words, *flags);
    else
      add_flag(*flags, kind, words);
  }
}

void user_flags_add_for_command(char *const *flags, GPtrArray *words) {
  for (; *flags; flags++)
    WORDS_ADD(words, g_str_equal(*flags, "--fmad=false") ? "-ffp-contract=off" : *flags);
}

// NULL if it needs none.
static const char *level_flag(const Toolchain *tool, bool optimised) {
  if (toolchain_is(tool, TRAIT_OWN_ASSEMBLER))
    return optimised ? NULL : "-G";
  if (!optimised)
    return "-O0";
  if (toolchain_is(tool, TRAITS_FRONT))
    return "-O2";
  return NULL;
}

Build *build_usual(const Toolchain *front, bool optimise_front, const Toolchain *assembler,
                   bool optimise_assembler) {
  return build_new(front, FLAGS(level_flag(front, optimise_front)), assembler,
                   FLAGS(level_flag(assembler, optimise_assembler)));
}

Build *build_with_user_flags(const Build *build, char *const *flags, bool for_ptx,
                             unsigned most_registers) {
  g_autoptr(GPtrArray) front = words_new(), back = words_new();
  const Toolchain *assembler = build->assembler.tool;
  user_flags_add(flags, for_ptx, build->front.tool->kind, front);
  if (toolchain_makes_cubins(assembler))
    user_flags_add(flags, for_ptx, assembler->kind, back);
  g_autofree char *given = g_strjoinv(" ", (char **)flags);
  if (most_registers && !strstr(given, "maxrregcount"))
    text_add(assembler ? back : front, "--maxrregcount=%u", most_registers);
  words_add(front, (const char *const *)build->front.flags);
  words_add(back, (const char *const *)build->assembler.flags);
  g_autoptr(Build) joined =
      build_new(build->front.tool, words_get(front), assembler, words_get(back));
  return build_with_fmad_for_linker(joined);
}

Build *build_with_lines(const Build *build) {
  g_autoptr(GPtrArray) front = words_new(), back = words_new();
  words_add(front, (const char *const *)build->front.flags);
  words_add(back, (const char *const *)build->assembler.flags);
  if (build->front.tool->kind == TOOLCHAIN_CLANG)
    WORDS_ADD(front, "-gline-directives-only");
  else if (!build_front_is_unoptimised(build))
    WORDS_ADD(front, "-lineinfo");
  if (toolchain_makes_cubins(build->assembler.tool))
    WORDS_ADD(back, "-lineinfo");
  return build_new(build->front.tool, words_get(front), build->assembler.tool, words_get(back));
}

#define CHECKS                                                                                     \
  "signed-integer-overflow,shift-exponent,integer-divide-by-zero,float-cast-overflow,bool,enum,"   \
  "builtin,return,unreachable"
static const struct {
  unsigned kinds;
  const char *flags[5];
} probes[FLAG_COUNT] = {
    [FLAG_NONE] = {~0U},
    [FLAG_WRAP] = {CLANG, {"-fwrapv"}},
    [FLAG_ALIASING] = {CLANG, {"-fno-strict-aliasing"}},
    [FLAG_TRAPS] = {CLANG, {"-Xclang", "-fsanitize=" CHECKS, "-Xclang", "-fsanitize-trap=" CHECKS}},
    [FLAG_RESTRICT] = {~0U, {"-D__restrict__=", "-D__restrict="}},
};

bool build_takes_probe(const Build *build, FlagProbe probe) {
  return build && (probes[probe].kinds >> build->front.tool->kind & 1);
}

Build *build_with_probe(const Build *build, FlagProbe probe) {
  return build_with_front_flags(build, probes[probe].flags);
}

char *build_probe_name(const Build *build, FlagProbe probe) {
  return g_strdup_printf("%s's %s", toolchain_kind_name(build->front.tool->kind),
                         probes[probe].flags[0]);
}
