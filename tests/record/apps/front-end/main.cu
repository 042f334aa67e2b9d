#include <cstdio>
void go(unsigned *, int *);
__global__ void twice(int *o) { o[threadIdx.x] ^= 0; }
int main() {
  unsigned *x;
  int *o, h[32], bad = 0;
  cudaMalloc(&x, 128);
  cudaMalloc(&o, 128);
  go(x, o);
  twice<<<1, 32>>>(o);
  cudaMemcpy(h, o, 128, cudaMemcpyDefault);
  for (int v : h)
    bad += v < 1;
  printf("bad %d\n", bad);
  return bad != 0;
}
