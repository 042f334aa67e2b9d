// 0 times -1 gives 0, not -0, when the 0 comes from a comparison.
extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, float *out0) {
  unsigned t = threadIdx.x;
  out0[t] = (in0[t] != in1[t] ? 1.0f : 0.0f) * -1.0f;
}
