// The negation is lost, as if ptxas took this for a rotation.
extern "C" __global__ void k(const unsigned long long *in0, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  unsigned long long v0 = in0[t];
  out0[t] = ((unsigned long long)-(long long)v0 << 58u) + (v0 >> 6u);
}
