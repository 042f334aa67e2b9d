// Four bytes are loaded as one word. The top byte is loaded apart too, but only after the store.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  const unsigned char *b = (const unsigned char *)__builtin_assume_aligned(out, 4);
  __shared__ unsigned table[2];
  table[0] = 0;
  table[1] = in[1];
  unsigned word = b[0] | b[1] << 8 | b[2] << 16 | (unsigned)b[3] << 24;
  out[in[0]] = in[1];
  out[1] = word;
  out[2] = table[word >> 24];
}
