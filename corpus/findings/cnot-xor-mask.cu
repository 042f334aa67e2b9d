// cnot becomes the negation of a mask, and the complement is then taken before that negation.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  unsigned flag;
  asm("cnot.b32 %0, %1;" : "=r"(flag) : "r"(in[0]));
  *out = flag ^ -(unsigned)(in[1] != in[2]);
}
