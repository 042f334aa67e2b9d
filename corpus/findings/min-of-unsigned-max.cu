// The unsigned maximum is taken to be positive as an int too, so the mask is dropped.
extern "C" __global__ void k(const unsigned *in0, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = (unsigned)min(2, (int)max(in0[t], 5u)) & 7u;
}
