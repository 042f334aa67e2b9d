// Taking the upper half of a packed sum is moved ahead of the addition, which loses the constant.
static __device__ inline unsigned short ptx_upper(unsigned a) {
  unsigned short r;
  asm("{ .reg .b16 x; mov.b32 {x, %0}, %1; }" : "=h"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, unsigned short *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_upper(__vneg2(in0[t]));
}
