// The launch is refused, since 1024 threads cannot each have this many registers. Nothing checks,
// so the output just keeps its fill value.
#include <cstdio>

constexpr int threads = 1024, kept = 96;

__global__ void mix(const unsigned *in, unsigned *out, int rounds) {
  unsigned v[kept];
#pragma unroll
  for (int i = 0; i < kept; i++)
    v[i] = in[i] + threadIdx.x;
  for (int round = 0; round < rounds; round++)
#pragma unroll
    for (int i = 0; i < kept; i++)
      v[i] = v[i] * v[(i + 1) % kept] + v[(i + 37) % kept];
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < kept; i++)
    sum ^= v[i];
  out[threadIdx.x] = sum;
}

int main() {
  unsigned *in, *out, first = 0;
  cudaMalloc(&in, kept * sizeof *in);
  cudaMalloc(&out, threads * sizeof *out);
  cudaMemset(in, 1, kept * sizeof *in);
  cudaMemset(out, 0xff, threads * sizeof *out);
  mix<<<1, threads>>>(in, out, 3);
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  printf("out[0] = %08x\n", first);
}
