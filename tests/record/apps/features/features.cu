// A kernel for each thing that a replay must get right. Only the last is miscompiled.
#include <cooperative_groups.h>
#include <cstdio>
namespace cg = cooperative_groups;
__device__ int *where;
__device__ float total;
struct V {
  char c;
  int *p;
  int n;
};
__global__ void clustered(int *o) {
  extern __shared__ int s[];
  auto c = cg::this_cluster();
  s[threadIdx.x] = blockIdx.x * 100 + threadIdx.x;
  c.sync();
  o[blockIdx.x * 32 + threadIdx.x] = c.map_shared_rank(s, c.block_rank() ^ 1)[threadIdx.x];
  c.sync();
}
__global__ void coop(int *o) {
  o[blockIdx.x] = blockIdx.x;
  cg::this_grid().sync();
  o[8 + blockIdx.x] = o[3 - blockIdx.x];
}
__global__ void indirect(int **t, V v) { t[0][threadIdx.x] = where[threadIdx.x] + v.p[v.n] + 5; }
__global__ void fatomic(const int *o) {
  atomicAdd(&total, 1.f / (1 + blockIdx.x * 256 + threadIdx.x));
}
__global__ void fused(float *o, float a) {
  o[threadIdx.x] = expf(a * threadIdx.x) * a + threadIdx.x / a;
}
__global__ void prints(int n) { printf("t %d\n", threadIdx.x + n); }
__global__ void shmin(const int *a, int *o, int d) {
  __shared__ int s[64];
  s[threadIdx.x] = a[threadIdx.x];
  __syncthreads();
  o[threadIdx.x] = min(min(-d, s[63 - threadIdx.x]), a[threadIdx.x]);
}
int main() {
  int *a, *b, *c, **t;
  cudaMalloc(&a, 4096);
  cudaMalloc(&b, 4 << 20);
  cudaMalloc(&c, 4 << 20);
  cudaMalloc(&t, 8);
  cudaMemcpy(t, &b, 8, cudaMemcpyDefault);
  cudaMemcpyToSymbol(where, &c, 8);
  cudaFuncSetAttribute(clustered, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);
  cudaLaunchAttribute at;
  at.id = cudaLaunchAttributeClusterDimension;
  at.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t cf = {4, 32, 100000, 0, &at, 1};
  cudaLaunchKernelEx(&cf, clustered, a);
  void *args[] = {&a};
  cudaLaunchCooperativeKernel((void *)coop, 4, 1, args);
  indirect<<<1, 32>>>(t, V{1, a, 3});
  fatomic<<<200, 256>>>(a);
  fused<<<1, 64>>>((float *)c, .3f);
  prints<<<1, 2>>>(4);
  shmin<<<1, 64>>>(a, b, 37);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
