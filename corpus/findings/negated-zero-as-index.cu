// 0 minus a value that is known to be 0 gets an upper word of -1 when it is scaled and added.
extern "C" __global__ void k(const unsigned long long *in, unsigned long long *out) {
  asm("{ .reg .b64 zero, index, offset;"
      "  and.b64 zero, %1, 0;"
      "  sub.u64 index, 0, zero;"
      "  shl.b64 offset, index, 2;"
      "  add.s64 %0, %2, offset; }"
      : "=l"(*out)
      : "l"(in[0]), "l"(in[1]));
}
