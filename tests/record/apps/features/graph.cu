// One kernel is miscompiled, in a captured graph that has variables and memory from a pool.
#include <cstdio>
__device__ int calls;
__constant__ int gain;
__global__ void fill(int *a, int *b) {
  int i = threadIdx.x;
  a[i] = (i * 37 % 201 - 60) * gain;
  b[i] = i * 91 % 173 - 50;
  if (!i)
    calls++;
}
__global__ void floor3(const int *a, const int *b, int *o, int d) {
  int i = threadIdx.x;
  o[i] = min(min(-d, a[i]), b[i]);
}
int main() {
  int *d, h[768], g = 2, n, bad = 0;
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaMallocAsync(&d, sizeof h, s);
  cudaMemcpyToSymbol(gain, &g, 4);
  cudaGraph_t gr;
  cudaGraphExec_t e;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(d, 0, sizeof h, s);
  fill<<<1, 256, 0, s>>>(d, d + 256);
  floor3<<<1, 256, 0, s>>>(d, d + 256, d + 512, 37);
  cudaStreamEndCapture(s, &gr);
  cudaGraphInstantiate(&e, gr);
  cudaGraphDestroy(gr);
  for (int i = 0; i < 3; i++)
    cudaGraphLaunch(e, s);
  cudaStreamSynchronize(s);
  cudaMemcpy(h, d, sizeof h, cudaMemcpyDefault);
  cudaMemcpyFromSymbol(&n, calls, 4);
  for (int i = 0; i < 256; i++)
    bad += h[512 + i] != min(min(-37, h[i]), h[256 + i]);
  printf("calls %d bad %d %s\n", n, bad, cudaGetErrorName(cudaGetLastError()));
  return bad || n != 3;
}
