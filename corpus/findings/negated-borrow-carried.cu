// Two carry chains and a negation become one three-way addition, with the borrow's sign wrong.
static __device__ inline unsigned ptx_addc(unsigned a, unsigned b, unsigned c, unsigned d) {
  unsigned r;
  asm("{ .reg .u32 low; add.cc.u32 low, %1, %2; addc.u32 %0, %3, %4; }" : "=r"(r) : "r"(a), "r"(b), "r"(c), "r"(d));
  return r;
}
static __device__ inline unsigned ptx_subc(unsigned a, unsigned b, unsigned c, unsigned d) {
  unsigned r;
  asm("{ .reg .u32 low; sub.cc.u32 low, %1, %2; subc.u32 %0, %3, %4; }" : "=r"(r) : "r"(a), "r"(b), "r"(c), "r"(d));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2, const unsigned *in3, const unsigned *in4, const unsigned *in5, unsigned *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t];
  out0[t] = ptx_addc(in1[t], in2[t], in3[t], -ptx_subc(v0, in4[t], in5[t], v0));
}
