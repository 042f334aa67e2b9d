// A 128-bit subtraction of an absolute value adds its negation, which does not carry when that is
// 0.
static __device__ inline unsigned long long wide_sub(unsigned long long a, unsigned long long b, unsigned long long c, unsigned long long d) {
  return (((unsigned __int128)a << 64 | b) - ((unsigned __int128)c << 64 | d)) >> 64;
}

extern "C" __global__ void k(const unsigned long long *in0, const unsigned long long *in1, const unsigned long long *in2, const long long *in3, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  out0[t] = wide_sub(in0[t], in1[t], in2[t], (unsigned long long)llabs(in3[t]));
}
