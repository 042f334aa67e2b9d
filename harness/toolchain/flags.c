// What a build's flags mean: whether it optimises, and what it may do to floating point.
#include "harness/toolchain/flags.h"
#include "generators/lang/float_mode.h"

enum { FLOAT_ALL = FLOAT_CONTRACT | FLOAT_FLUSH | FLOAT_FAST };

const char *flags_value(char *const *flags, const char *const *names) {
  const char *value = NULL;
  for (; *flags; flags++) {
    const char *name = *flags + strspn(*flags, "-"), *end = strchrnul(name, '=');
    g_autofree char *bare = g_strndup(name, (size_t)(end - name));
    if (name != *flags && g_strv_contains(names, bare))
      value = *end ? end + 1 : flags[1] && *flags[1] != '-' ? flags[1] : "";
  }
  return value;
}

const char *flags_suffix(char *const *flags, const char *prefix) {
  const char *suffix = NULL;
  for (; *flags; flags++)
    if (g_str_has_prefix(*flags, prefix))
      suffix = *flags + strlen(prefix);
  return suffix;
}

void flags_add_printf(GStrvBuilder *words, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *word = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_strv_builder_add(words, word);
}

void flags_add_for_ptxas(GStrvBuilder *words, char *const *flags) {
  for (; *flags; flags++) {
    bool has_value = flags[1] && *flags[1] != '-';
    flags_add_printf(words, "-Xptxas=%s%s%s", *flags, has_value ? "=" : "",
                     has_value ? flags[1] : "");
    flags += has_value;
  }
}

// -arch=sm_90a would also compile for plain sm_90, which lacks the instructions.
void flags_add_nvcc_target(GStrvBuilder *words, const char *arch) {
  if (g_ascii_isdigit(arch[strlen(arch) - 1]))
    flags_add_printf(words, "-arch=%s", arch);
  else
    flags_add_printf(words, "-gencode=arch=compute_%s,code=%s", arch + strlen("sm_"), arch);
}

// The flags that NVRTC or nvcc hands to its own ptxas.
static GStrv passed_to_ptxas(char *const *flags) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (; *flags; flags++) {
    const char *list = FLAG(((char *[]){*flags, NULL}), "Xptxas", "ptxas-options");
    if (list && !*list && flags[1])
      list = *++flags;
    g_auto(GStrv) parts = g_strsplit_set(list ? list : "", ", ", -1);
    flags_add(words, parts);
  }
  return g_strv_builder_end(words);
}

static bool is(const char *value, const char *expected) {
  return value && g_ascii_strcasecmp(value, expected) == 0;
}

static bool ptxas_is_unoptimised(char *const *flags) {
  const char *level = flags_suffix(flags, "-O");
  return is(level, "0") || is(FLAG(flags, "O", "opt-level"), "0") ||
         (FLAG(flags, "g", "device-debug") && !level);
}

bool build_is_host(const Build *build) {
  ToolchainKind kind = build->front.tool->kind;
  return kind == TOOLCHAIN_HOST_GCC || kind == TOOLCHAIN_HOST_CLANG;
}

bool build_is_unoptimised(const Build *build) {
  char *const *flags = build->front.flags;
  if (build_is_host(build))
    return !flags_suffix(flags, "-O") || is(flags_suffix(flags, "-O"), "0");
  bool debug = FLAG(flags, "G", "device-debug") && !FLAG(flags, "dopt");
  if (build->assembler.tool)
    return debug || ptxas_is_unoptimised(build->assembler.flags);
  g_auto(GStrv) passed = passed_to_ptxas(flags);
  return debug || ptxas_is_unoptimised(passed);
}

static bool takes_nvidia_flags(const Build *build) {
  return build->front.tool->kind == TOOLCHAIN_NVRTC || build->front.tool->kind == TOOLCHAIN_NVCC;
}

bool build_front_is_unoptimised(const Build *build) {
  char *const *flags = build->front.flags;
  if (takes_nvidia_flags(build))
    return FLAG(flags, "G", "device-debug") && !FLAG(flags, "dopt");
  const char *level = flags_suffix(flags, "-O");
  return build->front.tool->kind == TOOLCHAIN_CLANG && (!level || is(level, "0"));
}

bool build_is_sanitised(const Build *build) {
  return flags_suffix(build->front.flags, "-fsanitize") != NULL;
}

Dialect build_dialect(const Build *build) {
  if (build_is_host(build))
    return DIALECT_HOST;
  return build->front.tool->kind == TOOLCHAIN_CLANG ? DIALECT_CLANG : DIALECT_NVIDIA;
}

