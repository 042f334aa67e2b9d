// The upper half of the packed operand is read from the bytes after n0, and should be 0.
extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2, unsigned *out0, unsigned short n0, signed char n1, signed char n2) {
  unsigned t = threadIdx.x;
  if (in0[t] != (unsigned)n1) {
    out0[t] = __viaddmin_s16x2((unsigned)n0, in1[t], in2[t]);
  }
}
