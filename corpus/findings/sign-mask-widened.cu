// The shift and the mask become one `bfe.u64` of 32 bits from bit 63, which fills with zeros where
// the sign should be.
extern "C" __global__ void k(const long long *in, unsigned long long *out) {
  *out = (unsigned)(*in >> 63);
}
