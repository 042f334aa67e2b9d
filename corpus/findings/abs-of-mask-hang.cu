// ptxas never finishes this. warpdiff check waits two minutes for it.
extern "C" __global__ void k(const int *in, int *out) {
  int mask;
  asm("set.ge.s32.s32 %0, %1, %2;" : "=r"(mask) : "r"(in[0]), "r"(in[1]));
  *out = mask & abs(mask);
}
