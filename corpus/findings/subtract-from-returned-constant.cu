// A subtraction from a constant that a function returns has its operands swapped inside the min.
static __device__ inline int ptx_sub(int a, int b) {
  int r;
  asm("sub.s32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  return r;
}

__device__ __attribute__((noinline)) int f0(unsigned v0, unsigned v1, int v2) {
  return (int)__vseteq2(v0, v0);
}
extern "C" __global__ void k(const unsigned *in0, const int *in1, const int *in2, const unsigned *in3, unsigned *out0) {
  unsigned t = threadIdx.x;
  unsigned v3 = in0[t];
  out0[t] = min((unsigned)ptx_sub(f0(v3, v3, in1[t]), in2[t]), in3[t]);
}
