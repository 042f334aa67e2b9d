// An unsigned conversion of an absolute value becomes a signed one, so 2^31 comes out negative.
extern "C" __global__ void k(const unsigned *in0, float *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t];
  out0[t] = __uint2float_ru((int)v0 < 0 ? -v0 : v0);
}
