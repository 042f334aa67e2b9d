// Where the thread's index is known to be 0, its complement is taken to be 0 too.
extern "C" __global__ void k(const unsigned *in0, unsigned *out0, unsigned n0) {
  unsigned t = threadIdx.x;
  unsigned v0 = 0xffu - (threadIdx.x & 0xffu);
  if (threadIdx.x == 0u) {
    out0[t] = v0 < in0[t] ? v0 : n0;
  }
}
