// The load is moved above the barrier, into the threads that do not store.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  __shared__ unsigned cell;
  if (threadIdx.x == 32)
    cell = *in;
  __syncthreads();
  out[threadIdx.x] = cell;
}
