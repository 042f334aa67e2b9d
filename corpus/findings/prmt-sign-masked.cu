// A permutation that is masked to one byte takes the sign to replicate from the wrong operand.
static __device__ inline unsigned ptx_prmt(unsigned a, unsigned b, unsigned c) {
  unsigned r;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_prmt(in0[t], in1[t], 0xc2eau) & 0xffu;
}
