// A loop's counter is stored in a signed field of two bits, and is read back without its sign.
struct S {
  unsigned short other;
  int field : 2;
};

extern "C" __global__ void k(const unsigned *in, int *out) {
  unsigned t = threadIdx.x;
  for (unsigned i = 0; i < (in[t] & 3); i++) {
    unsigned last = i & 3;
    for (unsigned j = in [t + 1]; j < last; j++) {
      S s = {0, (int)last};
      out[t] = s.field;
    }
  }
}
