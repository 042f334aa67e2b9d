// Where only the low word of a maximum of doubles is used, the comparison becomes a test for NaN.
extern "C" __global__ void k(const double *in, double *out, int low) {
  double a = in[0];
  *out = low ? (unsigned)__double_as_longlong(fmax(in[1], a)) : fmax(in[2], a);
}
