// A lop3 with the same operand twice gets a wrong table when it is joined with the next operation.
static __device__ inline unsigned ptx_lop3_0x17(unsigned a, unsigned b, unsigned c) {
  unsigned r;
  asm("lop3.b32 %0, %1, %2, %3, 0x17;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}

extern "C" __global__ void k(const int *in0, const unsigned *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  int v0 = in0[t];
  out0[t] = (unsigned)v0 ^ ptx_lop3_0x17(in1[t], (unsigned)v0, (unsigned)v0);
}
