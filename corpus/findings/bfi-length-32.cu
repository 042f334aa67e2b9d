// A bit-field insertion with a constant length of 32 inserts nothing.
static __device__ inline unsigned ptx_bfi(unsigned a, unsigned b, unsigned c, unsigned d) {
  unsigned r;
  asm("bfi.b32 %0, %1, %2, %3, %4;" : "=r"(r) : "r"(a), "r"(b), "r"(c), "r"(d));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_bfi(in0[t], in1[t], 6u, 32u);
}