bool build_has_operations(const Build *build, const char *arch, OpNeeds needs, bool libdevice) {
  if (build_is_host(build))
    return true;
  if (strtoul(arch + strcspn(arch, "123456789"), NULL, 10) < needs.sm)
    return false;
  const Toolchain *front = build->front.tool;
  if (front->kind == TOOLCHAIN_CLANG)
    return strtoul(front->version, NULL, 10) >= needs.clang && (front->libdevice || !libdevice);
  return front->kind != TOOLCHAIN_NVRTC || front->cuda >= (int)needs.nvrtc;
}

bool build_fronts_are_related(const Build *a, const Build *b) {
  return takes_nvidia_flags(a) == takes_nvidia_flags(b);
}

static unsigned nvidia_float_modes(char *const *flags) {
  if (FLAG(flags, "use_fast_math"))
    return FLOAT_ALL;
  bool approximate = is(FLAG(flags, "prec-div"), "false") || is(FLAG(flags, "prec-sqrt"), "false");
  return (is(FLAG(flags, "fmad"), "false") ? 0U : FLOAT_CONTRACT) |
         (is(FLAG(flags, "ftz"), "true") ? FLOAT_FLUSH : 0U) | (approximate ? FLOAT_FAST : 0U);
}

// By the start of a gcc or clang flag. A later flag that takes a liberty back is not trusted to.
static const struct {
  const char *prefix;
  unsigned modes;
} liberties[] = {
    {"-ffast-math", FLOAT_ALL},
    {"-Ofast", FLOAT_ALL},
    {"-ffp-model=fast", FLOAT_ALL},
    {"-ffp-model=aggressive", FLOAT_ALL},
    {"-ffp-model=precise", FLOAT_CONTRACT},
    {"-funsafe-math-optimizations", FLOAT_ALL},
    {"-ffinite-math-only", FLOAT_FAST},
    {"-fassociative-math", FLOAT_FAST},
    {"-freciprocal-math", FLOAT_FAST},
    {"-fno-signed-zeros", FLOAT_FAST},
    {"-fno-honor-", FLOAT_FAST},
    {"-fapprox-func", FLOAT_FAST},
    {"-fgpu-approx-transcendentals", FLOAT_FAST},
    {"-fcuda-approx-transcendentals", FLOAT_FAST},
    {"-mfpmath=387", FLOAT_FAST},
    {"-fgpu-flush-denormals-to-zero", FLOAT_FLUSH},
    {"-fcuda-flush-denormals-to-zero", FLOAT_FLUSH},
    {"-fdenormal-fp-math", FLOAT_FLUSH},
};

unsigned build_float_modes(const Build *build) {
  char *const *flags = build->front.flags;
  if (takes_nvidia_flags(build))
    return nvidia_float_modes(flags);
  const char *contract = flags_suffix(flags, "-ffp-contract=");
  unsigned modes = (contract ? is(contract, "off") : build_is_host(build)) ? 0 : FLOAT_CONTRACT;
  for (size_t i = 0; i < G_N_ELEMENTS(liberties); i++)
    if (flags_suffix(flags, liberties[i].prefix))
      modes |= liberties[i].modes;
  return modes;
}

// The front end's flag is enough: it then writes PTX with roundings, which ptxas must not fuse.
Build *build_without_contraction(const Build *build) {
  char *const *flags = build->front.flags;
  bool nvidia = takes_nvidia_flags(build);
  if (nvidia ? FLAG(flags, "fmad", "use_fast_math") != NULL
             : build_is_host(build) || flags_suffix(flags, "-ffp-contract=") ||
                   flags_suffix(flags, "-ffast-math"))
    return build_ref(build);
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  flags_add(words, flags);
  g_strv_builder_add(words, nvidia ? "--fmad=false" : "-ffp-contract=off");
  g_auto(GStrv) changed = g_strv_builder_end(words);
  return build_new(build->front.tool, (const char *const *)changed, build->assembler.tool,
                   (const char *const *)build->assembler.flags);
}

// libcu++ declares variadic device functions, which it never calls.
void flags_add_for_cccl(GStrvBuilder *words, const Toolchain *clang) {
  if (toolchain_compare_versions(clang->version, "19") < 0)
    g_strv_builder_add_many(words, "-Xclang", "-fcuda-allow-variadic-functions", NULL);
}

void flags_add_for_clang(GStrvBuilder *words, char *const *flags) {
  for (; *flags; flags++)
    if (!g_str_equal(*flags, "--" FLAGS_CUDA_HEADERS))
      g_strv_builder_add(words, *flags);
}
