// A float literal of 2^63 or more becomes the integer that its digits spell, and not the one that
// the float holds. This one holds 2^63.
extern "C" __global__ void k(unsigned long long *out) {
  *out = (unsigned long long)(__int128)9.223372e18f;
}
