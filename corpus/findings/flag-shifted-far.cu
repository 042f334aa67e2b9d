// shl gives 0 for a count past the width, but for a 0 or a 1 the count is taken modulo 64.
static __device__ inline unsigned long long ptx_shl(unsigned long long a, unsigned b) {
  unsigned long long r;
  asm("shl.b64 %0, %1, %2;" : "=l"(r) : "l"(a), "r"(b));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  out0[t] = ptx_shl((unsigned long long)(int)(unsigned)(in0[t] != in1[t]), 0xfffffffdu);
}
