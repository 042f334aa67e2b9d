// Storing the low byte of a float's bits converts its value instead, even at -O0.
static __device__ inline unsigned short f16_rn(unsigned a) {
  unsigned short r;
  asm("cvt.rn.f16.u32 %0, %1;" : "=h"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, signed char *out0) {
  unsigned t = threadIdx.x;
  out0[t] = (signed char)f16_rn(in0[t]);
}
