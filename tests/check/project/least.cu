// Sums the smallest of -n, a and b with CUB, and fails if the sum is wrong.
#include <cstdio>
#include <cub/warp/warp_reduce.cuh>

__device__ inline int smaller(int x, int y) { return x < y ? x : y; }

__global__ void least(const int *a, const int *b, int *out, int n) {
  using Sum = cub::WarpReduce<int>;
  __shared__ Sum::TempStorage storage;
  unsigned t = threadIdx.x;
  int sum = Sum(storage).Sum(smaller(smaller(-n, a[t]), b[t]));
  if (t == 0)
    *out = sum;
}

int main() {
  int values[65], *device, sum = 0;
  for (int i = 0; i < 65; i++)
    values[i] = i;
  cudaMalloc(&device, sizeof values);
  cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice);
  least<<<1, 32>>>(device, device + 32, device + 64, 37);
  cudaMemcpy(&sum, device + 64, sizeof sum, cudaMemcpyDeviceToHost);
  printf("sum %d\n", sum);
  return sum != -37 * 32;
}
