// A signed char argument that is widened to an unsigned short keeps its sign above bit 15.
static __device__ inline unsigned short ptx_mad_hi(unsigned short a, unsigned short b, unsigned short c) {
  unsigned short r;
  asm("mad.hi.u16 %0, %1, %2, %3;" : "=h"(r) : "h"(a), "h"(b), "h"(c));
  return r;
}

__device__ __attribute__((noinline)) short f0(signed char v0, unsigned v1, unsigned v2) {
  return (short)ptx_mad_hi((unsigned short)65535, (unsigned short)v0, (unsigned short)65535);
}
extern "C" __global__ void k(const signed char *in0, const unsigned *in1, const unsigned *in2, short *out0) {
  unsigned t = threadIdx.x;
  out0[t] = f0(in0[t], in1[t], in2[t]);
}
