// Only the upper lane of the sum is used. One operand is narrowed to that lane, but the other
// still gives its lower lane.
extern "C" __global__ void k(const unsigned *in, const unsigned char *b, short *out) {
  asm("shr.s16 %0, %1, %2;" : "=h"(*out) : "h"(*out), "r"(__vadd2(in[0], *b) >> 24));
}
