// ptxas crashes on a branch that tests the result of a lop3.
static __device__ inline unsigned ptx_majority(unsigned a, unsigned b, unsigned c) {
  unsigned r;
  asm("lop3.b32 %0, %1, %2, %3, 0xe8;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t];
  if (0 == (int)ptx_majority(v0, in1[t], v0)) {
  } else {
    out0[t] = 1u;
  }
}
