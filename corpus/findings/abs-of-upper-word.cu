// The sign of a 64-bit absolute value is taken from the absolute value of the upper word alone.
extern "C" __global__ void k(const unsigned long long *in, long long *out) {
  unsigned long long sign = (long long)*in >> 63;
  long long size = (*in ^ sign) - sign;
  *out = size < 0 ? 1 : size;
}
