// What clang lacks without the CUDA headers. prelude.c prints the parts that a kernel needs. An
// intrinsic's part has its name.
//# basics
#ifndef __global__ // Only without the CUDA headers.
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(n, m) __attribute__((launch_bounds(n, m)))
//# __grid_constant__
#define __grid_constant__ __attribute__((grid_constant))
//# __cluster_dims__
#define __cluster_dims__(x, y, z) __attribute__((cluster_dims(x, y, z)))
//# addresses
static __device__ inline unsigned long __cvta_generic_to_shared(const void *p) { return (unsigned long)(const __attribute__((address_space(3))) void *)p; }
static __device__ inline unsigned long __cvta_generic_to_global(const void *p) { return (unsigned long)(const __attribute__((address_space(1))) void *)p; }
//# printf
extern "C" __device__ int printf(const char *, ...);
//# printf_for_nvcc
#if defined __NVCC__ && !defined __CUDACC_RTC__
#include <stdio.h>
#endif
//# __trap
static __device__ inline void __trap() { asm volatile("trap;"); }
//# barriers
static __device__ inline void __syncwarp(unsigned m) { __nvvm_bar_warp_sync(m); }
//# __shfl_sync
template <class T> static __device__ inline T __shfl_sync(unsigned m, T v, unsigned n, unsigned w = 32) {
  int words[sizeof v / 4];
  __builtin_memcpy(words, &v, sizeof v);
  for (int &x : words) x = __nvvm_shfl_sync_idx_i32(m, x, n, (32 - w) << 8 | 31);
  __builtin_memcpy(&v, words, sizeof v);
  return v;
}
//# __shfl_up_sync
template <class T> static __device__ inline T __shfl_up_sync(unsigned m, T v, unsigned n, unsigned w = 32) {
  int words[sizeof v / 4];
  __builtin_memcpy(words, &v, sizeof v);
  for (int &x : words) x = __nvvm_shfl_sync_up_i32(m, x, n, (32 - w) << 8 | 0);
  __builtin_memcpy(&v, words, sizeof v);
  return v;
}
//# __shfl_down_sync
template <class T> static __device__ inline T __shfl_down_sync(unsigned m, T v, unsigned n, unsigned w = 32) {
  int words[sizeof v / 4];
  __builtin_memcpy(words, &v, sizeof v);
  for (int &x : words) x = __nvvm_shfl_sync_down_i32(m, x, n, (32 - w) << 8 | 31);
  __builtin_memcpy(&v, words, sizeof v);
  return v;
}
//# __shfl_xor_sync
template <class T> static __device__ inline T __shfl_xor_sync(unsigned m, T v, unsigned n, unsigned w = 32) {
  int words[sizeof v / 4];
  __builtin_memcpy(words, &v, sizeof v);
  for (int &x : words) x = __nvvm_shfl_sync_bfly_i32(m, x, n, (32 - w) << 8 | 31);
  __builtin_memcpy(&v, words, sizeof v);
  return v;
}
//# __ballot_sync
template <class T> static __device__ inline unsigned __ballot_sync(unsigned m, T v) { return __nvvm_vote_ballot_sync(m, v); }
//# __all_sync
template <class T> static __device__ inline int __all_sync(unsigned m, T v) { return __nvvm_vote_all_sync(m, v); }
//# __any_sync
template <class T> static __device__ inline int __any_sync(unsigned m, T v) { return __nvvm_vote_any_sync(m, v); }
//# __match_any_sync
template <class T> static __device__ inline unsigned __match_any_sync(unsigned m, T v) { return sizeof v == 4 ? __nvvm_match_any_sync_i32(m, v) : __nvvm_match_any_sync_i32(m, v) & __nvvm_match_any_sync_i32(m, (long long)v >> 32); }
//# __match_all_sync
template <class T> static __device__ inline unsigned __match_all_sync(unsigned m, T v, int *same) { return __nvvm_match_all_sync_i32p(m, v, same); }
//# __reduce_add_sync
template <class T> static __device__ inline T __reduce_add_sync(unsigned m, T v) { return __nvvm_redux_sync_add(v, m); }
//# __reduce_min_sync
template <class T> static __device__ inline T __reduce_min_sync(unsigned m, T v) { return (T)-1 < 0 ? __nvvm_redux_sync_min(v, m) : __nvvm_redux_sync_umin(v, m); }
//# __reduce_max_sync
template <class T> static __device__ inline T __reduce_max_sync(unsigned m, T v) { return (T)-1 < 0 ? __nvvm_redux_sync_max(v, m) : __nvvm_redux_sync_umax(v, m); }
//# __reduce_and_sync
template <class T> static __device__ inline T __reduce_and_sync(unsigned m, T v) { return __nvvm_redux_sync_and(v, m); }
//# __reduce_or_sync
template <class T> static __device__ inline T __reduce_or_sync(unsigned m, T v) { return __nvvm_redux_sync_or(v, m); }
//# __reduce_xor_sync
template <class T> static __device__ inline T __reduce_xor_sync(unsigned m, T v) { return __nvvm_redux_sync_xor(v, m); }
//# __syncthreads_count
template <class T> static __device__ inline int __syncthreads_count(T v) { return __nvvm_bar0_popc(v); }
//# __syncthreads_and
template <class T> static __device__ inline int __syncthreads_and(T v) { return __nvvm_bar0_and(v); }
//# __syncthreads_or
template <class T> static __device__ inline int __syncthreads_or(T v) { return __nvvm_bar0_or(v); }
//# atomicAdd
template <class T> static __device__ inline void atomicAdd(T *p, T v) { __atomic_fetch_add(p, v, __ATOMIC_RELAXED); }
//# atomicSub
template <class T> static __device__ inline void atomicSub(T *p, T v) { __atomic_fetch_sub(p, v, __ATOMIC_RELAXED); }
//# atomicMin
template <class T> static __device__ inline void atomicMin(T *p, T v) { __atomic_fetch_min(p, v, __ATOMIC_RELAXED); }
//# atomicMax
template <class T> static __device__ inline void atomicMax(T *p, T v) { __atomic_fetch_max(p, v, __ATOMIC_RELAXED); }
//# atomicAnd
template <class T> static __device__ inline void atomicAnd(T *p, T v) { __atomic_fetch_and(p, v, __ATOMIC_RELAXED); }
//# atomicOr
template <class T> static __device__ inline void atomicOr(T *p, T v) { __atomic_fetch_or(p, v, __ATOMIC_RELAXED); }
//# atomicXor
template <class T> static __device__ inline void atomicXor(T *p, T v) { __atomic_fetch_xor(p, v, __ATOMIC_RELAXED); }
//# atomicInc
template <class T> static __device__ inline void atomicInc(T *p, T v) { __nvvm_atom_inc_gen_ui(p, v); }
//# atomicDec
template <class T> static __device__ inline void atomicDec(T *p, T v) { __nvvm_atom_dec_gen_ui(p, v); }
