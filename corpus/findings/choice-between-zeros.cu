// The choice becomes max.f32, which prefers 0 to -0. The comparison holds them equal, and gives -0.
extern "C" __global__ void k(const float *in, unsigned *out) {
#ifdef __clang__
  volatile float a = *in; // Hidden from clang, whose case is choice-becomes-minimum.
#else
  float a = *in;
#endif
  *out = __float_as_uint(-0.0f < a ? a : -0.0f);
}
