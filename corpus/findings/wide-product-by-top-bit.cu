// The product becomes mul.wide.s32, in which the constant 2^31 is negative.
extern "C" __global__ void k(long long *out, int a, int b) {
  *out = (long long)(a ^ b) * 0x80000000ll;
}
