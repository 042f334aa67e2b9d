// CUDA's built-in functions for the CPU. A kernel that uses one that is missing is not checked
// there.
[[noreturn]] inline void __trap(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  wd::stop("the kernel traps", file, line);
}

inline void wd_assume(bool holds, const char *file = __builtin_FILE(),
                      int line = __builtin_LINE()) {
  if (!holds)
    wd::stop("an assumption is false", file, line);
}
inline void *wd_assume_aligned(const void *at, size_t size, size_t offset = 0,
                               const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  if ((uintptr_t(at) - offset) % size)
    wd::stop("a pointer that is assumed to be aligned is misaligned", file, line);
  return (void *)at;
}
#define __builtin_assume wd_assume
#define __builtin_assume_aligned wd_assume_aligned

#ifdef WD_FIND_OVERLAPS
#pragma GCC visibility push(hidden)
extern "C" void __asan_handle_no_return() {}
extern "C" void *__wrap_memcpy(void *to, const void *from, size_t size) {
  uintptr_t ahead = uintptr_t(to) - uintptr_t(from);
  if (ahead && (ahead < size || -ahead < size))
    __builtin_trap();
  return memmove(to, from, size);
}
#pragma GCC visibility pop
#endif

// Collectives and atomics

inline int __syncthreads_count(int vote) { return int(wd::barrier(vote)); }
inline void __syncthreads() { __syncthreads_count(0); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { wd::exchange(mask, 0); }
inline void __threadfence() {}
inline void __threadfence_block() {}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  wd::exchange(mask, vote != 0);
  unsigned bits = 0;
  for (unsigned i = 0; i < 32; i++)
    bits |= unsigned(wd::self->seen[i] & 1) << i;
  return bits & wd::self->present;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T> T wd_shuffle(unsigned mask, T value, unsigned from, bool within) {
  static_assert(sizeof(T) <= 8);
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  wd::exchange(mask, bits);
  if (within)
    bits = wd::self->present >> from & 1 ? wd::self->seen[from] : WD_DIRT * 0x0101010101010101ULL;
  return wd::load<T>(&bits);
}
#define WD_SHUFFLE(name, from, within)                                                             \
  template <class T> T name(unsigned mask, T value, unsigned n, unsigned width = 32) {             \
    unsigned lane = wd::lane(), first = lane / width * width;                                      \
    n &= 31;                                                                                       \
    return wd_shuffle(mask, value, from, within);                                                  \
  }
WD_SHUFFLE(__shfl_sync, first + n % width, true)
WD_SHUFFLE(__shfl_up_sync, lane - n, lane >= first + n)
WD_SHUFFLE(__shfl_down_sync, lane + n, lane + n < first + width)
WD_SHUFFLE(__shfl_xor_sync, lane ^ n, (lane ^ n) < first + width)

#define WD_REDUCE(name, T, combined)                                                               \
  inline T __reduce_##name##_sync(unsigned mask, T a) {                                            \
    wd::exchange(mask, unsigned(a));                                                               \
    for (unsigned i = 0; i < 32; i++) {                                                            \
      T b = T(wd::self->seen[i]);                                                                  \
      if (i != wd::lane() && wd::self->present >> i & 1)                                           \
        a = combined;                                                                              \
    }                                                                                              \
    return a;                                                                                      \
  }
WD_REDUCE(add, int, int(unsigned(a) + unsigned(b)))
WD_REDUCE(add, unsigned, a + b)
WD_REDUCE(min, int, a < b ? a : b)
WD_REDUCE(min, unsigned, a < b ? a : b)
WD_REDUCE(max, int, a > b ? a : b)
WD_REDUCE(max, unsigned, a > b ? a : b)
WD_REDUCE(and, unsigned, (a & b))
WD_REDUCE(or, unsigned, a | b)
WD_REDUCE(xor, unsigned, a ^ b)

