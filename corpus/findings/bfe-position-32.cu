// A signed bit-field at the constant position 32 should be copies of the sign bit.
static __device__ inline int ptx_bfe(int a, unsigned b, unsigned c) {
  int r;
  asm("bfe.s32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}

extern "C" __global__ void k(const int *in0, int *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_bfe(in0[t], 32u, 6u);
}
