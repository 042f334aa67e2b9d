// The choice becomes min.f32, which prefers -0 to 0. The comparison holds them equal, and gives 0.
extern "C" __global__ void k(const float *in, unsigned *out) {
#ifdef __clang__
  float zero = 0.0f;
#else
  volatile float zero = 0.0f; // Hidden from NVVM, whose case is choice-between-zeros.
#endif
  *out = __float_as_uint(*in < zero ? *in : zero);
}
