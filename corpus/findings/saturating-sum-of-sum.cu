// A wrapping subtraction is merged into the saturating one that follows it.
static __device__ inline int ptx_sub_sat(int a, int b) {
  int r;
  asm("sub.sat.s32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, int *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = 1u;
  out0[t] = ptx_sub_sat((int)(in0[t] - v0), (int)v0);
}
