// The loop is split at an unsigned minimum, although the comparison is signed.
extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2, const unsigned *in3, const unsigned long long *in4, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t];
  if (in1[t] != in2[t]) {
  } else {
    unsigned v1 = in3[t];
    for (unsigned v2 = 0u; v2 < v1; v2 += 1u) {
      if ((int)v2 > (int)v0) {
        continue;
      }
      out0[t] = in4[t];
    }
  }
}
