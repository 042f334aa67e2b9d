// Of an unsigned and a signed comparison of the same two values, the second takes the answer of the
// first.
extern "C" __global__ void k(const int *in0, const int *in1, const unsigned long long *in2, const unsigned long long *in3, const unsigned long long *in4, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  int v0 = in0[t];
  int v1 = in1[t];
  out0[t] = (unsigned)v0 >= (unsigned)v1 ? in2[t] : (v0 >= v1 ? in3[t] : in4[t]);
}
