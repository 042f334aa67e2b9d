// The subtraction becomes an addition of the negated value, which does not carry when its low word
// is 0.
extern "C" __global__ void k(const unsigned *in, const unsigned long long *c,
                             unsigned long long *out) {
  *out = __umulhi(in[0], in[1]) - *c;
}
