// CUDA's device_atomic_functions.hpp negates the unsigned operand as an int, which overflows for
// 2^31. So the compiler may take one that is 0 or 2^31 to be 0.
extern "C" __global__ void k(const unsigned *in0, unsigned *out0) {
  atomicSub(out0, in0[threadIdx.x] << 31);
}
