// The absolute value of two halves is dropped if their bits come from a float that cannot be
// negative.
static __device__ inline unsigned f16x2_abs(unsigned a) {
  unsigned r;
  asm("abs.f16x2 %0, %1;" : "=r"(r) : "r"(a));
  return r;
}

extern "C" __global__ void k(const float *in0, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = f16x2_abs(__float_as_uint(__saturatef(in0[t])));
}
