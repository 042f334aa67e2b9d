// Reverses a block's values through shared memory, with no barrier between writing and reading.
extern "C" __global__ void k(const int *in, int *out) {
  __shared__ int tile[128];
  unsigned t = threadIdx.x;
  tile[t] = in[t] + 1;
  out[t] = tile[127 - t];
}
