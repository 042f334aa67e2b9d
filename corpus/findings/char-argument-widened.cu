// A signed char argument is widened with zeros.
__device__ __attribute__((noinline)) unsigned f0(signed char v0) {
  return (unsigned)((unsigned long long)v0 < 0xfffffffffffffff8ull);
}
extern "C" __global__ void k(const signed char *in0, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = f0(in0[t]);
}
