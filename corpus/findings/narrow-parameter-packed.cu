// The upper half of the packed operand is read from the parameter after n1, and should be 0.
extern "C" __global__ void k(unsigned *out0, short n0, unsigned short n1, unsigned short n2) {
  unsigned t = threadIdx.x;
  int v0 = (int)n0;
  out0[t] = __vmins2((unsigned)n1, (unsigned)v0);
}
