// For compute_100 the choice is made between the addresses of two parameters. The load through it
// is then taken for one from the kernel's array array.
__device__ __attribute__((noinline)) unsigned choose(unsigned key, unsigned a, unsigned b) {
  return key > 0xfffffffbu ? b : a;
}

extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  unsigned array[8];
  array[in[0]] = in[1];
  out[0] = choose(in[2], in[3], in[4]);
  out[1] = array[3];
}
