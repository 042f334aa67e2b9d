// A sum that wraps in unsigned arithmetic is done on the widened operand, where it does not. It
// takes the other arrays and buffers to bring that about.
extern "C" __global__ void k(const int *in, const unsigned *index, const unsigned long long *wide,
                             const int *limit, const unsigned *a, const unsigned *b,
                             const long long *c, const unsigned *d, const unsigned *e,
                             const unsigned long long *other, const long long *mask,
                             unsigned *out_a, unsigned long long *out_sum, unsigned *out_b,
                             long long *out_c, unsigned *out_d, unsigned *out_e,
                             unsigned long long *out_long, int *out_word) {
  unsigned t = threadIdx.x;
  a = (unsigned *)__builtin_assume_aligned(a, 16);
  out_a = (unsigned *)__builtin_assume_aligned(out_a, 16);
  int words[8] = {};
  unsigned long long longs[8];
  int value = in[t];
  longs[index[t]] = wide[t];
  longs[3] = value;
  unsigned long long sum = (int)((unsigned)value - 0x40000000u);
  if (value > limit[t])
    out_a[t] = a[t];
  out_sum[t] = sum;
  out_b[t] = b[t];
  out_c[t] = c[t];
  out_d[t] = d[t];
  out_e[t] = e[t];
  out_long[t] = longs[other[t]];
  out_word[t] = words[(unsigned)longs[3] & mask[t]];
}