template <class T> struct wd_same { typedef T type; };
// The warning tells warpdiff that the order of threads may matter with no bug, whichever file the
// call is in.
#define WD_ORDERED [[deprecated("<warpdiff atomics>")]]
#define WD_ATOMIC(name, value)                                                                     \
  template <class T> WD_ORDERED T name(T *at, typename wd_same<T>::type a) {                       \
    T old = *at;                                                                                   \
    *at = value;                                                                                   \
    return old;                                                                                    \
  }
template <class T> T wd_add(T a, T b) { return a + b; }
inline int wd_add(int a, int b) { return int(unsigned(a) + unsigned(b)); }
WD_ATOMIC(atomicAdd, wd_add(old, a))
WD_ATOMIC(atomicSub, T(unsigned(old) - unsigned(a)))
WD_ATOMIC(atomicMin, a < old ? a : old)
WD_ATOMIC(atomicMax, a > old ? a : old)
WD_ATOMIC(atomicAnd, old &a)
WD_ATOMIC(atomicOr, old | a)
WD_ATOMIC(atomicXor, old ^ a)
WD_ATOMIC(atomicExch, a)
WD_ATOMIC(atomicInc, old >= a ? 0 : old + 1)
WD_ATOMIC(atomicDec, old == 0 || old > a ? a : old - 1)
template <class T>
WD_ORDERED T atomicCAS(T *at, typename wd_same<T>::type old, typename wd_same<T>::type a) {
  T found = *at;
  *at = found == old ? a : found;
  return found;
}
template <class T> T __ldg(const T *from) { return *from; }

// Integers

#define WD_MIN_MAX(R, A, B)                                                                        \
  inline R min(A a, B b) { return (R)a < (R)b ? (R)a : (R)b; }                                     \
  inline R max(A a, B b) { return (R)a > (R)b ? (R)a : (R)b; }
#define WD_INTEGERS(T)                                                                             \
  WD_MIN_MAX(T, T, T)                                                                              \
  WD_MIN_MAX(unsigned T, unsigned T, unsigned T)                                                   \
  WD_MIN_MAX(unsigned T, T, unsigned T)                                                            \
  WD_MIN_MAX(unsigned T, unsigned T, T)
WD_INTEGERS(int)
WD_INTEGERS(long)
WD_INTEGERS(long long)

inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(uint64_t a) { return __builtin_popcountll(a); }
inline int __clz(unsigned a) { return a ? __builtin_clz(a) : 32; }
inline int __clzll(uint64_t a) { return a ? __builtin_clzll(a) : 64; }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }
inline unsigned long long __brevll(uint64_t a) {
  uint64_t reversed = 0;
  for (int i = 0; i < 64; i++)
    reversed |= (a >> i & 1) << (63 - i);
  return reversed;
}
inline unsigned __brev(unsigned a) { return unsigned(__brevll(a) >> 32); }
inline int __mulhi(int a, int b) { return int(int64_t(a) * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t(a) * b >> 32); }
inline long long __mul64hi(int64_t a, int64_t b) { return int64_t(__int128(a) * b >> 64); }
inline unsigned long long __umul64hi(uint64_t a, uint64_t b) {
  return uint64_t(__uint128_t(a) * b >> 64);
}
inline int __mul24(unsigned a, unsigned b) {
  return int(int64_t(int(a << 8) >> 8) * (int(b << 8) >> 8));
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
// `count` lanes of `a`, each times a byte of `b`, from byte `first` on.
template <class Lane, class Byte>
unsigned wd_dot(unsigned a, unsigned b, unsigned sum, int count, int first) {
  for (int i = 0; i < count; i++)
    sum += unsigned(Lane(a >> 32 / count * i) * Byte(b >> 8 * (first + i)));
  return sum;
}
#define WD_DOT(name, Lane, count, first)                                                           \
  inline int name(int a, int b, int c) {                                                           \
    return int(wd_dot<signed Lane, signed char>(a, b, c, count, first));                           \
  }                                                                                                \
  inline unsigned name(unsigned a, unsigned b, unsigned c) {                                       \
    return wd_dot<unsigned Lane, unsigned char>(a, b, c, count, first);                            \
  }
WD_DOT(__dp4a, char, 4, 0)
WD_DOT(__dp2a_lo, short, 2, 0)
WD_DOT(__dp2a_hi, short, 2, 2)
inline uint64_t wd_join(unsigned low, unsigned high) { return uint64_t(high) << 32 | low; }
inline unsigned __funnelshift_l(unsigned a, unsigned b, unsigned n) {
  return unsigned(wd_join(a, b) << (n & 31) >> 32);
}
inline unsigned __funnelshift_r(unsigned a, unsigned b, unsigned n) {
  return unsigned(wd_join(a, b) >> (n & 31));
}
inline unsigned __byte_perm(unsigned a, unsigned b, unsigned selector) {
  unsigned bytes = 0;
  for (int i = 0; i < 4; i++)
    bytes |= unsigned(wd_join(a, b) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return bytes;
}

template <class T> int wd_saturate(int value) {
  int low = T(-1) < 0 ? -(1 << (8 * sizeof(T) - 1)) : 0;
  return max(low, min(value, low + (1 << 8 * sizeof(T)) - 1));
}
#define WD_LANES(name, Lane, value)                                                                \
  inline unsigned name(unsigned x, unsigned y) {                                                   \
    typedef Lane T;                                                                                \
    unsigned result = 0, bits = 8 * sizeof(T);                                                     \
    for (unsigned at = 0; at < 32; at += bits) {                                                   \
      int a = T(x >> at), b = T(y >> at);                                                          \
      result |= (unsigned(value) & ((1U << bits) - 1)) << at;                                      \
    }                                                                                              \
    return result;                                                                                 \
  }
#define WD_PACKED(name, sign, value)                                                               \
  WD_LANES(name##2, sign short, value) WD_LANES(name##4, sign char, value)
#define WD_BOTH_SIGNS(s, u, value) WD_PACKED(s, signed, value) WD_PACKED(u, unsigned, value)
WD_PACKED(__vadd, signed, a + b)
WD_PACKED(__vsub, signed, a - b)
WD_BOTH_SIGNS(__vaddss, __vaddus, wd_saturate<T>(a + b))
WD_BOTH_SIGNS(__vsubss, __vsubus, wd_saturate<T>(a - b))
WD_BOTH_SIGNS(__vmins, __vminu, min(a, b))
WD_BOTH_SIGNS(__vmaxs, __vmaxu, max(a, b))
WD_BOTH_SIGNS(__vabsdiffs, __vabsdiffu, abs(a - b))

// Floating point

// C lets the minimum or the maximum of 0 and -0 be either. Without WD_OTHER_ZERO it is PTX's.
template <class T> T wd_extreme(T a, T b, T usual, T zero) {
#ifdef WD_OTHER_ZERO
  zero = -zero;
#endif
  return a == 0 && b == 0 && signbit(a) != signbit(b) ? zero : usual;
}
#define WD_EXTREME(name, zero)                                                                     \
  inline float wd_##name##f(float a, float b) {                                                    \
    return wd_extreme<float>(a, b, name(a, b), zero);                                              \
  }                                                                                                \
  template <class A, class B> auto wd_##name(A a, B b)->decltype(name(a, b)) {                     \
    return wd_extreme<decltype(name(a, b))>(a, b, name(a, b), zero);                               \
  }                                                                                                \
  namespace std {                                                                                  \
  using ::wd_##name;                                                                               \
  using ::wd_##name##f;                                                                            \
  }
WD_EXTREME(fmin, -0.0)
WD_EXTREME(fmax, 0.0)
#define fmin wd_fmin
#define fmax wd_fmax
#define fminf wd_fminf
#define fmaxf wd_fmaxf

// Volatile keeps the operation between the two changes of mode.
template <class T, class Operation>
T wd_rounded(int mode, volatile T a, volatile T b, Operation operation) {
  fesetround(mode);
  volatile T result = operation(a, b);
  fesetround(FE_TONEAREST);
  return result;
}
#define WD_ROUNDED(T, f, r, mode)                                                                  \
  inline T __##f##add_##r(T a, T b) {                                                              \
    return wd_rounded<T>(mode, a, b, [](T x, T y) { return x + y; });                              \
  }                                                                                                \
  inline T __##f##sub_##r(T a, T b) {                                                              \
    return wd_rounded<T>(mode, a, b, [](T x, T y) { return x - y; });                              \
  }                                                                                                \
  inline T __##f##mul_##r(T a, T b) {                                                              \
    return wd_rounded<T>(mode, a, b, [](T x, T y) { return x * y; });                              \
  }                                                                                                \
  inline T __##f##div_##r(T a, T b) {                                                              \
    return wd_rounded<T>(mode, a, b, [](T x, T y) { return x / y; });                              \
  }                                                                                                \
  inline T __##f##sqrt_##r(T a) {                                                                  \
    return wd_rounded<T>(mode, a, a, [](T x, T) { return sqrt(x); });                              \
  }
