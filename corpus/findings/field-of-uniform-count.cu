// The word and the length of the field are the same in all threads, but its position is not. The
// shifted word still passes through a register that the whole warp shares. The rest of the kernel
// is needed for that choice of registers.
static __device__ inline unsigned ptx_bfe(unsigned a, unsigned b, unsigned c) {
  unsigned r;
  asm("bfe.u32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
}
static __device__ inline unsigned long long ptx_join(unsigned a, unsigned b) {
  unsigned long long r;
  asm("mov.b64 %0, {%1, %2};" : "=l"(r) : "r"(a), "r"(b));
  return r;
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2,
                             const unsigned *in3, const unsigned *in4, const unsigned *in5,
                             const unsigned *in6, const unsigned *in7,
                             const unsigned long long *in8, unsigned long long *out0,
                             unsigned *out1, unsigned *out2, unsigned *out3, unsigned *out4,
                             unsigned *out5, unsigned *out6, unsigned n0, unsigned n1, unsigned n2,
                             unsigned n3) {
  unsigned t = threadIdx.x;
  unsigned v0 = n0;
  unsigned v1 = v0;
  unsigned v2 = n1;
  unsigned v3 = n2;
  int v4 = 2;
#pragma unroll 1
  while (v4 > 0) {
    v4 = -1;
    v3 = v3 + 1u;
  }
  unsigned v5 = v3;
  unsigned v6 = ptx_bfe(v2, in0[t], v5);
  unsigned v7 = __byte_perm(in1[t], (unsigned)v4, in2[t]);
  for (unsigned v8 = 0u; v8 < 25u; v8 += 5u) {
    v0 = min(v0, __funnelshift_lc(in3[t], in4[t], in5[t]));
    out0[t] = v6 >= in6[t] ? ptx_join(v5, in7[t]) : in8[t];
  }
  out1[t] = v6;
  out2[t] = v0;
  out3[t] = v1;
  out4[t] = v5;
  out5[t] = v2;
  out6[t] = v7;
}
