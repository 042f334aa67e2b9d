// clang crashes on a struct of bit-fields that is passed by value.
struct alignas(16) r0 { int v1 : 23; unsigned v2 : 18; int v0 : 7; };
__device__ __attribute__((noinline)) int f0(r0 r) {
  int v1 = r.v1;
  unsigned v2 = r.v2;
  int v0 = r.v0;
  return v0;
}
extern "C" __global__ void k(const int *in0, const unsigned *in1, const int *in2, int *out0) {
  unsigned t = threadIdx.x;
  out0[t] = f0({in0[t], in1[t], in2[t]});
}
