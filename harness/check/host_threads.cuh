// Runs a user's CUDA kernel on the CPU, where the host's sanitizers can watch it. Threads are
// fibers that take turns and switch only at barriers and warp operations. With WD_BACKWARD they
// take their turns in the opposite order, which a correct kernel cannot tell. WD_DIRT fills what is
// undefined.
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
extern "C" void wd_switch(void **from, void *to) __attribute__((visibility("hidden")));
asm(".pushsection .text\nwd_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

namespace wd {

enum { MOST_THREADS = 1024, STACK_BYTES = 1 << 20, MOST_SHARED = 256 << 10 };
enum State { READY, AT_BARRIER, AT_WARP, DONE };

struct Thread {
  void *stack;
  State state;
  uint3 index;
  unsigned mask, present; // The lanes that it waits for, and those that came.
  uint64_t value, seen[32];
};

static Thread threads[MOST_THREADS], *self;
static void *scheduler, (*body)(void *), *context;
static unsigned votes, voters;
alignas(1024) static char dynamic_shared[MOST_SHARED];

[[noreturn]] static void stop(const char *what, const char *file, int line) {
  fprintf(stderr, file ? "warpdiff: %s at %s:%d\n" : "warpdiff: %s\n", what, file, line);
  _Exit(1);
}

static void wait(State state) {
  self->state = state;
  wd_switch(&self->stack, scheduler);
}

static void enter() {
  body(context);
  wait(DONE);
}

static unsigned lane() { return unsigned(self - threads) % 32; }

static void exchange(unsigned mask, uint64_t value) {
  self->mask = mask | 1U << lane();
  self->value = value;
  wait(AT_WARP);
}

static bool release_warp(Thread *warp, unsigned lanes, unsigned mask) {
  unsigned present = 0;
  for (unsigned i = 0; i < lanes; i++) {
    if (!(mask >> i & 1) || warp[i].state == DONE)
      continue;
    if (warp[i].state != AT_WARP || warp[i].mask != mask)
      return false;
    present |= 1U << i;
  }
  for (unsigned i = 0; i < lanes; i++) {
    if (!(present >> i & 1))
      continue;
    warp[i].state = READY;
    warp[i].present = present;
    for (unsigned j = 0; j < lanes; j++)
      warp[i].seen[j] = warp[j].value;
  }
  return true;
}

// False once all threads are done.
static bool release(unsigned count) {
  bool released = false, in_warp = false;
  for (unsigned t = 0, first; t < count; t++) {
    if (threads[t].state != AT_WARP)
      continue;
    in_warp = true;
    first = t / 32 * 32;
    released |=
        release_warp(threads + first, count - first < 32 ? count - first : 32, threads[t].mask);
  }
  if (in_warp && !released)
    stop("threads wait for lanes of their mask that never come", nullptr, 0);
  if (released)
    return true;
  votes = voters = 0;
  for (unsigned t = 0; t < count; t++) {
    if (threads[t].state != AT_BARRIER)
      continue;
    threads[t].state = READY;
    votes += threads[t].value != 0;
    voters++;
  }
  return voters > 0;
}

static uint3 place(uint64_t n, dim3 size) {
  return {unsigned(n % size.x), unsigned(n / size.x % size.y), unsigned(n / size.x / size.y)};
}

static void run_block(unsigned count) {
  static char *stacks =
      (char *)mmap(nullptr, size_t(MOST_THREADS) * STACK_BYTES, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED)
    _Exit(1);
  for (unsigned t = 0; t < count; t++) {
    void **top = (void **)(stacks + size_t(t + 1) * STACK_BYTES) - 8;
    memset(top, 0, 8 * sizeof *top);
    top[6] = (void *)enter;
    threads[t].stack = top;
    threads[t].state = READY;
    threads[t].index = place(t, blockDim);
  }
  do {
    for (unsigned t = 0; t < count; t++) {
      self = &threads[WD_BACKWARD ? count - 1 - t : t];
      threadIdx = self->index;
      if (self->state == READY)
        wd_switch(&scheduler, self->stack);
    }
  } while (release(count));
  self = nullptr;
}

template <class F> static void run_grid(dim3 grid, dim3 block, size_t shared, F thread) {
  uint64_t count = uint64_t(block.x) * block.y * block.z,
           blocks = uint64_t(grid.x) * grid.y * grid.z;
  if (count > MOST_THREADS || shared > MOST_SHARED || grid.y > 65535 || grid.z > 65535)
    stop("a launch asks for more than any GPU allows", nullptr, 0);
  gridDim = grid;
  blockDim = block;
  context = &thread;
  body = [](void *f) { (*(F *)f)(); };
  if (__asan_poison_memory_region) {
    __asan_poison_memory_region(dynamic_shared, MOST_SHARED);
    __asan_unpoison_memory_region(dynamic_shared, shared);
  }
  for (uint64_t b = 0; b < blocks; b++) {
    blockIdx = place(WD_BACKWARD ? blocks - 1 - b : b, grid);
    memset(dynamic_shared, WD_DIRT, shared);
    run_block(unsigned(count));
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

// k<<<...>>>(...) is rewritten to use this.
struct Launch {
  dim3 grid, block;
  size_t shared;
  Launch(dim3 grid, dim3 block, size_t shared = 0, void * = nullptr)
      : grid(grid), block(block), shared(shared) {}
  template <class F> auto of(F kernel) {
    return
        [*this, kernel](auto... args) { run_grid(grid, block, shared, [&] { kernel(args...); }); };
  }
};

} // namespace wd

extern "C" void wd_assert_fail(const char *, const char *file, unsigned line,
                               const char *) noexcept {
  if (wd::self)
    wd::stop("an assertion fails", file, int(line));
  abort();
}
