// A signed byte is made unsigned and then a double, but the byte itself is converted, with its
// sign.
__device__ __attribute__((noinline)) double widen(int a) {
  return (double)(unsigned)(signed char)a;
}

extern "C" __global__ void k(const int *in, double *out) { *out = widen(*in); }
