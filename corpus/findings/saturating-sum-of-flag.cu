// NVVM's saturating sum of a flag that is 0 gives all ones.
extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const int *in2, const int *in3, int *out0) {
  unsigned t = threadIdx.x;
  int v0 = (int)(in0[t] != in1[t]);
  int v1 = (int)(unsigned)(in2[t] > v0 && !(v0 > -3));
  int v2 = in3[t];
  out0[t] = (unsigned)v1 + (unsigned)v2 < (unsigned)v1 ? -1 : (int)((unsigned)v1 + (unsigned)v2);
}
