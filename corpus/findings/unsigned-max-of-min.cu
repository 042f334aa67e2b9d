// The minimum is at most 0 as an int, and is taken to be so as an unsigned number too.
extern "C" __global__ void k(const int *in, unsigned *out) {
  asm("max.u32 %0, %1, 0;" : "=r"(*out) : "r"(min(*in, 0)));
}
