// The selection is folded away, though the wrapping absolute value of INT_MIN is negative.
static __device__ inline unsigned long long ptx_slct(unsigned long long a, unsigned long long b, int c) {
  unsigned long long r;
  asm("slct.u64.s32 %0, %1, %2, %3;" : "=l"(r) : "l"(a), "l"(b), "r"(c));
  return r;
}

extern "C" __global__ void k(const int *in0, const unsigned long long *in1, const unsigned long long *in2, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  int v0 = in0[t];
  out0[t] = ptx_slct(in1[t], in2[t], v0 < 0 ? (int)-(unsigned)v0 : v0);
}
