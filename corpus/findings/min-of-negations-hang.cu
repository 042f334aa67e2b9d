// The front end never finishes this. warpdiff check waits two minutes for it.
extern "C" __global__ void k(const int *in0, const int *in1, const int *in2, int *out0) {
  unsigned t = threadIdx.x;
  out0[t] = max(min(-in0[t], -in1[t]), ~in2[t]);
}
