// Only the lower lane of the minimum is used, and it is worked out again after the loops, with 0
// in the place of `x`.
extern "C" __global__ void k(const unsigned *first, const unsigned *masks, const int *second,
                             const unsigned *from, const unsigned *to, const unsigned *step,
                             const unsigned *new_x, const unsigned *from2, const unsigned *to2,
                             const unsigned *step2, const int *new_y, unsigned *out_mask,
                             unsigned *out, int *out_y, unsigned *out_x, unsigned a, unsigned b) {
  unsigned t = threadIdx.x;
  unsigned x = first[t], mask = masks[t];
  bool upper, lower;
  unsigned least = __vibmin_s16x2(a ^ b, x, &upper, &lower);
  unsigned low = (signed char)(least ^ (upper ? 0 : mask & 0xffff0000) ^ (lower ? 0 : mask & 0xffff));
  int y = second[t];
  for (unsigned i = from[t]; i < to[t]; i += step[t])
    x = new_x[t];
  for (unsigned i = from2[t]; i < to2[t]; i += step2[t])
    y = new_y[t];
  out_mask[t] = mask;
  out[t] = low;
  out_y[t] = y;
  out_x[t] = x;
}
