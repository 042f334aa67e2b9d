#include <k.h>
__global__ void seed(unsigned *x) { x[threadIdx.x] = 0xee30dfad + threadIdx.x * 77777; }
__global__ void energy(const unsigned *in, int *out) {
  int v = in[threadIdx.x];
  out[threadIdx.x] = max(__mul24(v, v), FLOOR);
}
void go(unsigned *x, int *o) {
  seed<<<1, 32>>>(x);
  energy<<<1, 32>>>(x, o);
}
