// The subtraction becomes an addition of the negated absolute value, which does not carry when that
// is 0.
extern "C" __global__ void k(const long long *in, unsigned long long *out) {
  unsigned __int128 a = (unsigned __int128)in[0] << 64 | (unsigned long long)in[1];
  unsigned long long b = llabs(in[2]);
  *out = (a - b) >> 64;
}
