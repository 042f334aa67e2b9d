// The two fields share one integer of 96 bits, and clang crashes when that is passed by value.
struct S {
  unsigned long long a : 64, b : 32;
};

__device__ __attribute__((noinline)) unsigned second(S s) { return s.b; }

extern "C" __global__ void k(const unsigned *in, unsigned *out) { *out = second({in[0], in[1]}); }
