// A narrow argument of a function that is not inlined is sign-extended past the 16-bit value made
// from it.
__device__ __attribute__((noinline)) unsigned f0(unsigned v0) {
  return (unsigned)(unsigned short)(signed char)v0;
}
extern "C" __global__ void k(const unsigned *in0, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = f0(in0[t]);
}
