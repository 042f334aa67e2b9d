// A byte of the result is lost if it is set before a division, for which ptxas calls a routine.
struct Pair { unsigned char first, second; };

__device__ __attribute__((noinline)) Pair make(unsigned char a, unsigned char b) {
  return Pair{a, (unsigned char)(a / b)};
}

extern "C" __global__ void k(const unsigned char *in, unsigned *out) {
  Pair pair = make(in[0], in[1]);
  out[0] = pair.first;
  out[1] = pair.second;
}
