// Runs a user's CUDA kernel on the CPU, where the host's sanitizers can watch it. It follows
// fibers.cuh. With WD_BACKWARD, threads take their turns in the opposite order, which a correct
// kernel cannot tell. WD_DIRT fills what is undefined.
#define __assert_fail wd_assert_fail
#include <assert.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <utility>

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#else
struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
#define __host__
#define __device__
#define __global__
#define __constant__
#define __align__(n) __attribute__((aligned(n)))
#endif
#undef __shared__
#undef __forceinline__
#undef __launch_bounds__
#undef __noinline__
#undef __grid_constant__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __noinline__
#define __grid_constant__

static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;
static const int warpSize = 32;

extern "C" void __asan_poison_memory_region(const volatile void *, size_t) __attribute__((weak));
extern "C" void __asan_unpoison_memory_region(const volatile void *, size_t) __attribute__((weak));

namespace wd {

enum { STACK_BYTES = 1 << 20, MOST_SHARED = 256 << 10 };
alignas(1024) static char dynamic_shared[MOST_SHARED];

[[noreturn]] static void stop(const char *what, const char *file, int line) {
  fprintf(stderr, file ? "warpdiff: %s at %s:%d\n" : "warpdiff: %s\n", what, file, line);
  _Exit(1);
}

static uint3 place(uint64_t n, dim3 size) {
  return {unsigned(n % size.x), unsigned(n / size.x % size.y), unsigned(n / size.x / size.y)};
}

static char *stacks() {
  static void *all = mmap(nullptr, size_t(MOST_THREADS) * STACK_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (all == MAP_FAILED)
    _Exit(1);
  return (char *)all;
}

template <class F> static void run_grid(dim3 grid, dim3 block, size_t shared, F thread) {
  uint64_t count = uint64_t(block.x) * block.y * block.z,
           blocks = uint64_t(grid.x) * grid.y * grid.z;
  if (count > MOST_THREADS || shared > MOST_SHARED || grid.y > 65535 || grid.z > 65535)
    stop("a launch asks for more than any GPU allows", nullptr, 0);
  gridDim = grid;
  blockDim = block;
  if (__asan_poison_memory_region) {
    __asan_poison_memory_region(dynamic_shared, MOST_SHARED);
    __asan_unpoison_memory_region(dynamic_shared, shared);
  }
  for (uint64_t b = 0; b < blocks; b++) {
    blockIdx = place(WD_BACKWARD ? blocks - 1 - b : b, grid);
    memset(dynamic_shared, WD_DIRT, shared);
    if (!run_block(threadIdx, block, stacks(), STACK_BYTES, WD_BACKWARD, thread))
      stop("threads wait for lanes of their mask that never come", nullptr, 0);
  }
}

template <class T> static T load(const void *from) {
  alignas(T) char bytes[sizeof(T)];
  memcpy(bytes, from, sizeof(T));
  return *__builtin_launder((T *)bytes);
}

template <class... A, size_t... I>
static void call(void (*kernel)(A...), void **args, std::index_sequence<I...>) {
  kernel(load<A>(args[I])...);
}

template <class... A>
static void launch(void (*kernel)(A...), const unsigned *grid, const unsigned *block, size_t shared,
                   void **args) {
  run_grid(dim3(grid[0], grid[1], grid[2]), dim3(block[0], block[1], block[2]), shared,
           [&] { call(kernel, args, std::index_sequence_for<A...>()); });
}

// What a program has allocated for the GPU. On the CPU, a kernel can use any other memory as well.
static struct Allocation { const char *start, *end; } allocations[4096];
static unsigned allocated;

template <class T> static void find_host_pointers(const T &argument) {
  for (size_t at = 0; at + sizeof(char *) <= sizeof argument; at += sizeof(char *)) {
    const char *pointer = load<const char *>((const char *)&argument + at);
    unsigned char resident;
    bool on_host = mincore((void *)(uintptr_t(pointer) & ~uintptr_t(4095)), 1, &resident) == 0;
    for (const Allocation &allocation : allocations)
      on_host &= pointer < allocation.start || pointer > allocation.end;
    if (on_host)
      fputs("<warpdiff host pointer>\n", stderr);
  }
}

// As launch_watch.cuh does on the GPU.
static void note_launch() {
  static bool noted;
  if (FILE *file = noted ? nullptr : fopen(getenv("WARPDIFF_WATCH"), "a")) {
    fputs("launched\n", file);
    noted = fclose(file) == 0;
  }
}

// k<<<...>>>(...) is rewritten to use this.
struct Launch {
  dim3 grid, block;
  size_t shared;
  Launch(dim3 grid, dim3 block, size_t shared = 0, void * = nullptr)
      : grid(grid), block(block), shared(shared) {}
  template <class F> auto of(F kernel) {
    return [*this, kernel](auto... args) {
      note_launch();
#ifdef WD_FIND_HOST_POINTERS
      (find_host_pointers(args), ...);
#endif
      run_grid(grid, block, shared, [&] { kernel(args...); });
    };
  }
};

} // namespace wd

extern "C" void wd_assert_fail(const char *, const char *file, unsigned line,
                               const char *) noexcept {
  if (wd::self)
    wd::stop("an assertion fails", file, int(line));
  abort();
}
