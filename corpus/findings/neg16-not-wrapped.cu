// A 16-bit negation is done in 32 bits, and not wrapped before it is widened.
static __device__ inline short ptx_neg(short a) {
  short r;
  asm("neg.s16 %0, %1;" : "=h"(r) : "h"(a));
  return r;
}

extern "C" __global__ void k(const short *in0, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = (unsigned)ptx_neg(in0[t]);
}
