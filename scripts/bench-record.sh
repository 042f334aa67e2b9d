#!/usr/bin/env bash
# What `warpdiff record` costs a program that launches 50 kernels 200 times each. It needs a GPU.
# docs/performance.md has the method.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
warpdiff=${WARPDIFF:-$root/build/warpdiff}
PATH=$PATH:/usr/local/cuda/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >bench.cu <<'END'
template <int N> __global__ void step(const unsigned *in, unsigned *out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * (2 * N + 1) + i;
}
template <int N> void steps(unsigned *a, unsigned *b) {
  step<N><<<64, 256>>>(a, b);
  if constexpr (N > 1)
    steps<N - 1>(b, a);
}
int main() {
  unsigned *a, *b;
  cudaMalloc(&a, 64 << 10);
  cudaMalloc(&b, 64 << 10);
  cudaMemset(a, 1, 64 << 10);
  for (int i = 0; i < 200; i++)
    steps<50>(a, b);
  return cudaDeviceSynchronize();
}
END
nvcc -std=c++17 -arch=native -lineinfo bench.cu -o bench

# The median of five runs, in seconds.
median() {
  local start
  for _ in 1 2 3 4 5; do
    rm -rf recording
    start=$EPOCHREALTIME
    "$@" 2>said || { cat said >&2 && exit 125; }
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
  done | sort -g | sed -n 3p
}

plain=$(median ./bench)
recorded=$(median "$warpdiff" record -o recording -- ./bench)
head -1 said
awk -v a="$plain" -v b="$recorded" 'BEGIN { printf "Plain: %.2f s. Recorded: %.2f s. Ratio: %.2f.\n", a, b, b / a }'
