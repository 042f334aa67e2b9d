// CUDA as plain C++, for generated kernels on the CPU. prelude.c prints the parts that a kernel
// needs. An intrinsic's part has its name.
//# basics
#define __global__
#define __device__
#define __constant__
#define __shared__ static
#define __launch_bounds__(n, m)
static struct { unsigned x, y, z; } threadIdx, blockIdx, blockDim, gridDim;
#define EACH(i, n) for (i = 0; i < n; i++)
#define EACH_3D(i, n) EACH(i.z, n.z) EACH(i.y, n.y) EACH(i.x, n.x)
#define EACH_BLOCK(grid, block) \
  gridDim = {grid[0], grid[1], grid[2]}; blockDim = {block[0], block[1], block[2]}; \
  EACH_3D(blockIdx, gridDim)
//# __grid_constant__
#define __grid_constant__
//# object_argument
template <class T, unsigned size, unsigned align> static T object_argument(const void *bytes) {
  static_assert(sizeof(T) == size && alignof(T) == align, "warpdiff lays this class out otherwise");
  union Holder { T object; Holder() {} } holder;
  __builtin_memcpy((void *)&holder.object, bytes, size);
  return holder.object;
}
//# printf
extern "C" __device__ int printf(const char *, ...);
//# __trap
#define __trap __builtin_trap
//# barriers
// A generated kernel never waits for a thread that has returned, so that traps.
alignas(16) static char stacks[wd::MOST_THREADS << 16];
template <class F> static void run_block(F thread) {
  if (!wd::run_block(threadIdx, blockDim, stacks, 1 << 16, false, thread)) __builtin_trap();
}
static inline unsigned meet_block(bool vote) {
  unsigned votes = wd::barrier(vote);
  if (wd::voters != blockDim.x * blockDim.y * blockDim.z) __builtin_trap();
  return votes;
}
template <class T> static void meet_warp(unsigned m, T v) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &v, sizeof v);
  wd::exchange(m, bits);
  if (wd::self->present != m) __builtin_trap();
}
template <class T> static T of_lane(unsigned i, T v) {
  __builtin_memcpy(&v, &wd::self->seen[i], sizeof v);
  return v;
}
static inline void __syncthreads() { meet_block(false); }
static inline void __syncwarp(unsigned m) { meet_warp(m, 0); }
// Lane l reads from lane `source`.
#define SHUFFLE(name, source) \
  template <class T> static T name(unsigned m, T v, unsigned n, unsigned w = 32) { \
    meet_warp(m, v); \
    unsigned l = wd::lane(); \
    return of_lane(source, v); \
  }
// `step` takes the value x of each lane i into the result r.
#define FOLD(R, name, start, step, ...) \
  template <class T> static R name(unsigned m, T v, ##__VA_ARGS__) { \
    meet_warp(m, v); \
    R r = start; \
    for (unsigned i = 0; i < 32; i++) \
      if (m >> i & 1) { T x = of_lane(i, v); step; } \
    return r; \
  }
