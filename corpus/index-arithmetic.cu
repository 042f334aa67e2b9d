// Finds the eight cells around each point of a 3-D grid, with selects written as arithmetic. A cell
// outside the grid becomes n. The second kernel does unrelated work besides, and must agree.
__device__ inline unsigned cell(int x, int y, int z, int side) {
  int inside = x >= 0 && y >= 0 && z >= 0 && x < side && y < side && z < side;
  unsigned id = (z * side + y) * side + x, n = side * side * side;
  return id * inside + n * (1 - inside);
}

template <bool weigh>
__device__ void scatter(const float4 *points, uint4 *cells, float4 *weights, int side) {
  unsigned i = (blockIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  float4 p = points[i];
  int x = (int)floorf(p.x), y = (int)floorf(p.y), z = (int)floorf(p.z);
  for (int up = 0; up < 2; up++)
    cells[2 * i + up] = make_uint4(cell(x, y, z + up, side), cell(x + 1, y, z + up, side),
                                   cell(x, y + 1, z + up, side), cell(x + 1, y + 1, z + up, side));
  if (weigh)
    weights[i] = make_float4(p.x - x, p.y - y, p.z - z, p.w);
}

extern "C" __global__ void plain(const float4 *points, uint4 *cells, float4 *weights, int side) {
  scatter<false>(points, cells, weights, side);
}

extern "C" __global__ void weighed(const float4 *points, uint4 *cells, float4 *weights, int side) {
  scatter<true>(points, cells, weights, side);
}
