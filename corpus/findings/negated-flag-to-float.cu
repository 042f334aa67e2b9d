// The conversion becomes one of a signed bit, which the back end takes for unsigned.
extern "C" __global__ void k(const int *in, double *out) {
  *out = (float)-((in[0] < 1) & (in[1] > -1));
}
