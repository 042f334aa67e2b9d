// Two subtractions that round in opposite directions, one in each branch, become one that rounds to
// the nearest. Plainer forms of this kernel crash the compiler.
__constant__ unsigned c0[1] = {0u};

extern "C" __global__ void k(const float *in0, const unsigned *in1, const float *in2, const float *in3, const float *in4, float *out0, unsigned n0) {
  unsigned t = threadIdx.x;
  float v0 = in0[t];
  unsigned v1 = in1[t];
  if (in2[t] != v0) {
    out0[t] = __fsub_ru((float)(v1 ^ n0), in3[t]);
  } else {
    out0[t + 1] = __fsub_rd((float)(v1 ^ c0[0u]), 5.2499914e-23f);
  }
  out0[t + 2] = in4[t];
}
