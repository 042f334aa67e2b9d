// The low bits of a float are taken for the half that it was converted from.
static __device__ inline int f16_to_i32(unsigned short a) {
  int r;
  asm("cvt.rzi.s32.f16 %0, %1;" : "=r"(r) : "h"(a));
  return r;
}
static __device__ inline float f16_to_f32(unsigned short a) {
  float r;
  asm("cvt.f32.f16 %0, %1;" : "=f"(r) : "h"(a));
  return r;
}

extern "C" __global__ void k(const unsigned short *in0, int *out0) {
  unsigned t = threadIdx.x;
  out0[t] = f16_to_i32((unsigned short)__float_as_uint(f16_to_f32(in0[t])));
}
