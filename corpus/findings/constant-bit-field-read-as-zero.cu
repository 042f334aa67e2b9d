// The constant is stored to the local copy, but the load at a fixed index is folded to 0.
struct Item { unsigned field : 18; unsigned second; int third; };
struct Holder { Item items[2]; long long last; };
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  Holder h = {{{in[0], in[1], (int)in[2]}, {1, in[3], (int)in[4]}}, in[5]};
  out[0] = h.items[1].field;
  out[1] = h.items[in[6]].field;
}
