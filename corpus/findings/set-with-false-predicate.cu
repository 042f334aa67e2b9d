// The result of set is taken to be 1 when it is true, and not all ones.
static __device__ inline unsigned ptx_set_ge_or_not(long long a, long long b, bool c) {
  unsigned r;
  asm("{ .reg .pred p, q; .reg .s64 x; setp.ne.u32 p, %3, 0; set.ge.or.u32.s64 %0, %1, %2, !p; }" : "=r"(r) : "l"(a), "l"(b), "r"((unsigned)c));
  return r;
}

extern "C" __global__ void k(const long long *in0, const long long *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = (unsigned)((float)(int)ptx_set_ge_or_not(in0[t], in1[t], false) != 1.0f);
}
