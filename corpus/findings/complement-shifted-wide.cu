// A 64-bit complement, shift and subtraction of 1 get a wrong upper word.
extern "C" __global__ void k(const unsigned long long *in0, const unsigned *in1, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  out0[t] = (unsigned long long)((long long)(~in0[t] << 42u) - 1ll) + (unsigned long long)in1[t];
}
