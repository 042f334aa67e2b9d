// mad.hi.sat goes wrong beside a wide product of the same operands.
static __device__ inline unsigned long long ptx_mad_wide(int a, int b, unsigned long long c) {
  unsigned long long r;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(r) : "r"(a), "r"(b), "l"(c));
  return r;
}
static __device__ inline int ptx_mad_hi_sat(int a, int b, int c) {
  int r;
  asm("mad.hi.sat.s32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}
static __device__ inline unsigned long long ptx_mad_wide(unsigned a, unsigned b, unsigned long long c) {
  unsigned long long r;
  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(r) : "r"(a), "r"(b), "l"(c));
  return r;
}

extern "C" __global__ void k(const unsigned long long *in0, const int *in1, const int *in2, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  unsigned long long v0 = in0[t];
  out0[t] = ptx_mad_wide(in1[t], ptx_mad_hi_sat((int)v0, (int)v0, in2[t]), ptx_mad_wide((unsigned)v0, (unsigned)v0, v0));
}
