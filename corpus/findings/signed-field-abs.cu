// A signed shift of a masked value becomes `bfe.u32`, so the field loses its sign.
extern "C" __global__ void k(const int *in, int *out) {
  int x = in[0], y = in[1];
  int upper = x < 0 ? y & 0xffff0000 : 0;
  out[0] = upper;
  out[1] = upper >> 16;
}