#define WD_FLOATS(T, f)                                                                            \
  inline T min(T a, T b) { return fmin(a, b); }                                                    \
  inline T max(T a, T b) { return fmax(a, b); }                                                    \
  inline T rsqrt(T a) { return 1 / sqrt(a); }                                                      \
  WD_ROUNDED(T, f, rn, FE_TONEAREST)                                                               \
  WD_ROUNDED(T, f, rz, FE_TOWARDZERO)                                                              \
  WD_ROUNDED(T, f, rd, FE_DOWNWARD)                                                                \
  WD_ROUNDED(T, f, ru, FE_UPWARD)
WD_FLOATS(float, f)
WD_FLOATS(double, d)
inline float __saturatef(float a) { return fminf(fmaxf(a, 0), 1); }
inline float __fdividef(float a, float b) { return a / b; }
inline int wd_to_int(double a) { return a != a ? 0 : int(fmin(fmax(a, INT_MIN), INT_MAX)); }
#define rsqrtf(a) rsqrt(float(a))
#define __fmaf_rn fmaf
#define __fma_rn fma
#define __expf expf
#define __logf logf
#define __sinf sinf
#define __cosf cosf
#define __powf powf
#define __float2int_rz(a) wd_to_int(truncf(a))
#define __float2int_rn(a) wd_to_int(rintf(a))
#define __float2int_rd(a) wd_to_int(floorf(a))
#define __float2int_ru(a) wd_to_int(ceilf(a))

// Of the two floats around `a`, the one on the side of `goal`.
inline float wd_to_float(long double a, float goal) {
  float nearest = float(a);
  return (goal > a ? nearest < a : nearest > a) ? nextafterf(nearest, goal) : nearest;
}
#define WD_TO_FLOAT(name, From)                                                                    \
  inline float name##2float_rn(From a) { return float(a); }                                        \
  inline float name##2float_rz(From a) { return wd_to_float(a, 0); }                               \
  inline float name##2float_rd(From a) { return wd_to_float(a, -INFINITY); }                       \
  inline float name##2float_ru(From a) { return wd_to_float(a, INFINITY); }
WD_TO_FLOAT(__int, int)
WD_TO_FLOAT(__uint, unsigned)
WD_TO_FLOAT(__ll, long long)
WD_TO_FLOAT(__ull, unsigned long long)
WD_TO_FLOAT(__double, double)

#define WD_BITS(name, To, From)                                                                    \
  inline To name(From a) { return wd::load<To>(&a); }
WD_BITS(__float_as_int, int, float)
WD_BITS(__float_as_uint, unsigned, float)
WD_BITS(__int_as_float, float, int)
WD_BITS(__uint_as_float, float, unsigned)
WD_BITS(__double_as_longlong, long long, double)
WD_BITS(__longlong_as_double, double, long long)
