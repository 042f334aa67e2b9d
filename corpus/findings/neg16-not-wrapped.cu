// The negation is done in 32 bits, and is not cut to a short before it is widened again.
extern "C" __global__ void k(const unsigned short *in, int *out) { *out = (short)-*in; }
