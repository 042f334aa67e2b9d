// clang's header passes the mask of a warp reduction as its value, and the value as its mask.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  out[0] = __reduce_add_sync(1, in[0]);
}
