// For this virtual call, clang gives the argument another alignment than the call's prototype has.
struct Small {
  unsigned char value;
};
struct Base {
  __device__ virtual int get(Small small) { return small.value; }
};

__device__ __attribute__((noinline)) int call(Base &base, Small small) { return base.get(small); }

extern "C" __global__ void k(const unsigned char *in, int *out) {
  Base base;
  *out = call(base, Small{*in});
}
