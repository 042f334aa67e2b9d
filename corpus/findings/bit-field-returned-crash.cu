// clang crashes on a function that returns a bit-field of three bytes.
struct S {
  int field : 21;
};

__device__ __attribute__((noinline)) S copy(const S &s) { return s; }

extern "C" __global__ void k(const int *in, int *out) { *out = copy(S{*in}).field; }
