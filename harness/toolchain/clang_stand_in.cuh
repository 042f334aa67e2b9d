// CUDA's basics for clang, in place of a toolkit's headers, which older clangs reject.
#pragma once
#pragma clang system_header

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#if __clang_major__ < 15
#define __noinline__ __attribute__((noinline))
#endif
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __CUDACC__ 1
#define WD_FN static __device__ __forceinline__

#include <__clang_cuda_builtin_vars.h>

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned wd_u32;
typedef long long wd_s64;
typedef unsigned long long wd_u64;

extern "C" {
__device__ int printf(const char *, ...);
__device__ int vprintf(const char *, const char *);
__device__ void *malloc(size_t);
__device__ void free(void *);
}
WD_FN void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
WD_FN void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
WD_FN void __assert_fail(const char *, const char *, unsigned, const char *) { __builtin_trap(); }

// Vectors

#define WD_MAKE(V, parameters, ...)                                                                \
  static __host__ __device__ inline V make_##V parameters { return {__VA_ARGS__}; }
#define WD_VECTORS(N, T)                                                                           \
  struct N##1 {                                                                                    \
    T x;                                                                                           \
  };                                                                                               \
  struct __align__(2 * sizeof(T)) N##2 {                                                           \
    T x, y;                                                                                        \
  };                                                                                               \
  struct N##3 {                                                                                    \
    T x, y, z;                                                                                     \
  };                                                                                               \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) N##4 {                                      \
    T x, y, z, w;                                                                                  \
  };                                                                                               \
  WD_MAKE(N##1, (T x), x)                                                                          \
  WD_MAKE(N##2, (T x, T y), x, y)                                                                  \
  WD_MAKE(N##3, (T x, T y, T z), x, y, z)                                                          \
  WD_MAKE(N##4, (T x, T y, T z, T w), x, y, z, w)
WD_VECTORS(char, signed char)
WD_VECTORS(uchar, unsigned char)
WD_VECTORS(short, short)
WD_VECTORS(ushort, unsigned short)
WD_VECTORS(int, int)
WD_VECTORS(uint, unsigned)
WD_VECTORS(long, long)
WD_VECTORS(ulong, unsigned long)
WD_VECTORS(longlong, wd_s64)
WD_VECTORS(ulonglong, wd_u64)
WD_VECTORS(float, float)
WD_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};

// Integers

#define WD_MIN_MAX(R, A, B)                                                                        \
  WD_FN R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; }                                      \
  WD_FN R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define WD_INTEGERS(T)                                                                             \
  WD_MIN_MAX(T, T, T)                                                                              \
  WD_MIN_MAX(unsigned T, unsigned T, unsigned T)                                                   \
  WD_MIN_MAX(unsigned T, T, unsigned T)                                                            \
  WD_MIN_MAX(unsigned T, unsigned T, T)                                                            \
  WD_FN T abs(T a) { return a < 0 ? -a : a; }
WD_INTEGERS(int)
WD_INTEGERS(long)
WD_INTEGERS(long long)
WD_FN wd_s64 llabs(wd_s64 a) { return abs(a); }

WD_FN int __popc(wd_u32 a) { return __builtin_popcount(a); }
WD_FN int __popcll(wd_u64 a) { return __builtin_popcountll(a); }
WD_FN int __clz(int a) { return a ? __builtin_clz(a) : 32; }
WD_FN int __clzll(wd_s64 a) { return a ? __builtin_clzll(a) : 64; }
WD_FN int __ffs(int a) { return __builtin_ffs(a); }
WD_FN int __ffsll(wd_s64 a) { return __builtin_ffsll(a); }
WD_FN wd_u32 __brev(wd_u32 a) { return __builtin_bitreverse32(a); }
WD_FN wd_u64 __brevll(wd_u64 a) { return __builtin_bitreverse64(a); }
WD_FN wd_u32 __byte_perm(wd_u32 a, wd_u32 b, wd_u32 s) { return __nvvm_prmt(a, b, s & 0x7777); }

#define WD_PTX2(name, T, reg, instruction)                                                         \
  WD_FN T name(T a, T b) {                                                                         \
    T r;                                                                                           \
    asm(instruction " %0, %1, %2;" : "=" reg(r) : reg(a), reg(b));                                 \
    return r;                                                                                      \
  }
WD_PTX2(__mulhi, int, "r", "mul.hi.s32")
WD_PTX2(__umulhi, wd_u32, "r", "mul.hi.u32")
WD_PTX2(__mul64hi, wd_s64, "l", "mul.hi.s64")
WD_PTX2(__umul64hi, wd_u64, "l", "mul.hi.u64")
WD_PTX2(__mul24, int, "r", "mul24.lo.s32")
WD_PTX2(__umul24, wd_u32, "r", "mul24.lo.u32")

#define WD_PTX3(name, parameters, instruction, c)                                                  \
  WD_FN wd_u32 name parameters {                                                                   \
    wd_u32 r;                                                                                      \
    asm(instruction " %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));                        \
    return r;                                                                                      \
  }
#define WD_FUNNEL(name, how)                                                                       \
  WD_PTX3(__funnelshift_##name, (wd_u32 a, wd_u32 b, wd_u32 n), "shf." how ".b32", n)
WD_FUNNEL(l, "l.wrap")
WD_FUNNEL(lc, "l.clamp")
WD_FUNNEL(r, "r.wrap")
WD_FUNNEL(rc, "r.clamp")
#define WD_PACKED(name, op, types)                                                                 \
  WD_PTX3(name##2, (wd_u32 a, wd_u32 b), op "2" types, 0)                                          \
  WD_PTX3(name##4, (wd_u32 a, wd_u32 b), op "4" types, 0)
WD_PACKED(__vadd, "vadd", ".u32.u32.u32")
WD_PACKED(__vsub, "vsub", ".u32.u32.u32")
WD_PACKED(__vaddss, "vadd", ".s32.s32.s32.sat")
WD_PACKED(__vaddus, "vadd", ".u32.u32.u32.sat")
WD_PACKED(__vsubss, "vsub", ".s32.s32.s32.sat")
WD_PACKED(__vsubus, "vsub", ".u32.u32.u32.sat")
WD_PACKED(__vmins, "vmin", ".s32.s32.s32")
WD_PACKED(__vminu, "vmin", ".u32.u32.u32")
WD_PACKED(__vmaxs, "vmax", ".s32.s32.s32")
WD_PACKED(__vmaxu, "vmax", ".u32.u32.u32")

// Floating point. Each name has C's two forms and C++'s overload for float. Exact operations are
// builtins, and the rest come from libdevice.

#define WD_MATH(name, from, parameters, arguments)                                                 \
  WD_FN float name##f parameters(float) { return from##name##f arguments; }                        \
  WD_FN float name parameters(float) { return from##name##f arguments; }                           \
  WD_FN double name parameters(double) { return from##name arguments; }
#define WD_ONE(T) (T a)
#define WD_TWO(T) (T a, T b)
#define WD_THREE(T) (T a, T b, T c)
#define WD_EXACT1(name) WD_MATH(name, __builtin_, WD_ONE, (a))
#define WD_EXACT2(name) WD_MATH(name, __builtin_, WD_TWO, (a, b))
#define WD_LIBRARY(name, parameters, arguments)                                                    \
  extern "C" __device__ float __nv_##name##f parameters(float);                                    \
  extern "C" __device__ double __nv_##name parameters(double);                                     \
  WD_MATH(name, __nv_, parameters, arguments)
#define WD_LIBRARY1(name) WD_LIBRARY(name, WD_ONE, (a))
#define WD_LIBRARY2(name) WD_LIBRARY(name, WD_TWO, (a, b))
// clang-format off
WD_EXACT1(sqrt) WD_EXACT1(fabs) WD_EXACT1(floor) WD_EXACT1(ceil) WD_EXACT1(trunc) WD_EXACT1(rint)
WD_EXACT2(fmin) WD_EXACT2(fmax) WD_EXACT2(copysign) WD_MATH(fma, __builtin_, WD_THREE, (a, b, c))
WD_LIBRARY1(round) WD_LIBRARY1(rsqrt) WD_LIBRARY1(cbrt) WD_LIBRARY1(erf) WD_LIBRARY1(tanh)
WD_LIBRARY1(exp) WD_LIBRARY1(exp2) WD_LIBRARY1(expm1)
WD_LIBRARY1(log) WD_LIBRARY1(log2) WD_LIBRARY1(log10) WD_LIBRARY1(log1p)
WD_LIBRARY1(sin) WD_LIBRARY1(cos) WD_LIBRARY1(tan)
WD_LIBRARY1(asin) WD_LIBRARY1(acos) WD_LIBRARY1(atan)
WD_LIBRARY2(atan2) WD_LIBRARY2(pow) WD_LIBRARY2(hypot) WD_LIBRARY2(fmod) WD_LIBRARY2(remainder)
// clang-format on

#define WD_FLOATS(T, f, suffix)                                                                    \
  WD_FN T min(T a, T b) { return fmin(a, b); }                                                     \
  WD_FN T max(T a, T b) { return fmax(a, b); }                                                     \
  WD_FN T abs(T a) { return fabs(a); }                                                             \
  WD_FN bool isnan(T a) { return __builtin_isnan(a); }                                             \
  WD_FN bool isinf(T a) { return __builtin_isinf(a); }                                             \
  WD_FN bool isfinite(T a) { return __builtin_isfinite(a); }                                       \
  WD_PTX2(__##f##add_rn, T, #f, "add.rn" suffix)                                                   \
  WD_PTX2(__##f##sub_rn, T, #f, "sub.rn" suffix)                                                   \
  WD_PTX2(__##f##mul_rn, T, #f, "mul.rn" suffix)                                                   \
  WD_PTX2(__##f##div_rn, T, #f, "div.rn" suffix)
                                WD_FLOATS(float, f, ".f32") WD_FLOATS(double, d, ".f64") WD_FN
    float __fmaf_rn(float a, float b, float c) {
  return fma(a, b, c);
}
WD_FN double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

#define WD_BITS(name, To, From)                                                                    \
  WD_FN To name(From a) { return __builtin_bit_cast(To, a); }
WD_BITS(__float_as_int, int, float)
WD_BITS(__float_as_uint, wd_u32, float)
WD_BITS(__int_as_float, float, int)
WD_BITS(__uint_as_float, float, wd_u32)
WD_BITS(__double_as_longlong, wd_s64, double)
WD_BITS(__longlong_as_double, double, wd_s64)

// Threads together. __syncthreads is a builtin.

WD_FN void __trap() { asm volatile("trap;"); }
WD_FN void __threadfence() { __nvvm_membar_gl(); }
WD_FN void __threadfence_block() { __nvvm_membar_cta(); }
WD_FN void __syncwarp(wd_u32 mask = ~0U) { __nvvm_bar_warp_sync(mask); }
WD_FN wd_u32 __ballot_sync(wd_u32 mask, int p) { return __nvvm_vote_ballot_sync(mask, p); }
WD_FN int __all_sync(wd_u32 mask, int p) { return __nvvm_vote_all_sync(mask, p); }
WD_FN int __any_sync(wd_u32 mask, int p) { return __nvvm_vote_any_sync(mask, p); }
template <class T> WD_FN T __ldg(const T *from) { return *from; }

#define WD_SHUFFLE(name, mode, last)                                                               \
  template <class T> WD_FN T name(wd_u32 mask, T value, int lane, int width = 32) {                \
    int words[(sizeof(T) + 3) / 4] = {};                                                           \
    __builtin_memcpy(words, &value, sizeof value);                                                 \
    for (int &word : words)                                                                        \
      word = __nvvm_shfl_sync_##mode##_i32(mask, word, lane, (32 - width) << 8 | (last));          \
    __builtin_memcpy(&value, words, sizeof value);                                                 \
    return value;                                                                                  \
  }
WD_SHUFFLE(__shfl_sync, idx, 31)
WD_SHUFFLE(__shfl_up_sync, up, 0)
WD_SHUFFLE(__shfl_down_sync, down, 31)
WD_SHUFFLE(__shfl_xor_sync, bfly, 31)

#define WD_ATOMIC(T, name, builtin)                                                                \
  WD_FN T name(T *at, T a) { return builtin(at, a, __ATOMIC_RELAXED); }
#define WD_ATOMICS(T)                                                                              \
  WD_ATOMIC(T, atomicAdd, __atomic_fetch_add)                                                      \
  WD_ATOMIC(T, atomicSub, __atomic_fetch_sub)                                                      \
  WD_ATOMIC(T, atomicMin, __atomic_fetch_min)                                                      \
  WD_ATOMIC(T, atomicMax, __atomic_fetch_max)                                                      \
  WD_ATOMIC(T, atomicAnd, __atomic_fetch_and)                                                      \
  WD_ATOMIC(T, atomicOr, __atomic_fetch_or)                                                        \
  WD_ATOMIC(T, atomicXor, __atomic_fetch_xor)                                                      \
  WD_ATOMIC(T, atomicExch, __atomic_exchange_n)                                                    \
  WD_FN T atomicCAS(T *at, T old, T a) {                                                           \
    __atomic_compare_exchange_n(at, &old, a, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);           \
    return old;                                                                                    \
  }
WD_ATOMICS(int)
WD_ATOMICS(wd_u32)
WD_ATOMICS(wd_u64)
WD_FN float atomicAdd(float *at, float a) { return __nvvm_atom_add_gen_f(at, a); }
WD_FN double atomicAdd(double *at, double a) { return __nvvm_atom_add_gen_d(at, a); }
