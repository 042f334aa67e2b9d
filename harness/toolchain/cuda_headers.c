// Tries CUDA's headers, once for each front end.
#include "harness/toolchain/cuda_headers.h"
#include "harness/toolchain/compile.h"

enum { TRIAL_SECONDS = 120 };

static const char *const trial_sources[CUDA_HEADERS_COUNT] = {
    [CUDA_HEADERS_SMALL_FLOATS] =
        "#include <cuda_fp16.h>\n"
        "#include <cuda_bf16.h>\n"
        "#include <cuda_fp8.h>\n"
        "__global__ void k(__half2 *a, __nv_bfloat162 *b, __nv_fp8_e4m3 *c) {\n"
        "  a[0] = __hmul2_rn(a[1], a[2]) + a[3];\n"
        "  b[0] = __hmul2_rn(b[1], b[2]) + b[3];\n"
        "  c[0] = __nv_fp8_e4m3(__low2half(a[0]));\n"
        "}\n",
    [CUDA_HEADERS_ATOMIC] =
        "#include <cuda/atomic>\n"
        "__global__ void k(int *p) {\n"
        "  p[1] = cuda::atomic_ref<int, cuda::thread_scope_device>(*p).fetch_min(p[2]);\n"
        "}\n"};

bool cuda_headers_are_included(const char *source) {
  return g_str_has_prefix(source, "#include <cuda");
}

bool cuda_headers_are_usable(const Toolchain *front, CudaHeaders headers) {
  static GMutex mutex;
  static GHashTable *tables[CUDA_HEADERS_COUNT]; // By path.
  if (!front->path)
    return false;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
  if (!tables[headers])
    tables[headers] = g_hash_table_new(g_str_hash, g_str_equal);
  GHashTable *known = tables[headers];
  void *usable;
  if (g_hash_table_lookup_extended(known, front->path, NULL, &usable))
    return usable;
  g_autoptr(Build) build = build_new(front, NULL, NULL, NULL);
  const CompileOptions options = {.arch = "sm_80", .timeout = TRIAL_SECONDS};
  g_autoptr(Compiled) compiled = compile_front(build, trial_sources[headers], &options, NULL);
  if (!compiled) // The machine's trouble, which the next compile will report.
    return false;
  g_hash_table_insert(known, g_strdup(front->path),
                      GINT_TO_POINTER(compiled->status == COMPILE_OK));
  return compiled->status == COMPILE_OK;
}
