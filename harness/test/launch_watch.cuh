// Watches the launches of a program that warpdiff links, with --wrap. It needs no CUPTI and changes
// no device code. harness/record/watch.h has the lines that it writes.
#include <stdio.h>
#include <stdlib.h>

#define NOTE(...)                                                                                  \
  if (FILE *file = fopen(getenv("WARPDIFF_WATCH") ? getenv("WARPDIFF_WATCH") : "", "a")) {         \
    fprintf(file, __VA_ARGS__);                                                                    \
    fclose(file);                                                                                  \
  }

struct Sizes {
  unsigned grid[3], block[3];
};

static int note_call(int status, const char *call) {
  enum { OUT_OF_MEMORY = 2, NOT_READY = 600 }; // All of a kernel's faults come after the second.
  static int last;
  if ((status == OUT_OF_MEMORY || status > NOT_READY) && status != last) {
    last = status;
    NOTE("call-failed %d %s\n", status, call)
  }
  return status;
}

// `sizes` is NULL for a graph.
static int note_launch(int status, const char *call, const Sizes *sizes) {
  static bool launched, failed;
  if (status == 0 && !launched) {
    launched = true;
    NOTE("launched\n")
  }
  // An empty grid is refused too, but many a correct program launches one for an empty input.
  if (status == 0 || failed || !sizes || !sizes->grid[0] || !sizes->grid[1] || !sizes->grid[2])
    return note_call(status, call);
  failed = true;
  NOTE("launch-failed %d %s %ux%ux%u\n", status, call, sizes->block[0], sizes->block[1],
       sizes->block[2])
  return status;
}

struct Dim3 {
  unsigned x, y, z;
};

#define WRAP(name, parameters, arguments, result)                                                  \
  extern "C" int __real_##name parameters __attribute__((weak));                                   \
  extern "C" int __wrap_##name parameters {                                                        \
    const char *call = #name;                                                                      \
    int status = __real_##name arguments;                                                          \
    return result;                                                                                 \
  }
// With per-thread default streams, each call has a twin whose name has a suffix.
#define WATCH(name, suffix, ...) WRAP(name, __VA_ARGS__) WRAP(name##suffix, __VA_ARGS__)

static int note_dims(int status, const char *call, Dim3 g, Dim3 b) {
  const Sizes sizes = {{g.x, g.y, g.z}, {b.x, b.y, b.z}};
  return note_launch(status, call, &sizes);
}

#define BY_DIMS                                                                                    \
  (void *k, Dim3 g, Dim3 b, void **a, size_t s, void *q), (k, g, b, a, s, q),                      \
      note_dims(status, call, g, b)
WATCH(cudaLaunchKernel, _ptsz, BY_DIMS)
WATCH(__cudaLaunchKernel, _ptsz, BY_DIMS)
WATCH(cudaLaunchCooperativeKernel, _ptsz, BY_DIMS)
// A launch's configuration starts with its sizes.
WATCH(cudaLaunchKernelExC, _ptsz, (Sizes *c, void *k, void **a), (c, k, a),
      note_launch(status, call, c))
WATCH(cuLaunchKernelEx, _ptsz, (Sizes *c, void *k, void **a, void **e), (c, k, a, e),
      note_launch(status, call, c))
WATCH(cuLaunchKernel, _ptsz,
      (void *k, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
       unsigned s, void *q, void **a, void **e),
      (k, gx, gy, gz, bx, by, bz, s, q, a, e), note_dims(status, call, {gx, gy, gz}, {bx, by, bz}))
WATCH(cudaGraphLaunch, _ptsz, (void *g, void *q), (g, q), note_launch(status, call, NULL))
WATCH(cudaDeviceSynchronize, _ptsz, (void), (), note_call(status, call))
WATCH(cudaMalloc, _ptsz, (void *p, size_t n), (p, n), note_call(status, call))
WATCH(cudaMallocAsync, _ptsz, (void *p, size_t n, void *q), (p, n, q), note_call(status, call))
WATCH(cudaEventSynchronize, _ptsz, (void *e), (e), note_call(status, call))
WATCH(cudaStreamSynchronize, _ptsz, (void *q), (q), note_call(status, call))
WATCH(cudaMemcpy, _ptds, (void *to, void *from, size_t n, int k), (to, from, n, k),
      note_call(status, call))
