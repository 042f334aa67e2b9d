// x
static __device__ inline unsigned ptx_cnot(unsigned a) {
  unsigned r;
  asm("cnot.b32 %0, %1;" : "=r"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = min(min(in0[t], ptx_cnot(in1[t])), in2[t]);
}
