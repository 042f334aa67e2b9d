// A copy whose input starts one element too far on. CUDA reports no error.
#include <cstdio>

__global__ void copy(int *to, const int *from, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    to[i] = from[i];
}

int main() {
  const int count = 1000;
  int *from, *to;
#ifdef FROM_POOL
  cudaMallocAsync(&from, count * sizeof(int), 0);
  cudaMallocAsync(&to, count * sizeof(int), 0);
#else
  cudaMalloc(&from, count * sizeof(int));
  cudaMalloc(&to, count * sizeof(int));
#endif
  cudaMemset(from, 0, count * sizeof(int));
  copy<<<4, 96>>>(to, from + 1, count);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
