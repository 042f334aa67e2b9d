// Tries CUDA's headers for small floats, once for each front end.
#include "harness/toolchain/small_floats.h"
#include "harness/toolchain/compile.h"

enum { TRIAL_SECONDS = 120 };

static const char trial_source[] =
    "#include <cuda_fp16.h>\n"
    "#include <cuda_bf16.h>\n"
    "#include <cuda_fp8.h>\n"
    "__global__ void k(__half2 *a, __nv_bfloat162 *b, __nv_fp8_e4m3 *c) {\n"
    "  a[0] = __hmul2_rn(a[1], a[2]) + a[3];\n"
    "  b[0] = __hmul2_rn(b[1], b[2]) + b[3];\n"
    "  c[0] = __nv_fp8_e4m3(__low2half(a[0]));\n"
    "}\n";

bool small_floats_are_included(const char *source) {
  return g_str_has_prefix(source, "#include <cuda_");
}

bool small_floats_are_usable(const Toolchain *front) {
  static GMutex mutex;
  static GHashTable *known; // By path.
  if (!front->path)
    return false;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
  if (!known)
    known = g_hash_table_new(g_str_hash, g_str_equal);
  void *usable;
  if (g_hash_table_lookup_extended(known, front->path, NULL, &usable))
    return usable;
  g_autoptr(Build) build = build_new(front, NULL, NULL, NULL);
  const CompileOptions options = {.arch = "sm_80", .timeout = TRIAL_SECONDS};
  g_autoptr(Compiled) compiled = compile_front(build, trial_source, &options, NULL);
  if (!compiled) // The machine's trouble, which the next compile will report.
    return false;
  g_hash_table_insert(known, g_strdup(front->path),
                      GINT_TO_POINTER(compiled->status == COMPILE_OK));
  return compiled->status == COMPILE_OK;
}
