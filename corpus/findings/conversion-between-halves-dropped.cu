// The conversion to bf16 is dropped, so the bits of the f16 are read as a bf16.
extern "C" __global__ void k(const unsigned short *in, int *out) {
  unsigned short converted;
  asm("cvt.rn.bf16.f16 %0, %1;" : "=h"(converted) : "h"(*in));
  asm("cvt.rzi.s32.bf16 %0, %1;" : "=r"(*out) : "h"(converted));
}
