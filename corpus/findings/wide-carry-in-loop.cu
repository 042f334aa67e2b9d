// ptxas -O2 and up gets the carry of a 128-bit multiply-add wrong in a loop.
static __device__ inline long long wide_mad_middle(long long a, long long b, long long c) {
  return ((unsigned __int128)a * b + c) >> 32;
}
static __device__ inline unsigned long long ptx_mad_wide(unsigned a, unsigned b, unsigned long long c) {
  unsigned long long r;
  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(r) : "r"(a), "r"(b), "l"(c));
  return r;
}

extern "C" __global__ void k(const unsigned long long *in0, const unsigned long long *in1, long long *out0) {
  unsigned t = threadIdx.x;
  unsigned long long v0 = in0[t] & 7ull;
  for (unsigned long long v1 = in1[t]; v1 < v0; v1 += 1ull) {
    out0[t] = wide_mad_middle(1ll, -3ll, (long long)(ptx_mad_wide(2u, 1u, v1) << 31u));
  }
}
