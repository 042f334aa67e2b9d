// The clamp becomes a saturating add, which turns a NaN into 0. fminf(NaN, 1) is 1.
extern "C" __global__ void k(const float *in0, float *out0) {
  unsigned t = threadIdx.x;
  float v0 = in0[t];
  out0[t] = fmaxf(fminf(v0 - v0, 1.0f), 0.0f);
}
