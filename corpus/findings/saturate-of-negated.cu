// The negation is folded into the saturating conversion, where INT_MIN no longer wraps around.
static __device__ inline int ptx_sat_u8(int a) {
  int r;
  asm("cvt.sat.u8.s32 %0, %1;" : "=r"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, int *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_sat_u8((int)-in0[t]);
}
