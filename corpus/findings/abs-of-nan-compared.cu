// An absolute value is taken to be at least any negative number, though it may be a NaN.
extern "C" __global__ void k(const float *in0, int *out0) {
  unsigned t = threadIdx.x;
  float v0 = in0[t];
  v0 = v0 - v0;
  out0[t] = (int)(fabsf(v0) >= -3.0f);
}
