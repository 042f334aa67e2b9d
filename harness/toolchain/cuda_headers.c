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

static char *warning; // About the first trial that did not finish.

static void note_unfinished(const Toolchain *front, const char *cause) {
  if (cuda_headers_warning() || process_interrupted())
    return;
  char *text = g_strdup_printf("%s did not finish a trial of CUDA's headers (%s), so it got no "
                               "kernels that need them; run again to retry",
                               front->name, cause);
  g_atomic_pointer_set(&warning, text);
}

static bool run_trial(const Toolchain *front, CudaHeaders headers) {
  g_autoptr(Build) build = build_new(front, NULL, NULL, NULL);
  const CompileOptions options = {.arch = "sm_80", .timeout = TRIAL_SECONDS};
  g_autoptr(GError) error = NULL;
  g_autoptr(Compiled) compiled = compile_front(build, trial_sources[headers], &options, &error);
  if (!compiled)
    note_unfinished(front, error->message);
  else if (compiled->status == COMPILE_CRASHED)
    note_unfinished(front, "it crashed");
  else if (compiled->status == COMPILE_HUNG)
    note_unfinished(front, "it hung");
  return compiled && compiled->status == COMPILE_OK;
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
  bool passed = run_trial(front, headers);
  g_hash_table_insert(known, g_strdup(front->path), GINT_TO_POINTER(passed));
  return passed;
}

const char *cuda_headers_warning(void) { return g_atomic_pointer_get(&warning); }
