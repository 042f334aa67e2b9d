// ptxas crashes on a 16-bit shift by the result of cnot. Up to 13.0 it shifts by a register that
// it never set, which an input of 0 does not show.
static __device__ inline unsigned short ptx_shl(unsigned short a, unsigned b) {
  unsigned short r;
  asm("shl.b16 %0, %1, %2;" : "=h"(r) : "h"(a), "r"(b));
  return r;
}
static __device__ inline unsigned ptx_cnot(unsigned a) {
  unsigned r;
  asm("cnot.b32 %0, %1;" : "=r"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const unsigned short *in0, const unsigned *in1, unsigned short *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_shl(in0[t], ptx_cnot(in1[t]));
}
