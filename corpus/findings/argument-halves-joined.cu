// The second member is never loaded, and the first is taken for both halves.
struct Pair { unsigned short low; unsigned high; };
__device__ __attribute__((noinline)) unsigned join(Pair p) { return p.low | p.high << 16; }
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  *out = join({(unsigned short)in[0], in[1]});
}
