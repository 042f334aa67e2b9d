// The all-ones result of set is 2^32 - 1 as a float, but both conversions are dropped as if it were
// -1.
extern "C" __global__ void k(const float *in, int *out) {
  unsigned mask;
  asm("set.lt.u32.f32 %0, %1, %2;" : "=r"(mask) : "f"(in[0]), "f"(in[1]));
  *out = __float2int_rz((float)mask);
}
