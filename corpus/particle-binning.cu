// Two spellings of one loop put particles in the cells of a periodic grid, and look up each cell's
// weight. fmodf keeps the sign of a negative position, so the second spelling leaves the grid.
constexpr int cells = 10;

__device__ __noinline__ float weight_of(const float *weights, int cell) {
  if (cell < 0 || cell >= cells)
    __trap();
  return weights[cell];
}

extern "C" __global__ void by_floor(const float *x, const float *weights, float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = weight_of(weights, min(int((x[i] - floorf(x[i])) * cells), cells - 1));
}

extern "C" __global__ void by_remainder(const float *x, const float *weights, float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = weight_of(weights, min(int(floorf(fmodf(x[i], 1.0f) * cells)), cells - 1));
}
