// A sum that wraps in unsigned arithmetic is done on the widened operand, where it does not. It
// takes the many other buffers to bring that about.
extern "C" __global__ void k(const unsigned *in, const unsigned *a, const unsigned *b,
                             const unsigned *c, const int *d, const long long *e,
                             const long long *f, const int *g, const unsigned *h, const short *i,
                             const int *j, unsigned *bins, int *out_d, long long *out_e,
                             long long *out_f, int *out_g, unsigned *out_h, long long *out_wide,
                             long long *out_sum, short *out_i, int *out_j) {
  unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned small = (in[t] & 3) + 2;
  long long wide = (short)small;
  long long sum = (int)(small + 0x7ffffffdu);
  if (a[t] != b[t])
    atomicSub(&bins[threadIdx.x], c[t]);
  out_d[t] = d[t];
  out_e[t] = e[t];
  out_f[t] = f[t];
  out_g[t] = g[t];
  out_h[t] = h[t];
  out_wide[t] = wide;
  out_sum[t] = sum;
  out_i[t] = i[t];
  out_j[t] = j[t];
}
