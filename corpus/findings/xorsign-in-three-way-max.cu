// The two maxima become one instruction of three operands, which has neither .xorsign nor .abs.
extern "C" __global__ void k(const unsigned *in, const unsigned short *other, unsigned short *out) {
  unsigned pair;
  asm("max.xorsign.abs.f16x2 %0, %1, %2;" : "=r"(pair) : "r"(in[0]), "r"(in[1]));
  asm("max.f16 %0, %1, %2;" : "=h"(*out) : "h"((unsigned short)pair), "h"(*other));
}
