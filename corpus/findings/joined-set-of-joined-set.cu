// Both comparisons are joined by `or` with a predicate that is true, yet the result is folded to
// false.
extern "C" __global__ void k(const int *in, unsigned *out) {
  asm("{ .reg .pred p; .reg .s32 first;"
      "  setp.ne.u32 p, 0, 0;"
      "  set.ge.or.s32.s32 first, %1, %2, !p;"
      "  set.ge.or.u32.s32 %0, first, 0, !p; }"
      : "=r"(*out)
      : "r"(in[0]), "r"(in[1]));
}
