// The remainder drops its test for a negative dividend, though the wrapping absolute value of
// INT_MIN is negative.
extern "C" __global__ void k(const int *in0, const int *in1, int *out0) {
  unsigned t = threadIdx.x;
  int v0 = in0[t];
  out0[t] = (int)((unsigned)(v0 ^ (v0 >> 31u)) - (unsigned)(v0 >> 31u)) % in1[t];
}
