// An unsigned difference wraps to 2^32 - 1, but it is saturated as if it were -1.
extern "C" __global__ void k(const unsigned *in, short *out) {
  asm("{ .reg .u32 negated; sub.u32 negated, 0, %1; cvt.sat.s16.u32 %0, negated; }"
      : "=h"(*out)
      : "r"(*in));
}
