// What the spellings of intrinsics need. Each row names its parts.
//# cuda cas_loop
template <class T, class F> static __device__ inline T cas_loop(T *p, T x, F f) {
  T old = *(volatile T *)p, assumed;
  do {
    assumed = old;
    old = atomicCAS(p, assumed, f(assumed, x));
  } while (old != assumed);
  return old;
}
//# clang cas_loop
template <class T, class F> static __device__ inline T cas_loop(T *p, T x, F f) {
  T old = *(volatile T *)p;
  while (!__atomic_compare_exchange_n(p, &old, f(old, x), true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
  return old;
}
//# host atomics
template <class T, class F> static T replace(T *p, T x, F f) {
  T old = *p;
  *p = f(old, x);
  return old;
}
//# cuda atomic_ref
#include <cuda/atomic>
//# clang spaces
#define SHARED(T, p) ((__attribute__((address_space(3))) T *)(p))
#define GLOBAL(T, p) ((__attribute__((address_space(1))) T *)(p))
//# host barriers
struct Phases { int expected : 16, pending : 16, bytes : 24; unsigned phase : 8; };
static inline void phases_change(void *at, int arrivals, int bytes) {
  Phases b;
  __builtin_memcpy(&b, at, 8);
  b.pending -= arrivals;
  b.bytes += bytes;
  if (!b.pending && !b.bytes) b.pending = b.expected, b.phase++;
  __builtin_memcpy(at, &b, 8);
}
static inline void phases_start(void *at, int count) {
  Phases b = {count, count, 0, 0};
  __builtin_memcpy(at, &b, 8);
}
static inline unsigned phases_parity(void *at) {
  Phases b;
  __builtin_memcpy(&b, at, 8);
  return b.phase % 2;
}
static inline void phases_wait(void *at, unsigned parity) {
  for (int turns = 0; phases_parity(at) == parity; turns++) {
    if (turns > 100000) __builtin_trap();
    wd::wait(wd::POLLING);
  }
}
static inline void phases_meet(void *at, bool waits) {
  unsigned parity = phases_parity(at);
  phases_change(at, 1, 0);
  if (waits) phases_wait(at, parity);
}
static inline void named_barrier(unsigned id, int count, bool waits) {
  static Phases named[16];
  if (named[id].pending == named[id].expected) named[id].pending = named[id].expected = count;
  phases_meet(&named[id], waits);
}
