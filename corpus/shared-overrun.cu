// Adds each value to its right neighbour. The last thread has none.
extern "C" __global__ void k(const int *in, int *out) {
  __shared__ int tile[128];
  unsigned t = threadIdx.x;
  tile[t] = in[t];
  __syncthreads();
  out[t] = tile[t] + tile[t + 1];
}
