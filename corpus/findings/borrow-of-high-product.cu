// The subtraction becomes an addition of the negated value, which does not carry when that is 0.
static __device__ inline unsigned ptx_subc(unsigned a, unsigned b, unsigned c, unsigned d) {
  unsigned r;
  asm("{ .reg .u32 low; sub.cc.u32 low, %1, %2; subc.u32 %0, %3, %4; }" : "=r"(r) : "r"(a), "r"(b), "r"(c), "r"(d));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2, const unsigned *in3, const unsigned *in4, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_subc(__umulhi(in0[t], in1[t]), in2[t], in3[t], in4[t]);
}
