// An unused reduction under partial masks still splits the warp, and the next full shuffle runs
// without joining it again.
extern "C" __global__ void k(const unsigned long long *in0, const unsigned *in1, const unsigned *in2, const int *in3, const int *in4, const unsigned *in5, const unsigned *in6, const unsigned *in7, const unsigned *in8, const unsigned *in9, int *out0, unsigned *out1, unsigned long long *out2, unsigned *out3) {
  unsigned t = threadIdx.x;
  unsigned long long v0 = __shfl_down_sync(0xffffffffu, in0[t], in1[t]);
  int v1 = __reduce_max_sync(in2[t], in3[t]);
  if (true) {
    v1 = in4[t];
  }
  unsigned v2 = __shfl_up_sync(0xffffffffu, in5[t], in6[t]);
  out1[t] = __shfl_up_sync(in7[t], in8[t], in9[t]);
  out0[t] = v1;
  out2[t] = v0;
  out3[t] = v2;
}
