// The upper half of a widened short is taken to be the short itself.
static __device__ inline unsigned short ptx_upper(unsigned a) {
  unsigned short r;
  asm("{ .reg .b16 x; mov.b32 {x, %0}, %1; }" : "=h"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const short *in0, unsigned short *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_upper((unsigned)in0[t]);
}
