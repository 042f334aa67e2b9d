// The outer counter is kept in a register that the whole warp shares, though the inner loop leaves
// the threads apart. So each thread's turns count for the others too.
extern "C" __global__ void k(const int *in, unsigned *out, unsigned first, unsigned end) {
  unsigned t = threadIdx.x, turns = 0;
#pragma unroll 1
  for (unsigned i = first; i < end; i += 5) {
    turns += in[0];
    int j = in[1];
    if (t & 1)
      goto middle;
    while (j < in[2]) {
      out[t + 2] = j;
      j += in[3];
    middle:
      if (j >= in[2])
        break;
      out[t + 4] = j;
      j += in[3];
    }
  }
  out[t] = turns;
}
