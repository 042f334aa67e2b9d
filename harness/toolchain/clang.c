// Compiles CUDA to PTX with clang, which needs no toolkit for it.
#include "generators/lang/embed.h"
#include "harness/toolchain/cuda_headers.h"
#include "harness/toolchain/stage.h"

EMBED(clang_stand_in, "harness/toolchain/clang_stand_in.cuh");

const char *compile_clang_stand_in(void) { return clang_stand_in; }

const char *const compile_clang_stand_in_names[] = {
    "cuda_runtime.h", "cuda.h", "device_launch_parameters.h", "vector_types.h", NULL};
const char *const compile_clang_absent_names[] = {"texture_fetch_functions.h",
                                                  "curand_mtgp32_kernel.h", NULL};

typedef enum { HEADERS_NONE, HEADERS_STAND_IN, HEADERS_REAL } Headers;

// The first clang that knows each architecture, and each PTX ISA.
typedef struct {
  int value, clang;
} Since;
static const Since architectures[] = {{70, 0},   {72, 0},   {75, 0},   {80, 11},
                                      {86, 13},  {87, 16},  {89, 16},  {90, 16},
                                      {100, 20}, {103, 22}, {120, 20}, {121, 22}};
static const Since isas[] = {{63, 0},  {70, 11}, {72, 13}, {75, 14}, {78, 16}, {80, 17},
                             {81, 17}, {83, 18}, {85, 19}, {87, 20}, {88, 21}};

static int newest(const Since *table, size_t count, int clang, int limit) {
  int best = table[0].value;
  for (size_t i = 0; i < count; i++)
    if (table[i].clang <= clang && table[i].value <= limit)
      best = table[i].value;
  return best;
}

// PTX for an older architecture assembles for a newer one.
static void add_target(const Stage *stage, GStrvBuilder *arguments) {
  const Toolchain *tool = stage->step->tool;
  int clang = version_release(tool->version) / 100;
  int wanted = version_release(stage_arch_number(stage->options->arch)) / 100;
  int sm = newest(architectures, G_N_ELEMENTS(architectures), clang, wanted);
  if (sm == wanted && clang >= 18) // With any suffix, as in sm_90a.
    flags_add_printf(arguments, "--cuda-gpu-arch=%s", stage->options->arch);
  else if (sm == wanted || sm < 80)
    flags_add_printf(arguments, "--cuda-gpu-arch=sm_%d", sm);
  else // The last of a generation may have instructions that the next one lacks.
    flags_add_printf(arguments, "--cuda-gpu-arch=sm_%d", sm / 10 * 10);
  int limit = G_MAXINT;
  if (tool->cuda >= 1200 && sm < 100)
    limit = release_ptx_isa(tool->cuda);
  int isa = newest(isas, G_N_ELEMENTS(isas), clang, limit);
  if (clang < 15) {
    g_strv_builder_add_many(arguments, "-Xclang", "-target-feature", "-Xclang", NULL);
    flags_add_printf(arguments, "+ptx%d", isa);
  } else {
    flags_add_printf(arguments, "--cuda-feature=+ptx%d", isa);
  }
}

static bool add_headers(Stage *stage, Headers headers, GStrvBuilder *arguments, GError **error) {
  const char *const *names = compile_clang_stand_in_names;
  if (stage->options->directory)
    flags_add_printf(arguments, "-iquote%s", stage->options->directory);
  if (headers == HEADERS_REAL) {
    stage_add_cuda_headers(stage, arguments, "-isystem");
    if (toolchain_compare_versions(stage->step->tool->version, "16") < 0) // Needs CUDA 11's types.
      g_strv_builder_add(arguments, "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__");
    flags_add_for_cccl(arguments, stage->step->tool);
    g_strv_builder_add_many(arguments, "-idirafter", "absent", "-include",
                            "__clang_cuda_runtime_wrapper.h", NULL);
    return stage_write_headers(stage, "absent", compile_clang_absent_names, "", error);
  }
  if (headers == HEADERS_STAND_IN) {
    // It must come before a toolkit that the user names with -I: read without clang's wrapper, the
    // real cuda_runtime.h defines __global__ as nothing.
    g_strv_builder_add_many(arguments, "-I", "stand-in", "-include", names[0], NULL);
    return stage_write_headers(stage, "stand-in", names, clang_stand_in, error);
  }
  return true;
}

static bool run_clang(Stage *stage, Headers headers, GError **error) {
  const char *libdevice = stage->step->tool->libdevice;
  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  g_strv_builder_add_many(arguments, "-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib",
                          "-S", "-std=c++17", "-Wno-unknown-cuda-version", "-fno-crash-diagnostics",
                          NULL);
  add_target(stage, arguments);
  if (libdevice && (headers != HEADERS_NONE || strstr(stage->source, "__nv_")))
    g_strv_builder_add_many(arguments, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", libdevice,
                            NULL);
  if (!add_headers(stage, headers, arguments, error))
    return false;
  flags_add_for_clang(arguments, stage->step->flags);
  const char *input = stage_file(stage, ".cu");
  g_strv_builder_add_many(arguments, input, "-o", "kernel.ptx", NULL);
  return stage_run(stage, arguments, input, "kernel.ptx", &stage->result->ptx, error);
}

static bool includes_cuda_headers(const char *source) {
  return g_regex_match_simple(
      "^\\s*#\\s*include\\s*[<\"](cuda|cub/|thrust/|curand|cooperative_groups|mma\\.h)", source,
      G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

// Older clangs reject newer toolkits' headers, and the stand-in has only the basics, so a user's
// source gets the other if the likelier one fails. Two rejections give the first one's words.
bool stage_clang(Stage *stage, GError **error) {
  if (FLAG(stage->step->flags, FLAGS_CUDA_HEADERS))
    return run_clang(stage, HEADERS_REAL, error);
  if (!stage->options->headers && cuda_headers_are_included(stage->source))
    return run_clang(stage, HEADERS_REAL, error);
  if (!stage->options->headers)
    return run_clang(stage, HEADERS_NONE, error);
  bool have_real = stage->step->tool->include != NULL;
  bool real_first = have_real && includes_cuda_headers(stage->source);
  Compiled *result = stage->result;
  if (!run_clang(stage, real_first ? HEADERS_REAL : HEADERS_STAND_IN, error))
    return false;
  if (result->status != COMPILE_REJECTED || !have_real)
    return true;

  g_autoptr(Compiled) other = g_new0(Compiled, 1);
  *other = (Compiled){.tool = result->tool, .command = g_strdup(""), .image = result->image};
  Stage again = *stage;
  again.result = other;
  if (!run_clang(&again, real_first ? HEADERS_STAND_IN : HEADERS_REAL, error))
    return false;
  if (other->status != COMPILE_REJECTED) {
    Compiled first = *result;
    *result = *other;
    *other = first;
  }
  return true;
}
