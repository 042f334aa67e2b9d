// The negation joins the conversion, which then rounds to the nearest.
extern "C" __global__ void k(const unsigned short *in, int *out) {
  unsigned short negated;
  asm("neg.ftz.f16 %0, %1;" : "=h"(negated) : "h"(*in));
  asm("cvt.rzi.s32.f16 %0, %1;" : "=r"(*out) : "h"(negated));
}
