// The square of a pair of halves loses the lane that is a constant.
static __device__ inline unsigned ptx_join(unsigned short a, unsigned short b) {
  unsigned r;
  asm("mov.b32 %0, {%1, %2};" : "=r"(r) : "h"(a), "h"(b));
  return r;
}
static __device__ inline unsigned f16x2_fma_relu(unsigned a, unsigned b, unsigned c) {
  unsigned r;
  asm("{ .reg .b32 x; fma.rn.relu.f16x2 x, %1, %2, %3; and.b32 %0, x, 0x7fff7fff; }" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}

extern "C" __global__ void k(const unsigned short *in0, const unsigned *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = ptx_join((unsigned short)48128, in0[t]);
  out0[t] = f16x2_fma_relu(v0, v0, in1[t]);
}
