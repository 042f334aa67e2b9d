// The first negation is dropped, as if only the magnitude of its result were used.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  unsigned a, b;
  asm("neg.f16x2 %0, %1;" : "=r"(a) : "r"(in[0]));
  asm("neg.f16x2 %0, %1;" : "=r"(b) : "r"(in[1]));
  asm("max.xorsign.abs.f16x2 %0, %1, %2;" : "=r"(*out) : "r"(a), "r"(b));
}
