// The shift that moves two bytes into the upper half is dropped, yet the upper half is still the
// one used.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  *out = __dp2a_hi(in[0], in[1] << 16, in[2]);
}
