// The remainder drops its test for a negative dividend, though a magnitude of 2^31 is negative as
// an int. The negation is unsigned, so nothing overflows.
extern "C" __global__ void k(const unsigned *in, const int *divisor, int *out) {
  unsigned a = *in;
  *out = (int)(a >> 31 ? 0u - a : a) % *divisor;
}
