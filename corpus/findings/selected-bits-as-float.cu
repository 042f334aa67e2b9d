// With a call to a helper in the kernel, a float made from the bits of 0 or 1 converts to that
// integer.
static __device__ inline short ptx_rmi_s16(float a) {
  short r;
  asm("cvt.rmi.s16.f32 %0, %1;" : "=h"(r) : "f"(a));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const float *in2, const float *in3, unsigned short *out0, float *out1) {
  unsigned t = threadIdx.x;
  float v0 = in2[t], v1 = in3[t];
  out0[t] = (unsigned short)ptx_rmi_s16(__uint_as_float((unsigned)(in0[t] != in1[t])));
  out1[t] = __fdiv_rd(v0, v1);
}
