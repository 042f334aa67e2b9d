// The whole fragment is in one register, which also takes the first element of the result. ptxas
// splits the product in two, and the second half reads that register after the first has set it.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void k(const half *in, float *out, float start, int wanted) {
  fragment<accumulator, 16, 16, 16, float> sum;
  sum.x[0] = sum.x[1] = sum.x[2] = sum.x[3] = start;
  sum.x[4] = sum.x[5] = sum.x[6] = sum.x[7] = start;
  if (wanted) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    load_matrix_sync(a, in, 16);
    load_matrix_sync(b, in, 16);
    mma_sync(sum, a, b, sum);
  }
  store_matrix_sync(out, sum, 16, mem_row_major);
}
