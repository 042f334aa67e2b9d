// When the loop is unrolled, the difference of two widened values is taken in 32 bits, and wraps.
extern "C" __global__ void k(const int *in, long long *out) {
  long long v = *out;
  int a = in[0], b = in[1];
  for (int i = 0; i < 4; i++)
    v += (long long)a - (long long)b;
  *out = v;
}
