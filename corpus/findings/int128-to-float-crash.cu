// clang wants a library function for this conversion, and the GPU has none.
extern "C" __global__ void k(const long long *in, float *out) {
  *out = (float)((__int128)in[0] * in[1]);
}
