// A sum with the loop's counter is taken to carry, so the loop ends at once.
extern "C" __global__ void k(const long long *in0, const long long *in1, unsigned long long *out0) {
  unsigned t = threadIdx.x;
  long long v0 = in0[t];
  for (long long v1 = 0ll; v1 < in1[t]; v1 += 1ll) {
    out0[t] = (unsigned long long)v1;
    if (1ll > ((unsigned long long)v0 + (unsigned long long)v1 < (unsigned long long)v0 ? -1ll : v0)) {
      break;
    }
  }
}
