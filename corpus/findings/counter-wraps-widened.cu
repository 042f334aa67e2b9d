// A counter that wraps around in unsigned arithmetic is widened to 64 bits, where it does not.
extern "C" __global__ void k(const long long *in0, long long *out0) {
  unsigned t = threadIdx.x;
  int v0 = 0x7ffffffd;
  #pragma unroll 1
  do {
    v0 = (int)((unsigned)v0 + 1u);
    out0[t] = (long long)((long long)v0 < in0[t]);
  } while (v0 != (-2147483647 - 1));
}
