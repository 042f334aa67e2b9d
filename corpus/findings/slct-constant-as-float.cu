// The integer that chooses is read as a float, and these bits are a NaN's.
extern "C" __global__ void k(const int *in, int *out) {
  asm("slct.s32.s32 %0, %1, %2, 0x7fffffff;" : "=r"(*out) : "r"(in[0]), "r"(in[1]));
}
