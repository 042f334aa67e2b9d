// __mul24 is taken never to overflow, so its square counts as positive. It promises the low 32
// bits.
extern "C" __global__ void k(const unsigned *in0, int *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t];
  out0[t] = max(__mul24((int)v0, (int)v0), 1);
}
