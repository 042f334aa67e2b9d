// A negation is folded into a shift-and-add, which then shifts first.
extern "C" __global__ void k(const long long *in0, const long long *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  int v0 = -(int)__mul64hi(in0[t], in1[t]);
  out0[t] = (unsigned)((unsigned long long)v0 >> 1u) - (unsigned)v0;
}
