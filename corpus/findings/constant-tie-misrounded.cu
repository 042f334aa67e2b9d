// The difference of two constants lies halfway between two floats, and is not rounded to the even
// one.
extern "C" __global__ void k(float *out) { *out = __fsub_rn(71833992.0f, 12.0f); }
