// The conversion toward zero becomes one to the nearest.
extern "C" __global__ void k(const int *in0, float *out0) {
  unsigned t = threadIdx.x;
  out0[t] = __int2float_rz(in0[t]);
}
