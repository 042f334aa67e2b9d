// The operand that both have is cancelled, although the inner sum may wrap and the outer saturate.
extern "C" __global__ void k(const unsigned *in, int *out) {
  unsigned a = in[0], sum = a + in[1];
  asm("sub.sat.s32 %0, %1, %2;" : "=r"(*out) : "r"(sum), "r"(a));
}
