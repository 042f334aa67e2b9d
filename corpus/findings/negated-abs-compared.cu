// The negation of an absolute value is taken to be at most any negative number, so the store is
// dropped.
extern "C" __global__ void k(const int *in, unsigned *out) {
  unsigned size = abs(*in);
  if ((int)-size > -3)
    *out = size;
}
