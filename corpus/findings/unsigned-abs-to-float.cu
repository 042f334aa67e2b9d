// An unsigned conversion of a magnitude becomes a signed one, so 2^31 comes out negative. The
// negation is unsigned, so nothing overflows.
extern "C" __global__ void k(const unsigned *in, float *out) {
  unsigned a = *in;
  *out = (float)(a >> 31 ? 0u - a : a);
}
