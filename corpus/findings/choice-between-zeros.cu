// The choice becomes max.f32, which prefers 0 to -0. The comparison holds them equal, and keeps -0.
extern "C" __global__ void k(const float *in, unsigned *out) {
  float a = *in;
  *out = __float_as_uint(-0.0f < a ? a : -0.0f);
}
