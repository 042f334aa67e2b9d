// The conversion is done again after the reciprocal, and that copy is not extended to 32 bits.
extern "C" __global__ void k(const float *in, const int *mask, float *out, int *masked,
                             short *narrow) {
  short s;
  asm("cvt.rmi.s16.f32 %0, %1;" : "=h"(s) : "f"(in[0]));
  unsigned t = threadIdx.x;
  if (mask[t] == mask[t + 1]) {
    out[0] = __frcp_rd(in[1]);
    *masked = s & mask[2];
  } else {
    out[1] = __frcp_rn(in[2]);
  }
  *narrow = s;
}
