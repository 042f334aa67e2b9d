// The upper half is extracted as an unsigned field, so its absolute value is itself.
extern "C" __global__ void k(const unsigned *in0, unsigned *out0) {
  unsigned t = threadIdx.x, x = in0[t], r = 0;
  for (int i = 0; i < 32; i += 16) {
    int a = (short)(x >> i);
    r |= (unsigned)(unsigned short)(a == -32768 ? 32767 : a < 0 ? -a : a) << i;
  }
  out0[t] = r;
}
