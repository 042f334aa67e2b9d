// Where only the low word of a maximum of doubles is used, one operand is compared with 0 instead
// of with the other.
extern "C" __global__ void k(const double *in, double *out, int low) {
  unsigned t = threadIdx.x;
  double a = in[t];
  out[t] = low ? (unsigned)__double_as_longlong(fmax(in[t + 2], a)) : fmax(in[t + 4], a);
}
