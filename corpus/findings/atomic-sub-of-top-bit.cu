// atomicSub negates its operand as a signed int, so one that is 0 or the top bit is taken to be 0.
extern "C" __global__ void k(const unsigned *in0, unsigned *out0) {
  atomicSub(out0, in0[threadIdx.x] << 31);
}