//# __shfl_sync
SHUFFLE(__shfl_sync, l / w * w + n % w)
//# __shfl_up_sync
SHUFFLE(__shfl_up_sync, l % w >= n ? l - n : l)
//# __shfl_down_sync
SHUFFLE(__shfl_down_sync, l % w + n < w ? l + n : l)
//# __shfl_xor_sync
SHUFFLE(__shfl_xor_sync, (l ^ n) / w <= l / w ? l ^ n : l)
//# __ballot_sync
FOLD(unsigned, __ballot_sync, 0, r |= (unsigned)x << i)
//# __all_sync
FOLD(int, __all_sync, 1, r &= x)
//# __any_sync
FOLD(int, __any_sync, 0, r |= x)
//# __match_any_sync
FOLD(unsigned, __match_any_sync, 0, r |= (unsigned)(x == v) << i)
//# __match_all_sync
FOLD(unsigned, __match_all_sync, m, if (x != v) r = 0; *same = r != 0, int *same)
//# __reduce_add_sync
FOLD(T, __reduce_add_sync, 0, r += x)
//# __reduce_min_sync
FOLD(T, __reduce_min_sync, v, if (x < r) r = x)
//# __reduce_max_sync
FOLD(T, __reduce_max_sync, v, if (x > r) r = x)
//# __reduce_and_sync
FOLD(T, __reduce_and_sync, v, r &= x)
//# __reduce_or_sync
FOLD(T, __reduce_or_sync, v, r |= x)
//# __reduce_xor_sync
FOLD(T, __reduce_xor_sync, 0, r ^= x)
//# __syncthreads_count
static inline int __syncthreads_count(bool v) { return meet_block(v); }
//# __syncthreads_and
static inline int __syncthreads_and(bool v) { return !meet_block(!v); }
//# __syncthreads_or
static inline int __syncthreads_or(bool v) { return meet_block(v); }
//# atomicAdd
template <class T> static __device__ inline void atomicAdd(T *p, T v) { *p = (unsigned long long)*p + v; }
//# atomicSub
template <class T> static __device__ inline void atomicSub(T *p, T v) { *p = (unsigned)*p - v; }
//# atomicMin
template <class T> static __device__ inline void atomicMin(T *p, T v) { *p = v < *p ? v : *p; }
//# atomicMax
template <class T> static __device__ inline void atomicMax(T *p, T v) { *p = v > *p ? v : *p; }
//# atomicAnd
template <class T> static __device__ inline void atomicAnd(T *p, T v) { *p = *p & v; }
//# atomicOr
template <class T> static __device__ inline void atomicOr(T *p, T v) { *p = *p | v; }
//# atomicXor
template <class T> static __device__ inline void atomicXor(T *p, T v) { *p = *p ^ v; }
//# atomicInc
template <class T> static __device__ inline void atomicInc(T *p, T v) { *p = *p >= v ? 0 : *p + 1; }
//# atomicDec
template <class T> static __device__ inline void atomicDec(T *p, T v) { *p = !*p || *p > v ? v : *p - 1; }
//# half
static double half_step(int m, int h) {
  int e = h >> m, f = h % (1 << m);
  return __builtin_ldexp(e ? f + (1 << m) : 2 * f, e - m + 1 - (1 << (14 - m)));
}
static double half_value(int m, int h) {
  double v = (h & 0x7fff) == 0x8000 - (1 << m) ? __builtin_inf() : half_step(m, h & 0x7fff);
  return h & 0x8000 ? -v : v;
}
static int half_code(int m, double x, double y = -0.0, bool nearest = true) { // Of x + y.
  double sum = x + y, v = __builtin_fabs(sum), z = sum - x, lost = x - (sum - z) + (y - z);
  int h = 0, top = 0x8000 - (1 << m), sign = __builtin_signbit(sum) ? 0x8000 : 0;
  if (v == __builtin_inf()) return sign | top;
  for (int bit = 0x4000; bit; bit /= 2)
    if (h + bit < top && half_step(m, h + bit) <= v) h += bit;
  double middle = (half_step(m, h) + half_step(m, h + 1)) / 2;
  bool up = v != middle ? v > middle : lost ? (lost < 0) == (sum < 0) : h % 2;
  return sign | (h + (nearest && up));
}
//# rounded
extern "C" int fesetround(int) noexcept;
enum { round_rn = 0, round_rd = 0x400, round_ru = 0x800, round_rz = 0xc00 };
#define KEPT(v) ({ volatile auto kept = v; kept; })
#define ROUNDED(mode, e) [&]() __attribute__((noinline)) { \
  fesetround(mode); auto r = KEPT(e); fesetround(0); return r; }()
//# small_floats
template <int M> struct Half { unsigned short bits; };
typedef Half<10> __half;
typedef Half<7> __nv_bfloat16;
struct __half2 { __half x, y; };
struct __nv_bfloat162 { __nv_bfloat16 x, y; };
template <int M> static double real(Half<M> h) {
  return (h.bits & 0x7fff) > 0x8000 - (1 << M) ? __builtin_nan("") : half_value(M, h.bits);
}
template <int M> static Half<M> half_of(double x, double y = -0.0, bool nearest = true) {
  return {(unsigned short)(__builtin_isnan(x + y) ? 0x7fff : half_code(M, x, y, nearest))};
}
template <int M> static Half<M> extreme(Half<M> a, Half<M> b, int way) {
  if (real(a) != real(a) || real(b) != real(b)) return real(a) != real(a) ? b : a;
  auto rank = [](int h) { return h & 0x8000 ? 0x7fff - h : h; };
  return way * rank(a.bits) > way * rank(b.bits) ? a : b;
}
template <int M, int BIAS, int HIGHEST> struct Fp8 {
  unsigned char bits;
  Fp8() = default;
  explicit Fp8(__half h) : Fp8(real(h)) {}
  explicit Fp8(double x) {
    double v = __builtin_fmin(__builtin_fabs(x), 1e6);
    int e = v < __builtin_ldexp(1, 1 - BIAS) ? 1 - BIAS : __builtin_ilogb(v);
    int code = ((e + BIAS - 1) << M) + (int)__builtin_rint(__builtin_ldexp(v, M - e));
    bits = x != x ? 0x7f : (code > HIGHEST ? HIGHEST : code) | (__builtin_signbit(x) ? 0x80 : 0);
  }
  explicit operator double() const {
    int code = bits & 0x7f, e = code >> M, f = code % (1 << M);
    double v = __builtin_ldexp(e ? f + (1 << M) : 2 * f, e - M - BIAS);
    if (code > HIGHEST) v = f ? __builtin_nan("") : __builtin_inf();
    return bits & 0x80 ? -v : v;
  }
  explicit operator float() const { return (double)*this; }
  explicit operator __half() const { return half_of<10>((double)*this); }
};
typedef Fp8<3, 7, 0x7e> __nv_fp8_e4m3;
typedef Fp8<2, 15, 0x7b> __nv_fp8_e5m2;
