// Two bytes are loaded as one signed short, which is then used for their unsigned sum too.
extern "C" __global__ void k(const unsigned *in0, const int *in1, const unsigned *in2, const int *in3, const unsigned *in4, const int *in5, const unsigned *in6, const int *in7, const unsigned *in8, const int *in9, const unsigned *in10, const int *in11, const unsigned *in12, const int *in13, const unsigned *in14, const int *in15, const int *in16, const unsigned char *in17, unsigned *out0, int *out1) {
  unsigned t = threadIdx.x;
  int l0[8];
  l0[in0[t]] = in1[t];
  l0[in2[t]] = in3[t];
  l0[in4[t]] = in5[t];
  l0[in6[t]] = in7[t];
  l0[in8[t]] = in9[t];
  l0[in10[t]] = in11[t];
  l0[in12[t]] = in13[t];
  l0[in14[t]] = in15[t];
  ((unsigned char *)l0)[in16[t]] = in17[t];
  unsigned v0 = (unsigned)((unsigned char *)l0)[10] | ((unsigned)((unsigned char *)l0)[10 + 1] << 8u);
  out0[t] = v0;
  out1[t] = (int)(short)v0;
}
