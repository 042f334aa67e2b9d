// The set and the test of its result become one comparison, which does not flush.
extern "C" __global__ void k(const float *in, unsigned *out) {
  unsigned mask;
  asm("set.lt.ftz.u32.f32 %0, %1, %2;" : "=r"(mask) : "f"(in[0]), "f"(in[1]));
  *out = mask != 0;
}
