// What a build's flags mean: whether it optimises, and what it may do to floating point.
#include "harness/toolchain/flags.h"
#include "generators/lang/float_mode.h"
#include "harness/toolchain/cuda_headers.h"
#include "harness/toolchain/derive.h"
#include "harness/toolchain/front_arch.h"

enum { FLOAT_ALL = FLOAT_CONTRACT | FLOAT_FLUSH | FLOAT_FAST };

static bool is_value(const char *word) { return word && *word != '-'; }

const char *flags_value(char *const *flags, const char *const *names) {
  const char *value = NULL;
  for (; *flags; flags++) {
    const char *name = *flags + strspn(*flags, "-"), *end = strchrnul(name, '=');
    g_autofree char *bare = g_strndup(name, (size_t)(end - name));
    if (name == *flags || !g_strv_contains(names, bare))
      continue;
    if (*end)
      value = end + 1;
    else if (is_value(flags[1]))
      value = flags[1];
    else
      value = "";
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

bool flags_is_for_nvrtc_alone(const char *flag) {
  char *alone[] = {(char *)flag, NULL};
  return FLAG(alone, "minimal", "no-cache", "device-int128", "default-device",
              "device-as-default-execution-space") != NULL;
}

void flags_add_for_ptxas(GStrvBuilder *words, char *const *flags) {
  for (; *flags; flags++) {
    if (is_value(flags[1])) {
      flags_add_printf(words, "-Xptxas=%s=%s", flags[0], flags[1]);
      flags++;
    } else {
      flags_add_printf(words, "-Xptxas=%s", *flags);
    }
  }
}

// Nothing links the C++ library.
void flags_add_host_language(GStrvBuilder *words, const Toolchain *compiler) {
  g_strv_builder_add_many(words, "-x", "c++", "-std=c++17", "-fno-exceptions", "-fno-rtti",
                          "-fno-threadsafe-statics", "-ffp-contract=off", NULL);
  // Without it, gcc 12 folds 0.0 - (double)i to -(double)i even at -O0, which gives -0 for 0.
  if (compiler->kind == TOOLCHAIN_HOST_GCC)
    g_strv_builder_add(words, "-frounding-math");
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
    if (!list)
      continue;
    if (!*list && flags[1])
      list = *++flags;
    g_auto(GStrv) parts = g_strsplit_set(list, ", ", -1);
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

bool flags_ask_for_lto(char *const *flags) { return FLAG(flags, "dlto", "dlink-time-opt"); }

// nvcc does not tell the linker of --fmad=false. Its NVVM then fuses some products, and leaves the
// others with no roundings, for its ptxas to fuse.
static bool linker_contracts(char *const *flags) {
  return flags_ask_for_lto(flags) &&
         !g_strv_contains((const char *const *)flags, FLAGS_LINKER_UNFUSED);
}

Build *build_with_fmad_for_linker(const Build *build) {
  char *const *flags = build->front.flags;
  if (is(FLAG(flags, "fmad"), "false") && linker_contracts(flags))
    return build_with_front_flags(build, (const char *[]){FLAGS_LINKER_UNFUSED, NULL});
  return build_ref(build);
}

bool build_is_host(const Build *build) { return toolchain_is(build->front.tool, TRAIT_HOST); }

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

unsigned build_most_registers(const Build *build) {
  g_auto(GStrv) passed = passed_to_ptxas(build->front.flags);
  char *const *const lists[] = {build->assembler.flags, passed, build->front.flags};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    const char *cap = FLAG(lists[i], "maxrregcount");
    if (cap)
      return (unsigned)strtoul(cap, NULL, 10);
  }
  return G_MAXUINT;
}

static bool takes_nvidia_flags(const Build *build) {
  return toolchain_is(build->front.tool, TRAIT_OWN_ASSEMBLER);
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
  if (build->front.tool->kind == TOOLCHAIN_CLANG)
    return DIALECT_CLANG;
  return DIALECT_NVIDIA;
}

bool build_has_operations(const Build *build, const char *arch, OpNeeds needs, bool libdevice) {
  if (build_is_host(build))
    return true;
  g_autofree char *lack = front_arch_lack(build);
  if (lack)
    return false;
  // Both the front end and what runs its code must have them.
  bool is_retargeted = front_arch_is_retargeted(build, arch);
  if (needs.specific && is_retargeted)
    return false;
  if (front_arch_of(build) && !is_retargeted)
    arch = front_arch_of(build);
  char *suffix;
  unsigned long sm = strtoul(arch + strcspn(arch, "123456789"), &suffix, 10);
  if (sm < needs.sm || (needs.specific && (sm != needs.sm || *suffix != 'a')))
    return false;
  // nvcc refuses -dlto beside the -gencode that such a target takes.
  if (needs.specific && flags_ask_for_lto(build->front.flags))
    return false;
  const Toolchain *front = build->front.tool, *assembler = build->assembler.tool;
  if (assembler && assembler->cuda && assembler->cuda < (int)needs.cuda)
    return false;
  if (takes_nvidia_flags(build) && front->cuda < (int)needs.cuda)
    return false;
  if (needs.headers && !cuda_headers_are_usable(front, CUDA_HEADERS_SMALL_FLOATS))
    return false;
  if (needs.atomic_header && takes_nvidia_flags(build) &&
      !cuda_headers_are_usable(front, CUDA_HEADERS_ATOMIC))
    return false;
  if (front->kind == TOOLCHAIN_CLANG)
    return strtoul(front->version, NULL, 10) >= needs.clang && (front->libdevice || !libdevice);
  return front->kind != TOOLCHAIN_NVRTC || front->cuda >= (int)needs.nvrtc;
}

bool build_links_units(const Build *build) {
  return build->front.tool->kind == TOOLCHAIN_NVCC && !build->assembler.tool &&
         is(FLAG(build->front.flags, "rdc", "relocatable-device-code"), "true");
}

bool build_fronts_are_related(const Build *a, const Build *b) {
  return takes_nvidia_flags(a) == takes_nvidia_flags(b);
}

static unsigned nvidia_float_modes(char *const *flags) {
  if (FLAG(flags, "use_fast_math"))
    return FLOAT_ALL;
  unsigned modes = 0;
  if (!is(FLAG(flags, "fmad"), "false") || linker_contracts(flags))
    modes |= FLOAT_CONTRACT;
  if (is(FLAG(flags, "ftz"), "true"))
    modes |= FLOAT_FLUSH;
  if (is(FLAG(flags, "prec-div"), "false") || is(FLAG(flags, "prec-sqrt"), "false"))
    modes |= FLOAT_FAST;
  return modes;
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
  if (!build_has_front(build)) // No assembler changes a float instruction that names its rounding.
    return 0;
  char *const *flags = build->front.flags;
  if (takes_nvidia_flags(build))
    return nvidia_float_modes(flags);
  const char *contract = flags_suffix(flags, "-ffp-contract=");
  if (!contract && build_is_host(build))
    contract = "off"; // As stage_host has it.
  unsigned modes = 0;
  if (!is(contract, "off"))
    modes = FLOAT_CONTRACT;
  for (size_t i = 0; i < G_N_ELEMENTS(liberties); i++)
    if (flags_suffix(flags, liberties[i].prefix))
      modes |= liberties[i].modes;
  return modes;
}

// The front end then writes PTX with roundings, which ptxas must not fuse.
Build *build_without_contraction(const Build *build) {
  if (!build_has_front(build))
    return build_ref(build);
  char *const *flags = build->front.flags;
  if (takes_nvidia_flags(build)) {
    if (FLAG(flags, "fmad", "use_fast_math"))
      return build_with_fmad_for_linker(build);
    g_autoptr(Build) exact = build_with_front_flags(build, (const char *[]){"--fmad=false", NULL});
    return build_with_fmad_for_linker(exact);
  }
  if (build_is_host(build) || flags_suffix(flags, "-ffp-contract=") ||
      flags_suffix(flags, "-ffast-math"))
    return build_ref(build);
  return build_with_front_flags(build, (const char *[]){"-ffp-contract=off", NULL});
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
