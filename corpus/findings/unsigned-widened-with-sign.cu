// cvt.s64.u32 extends with zeros, since its source is unsigned. Under a shift it extends the sign.
extern "C" __global__ void k(const unsigned *in, unsigned long long *out) {
  unsigned long long wide;
  asm("cvt.s64.u32 %0, %1;" : "=l"(wide) : "r"(*in));
  *out = wide << 1;
}
