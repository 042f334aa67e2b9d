// Both sides of a branch multiply, with another layout of A in each. The optimiser crashes.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void k(const float *in, const int *transposed, float *out, int stride) {
  fragment<matrix_b, 16, 16, 8, precision::tf32, col_major> b;
  fragment<accumulator, 16, 16, 8, float> sum;
  load_matrix_sync(b, in, stride);
  fill_fragment(sum, 0.0f);
  fragment<matrix_a, 16, 16, 8, precision::tf32, col_major> by_columns;
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> by_rows;
  load_matrix_sync(by_columns, in, stride);
  load_matrix_sync(by_rows, in, stride);
  if (transposed[threadIdx.x / 32])
    mma_sync(sum, by_columns, b, sum);
  else
    mma_sync(sum, by_rows, b, sum);
  store_matrix_sync(out, sum, 16, mem_row_major);
}
