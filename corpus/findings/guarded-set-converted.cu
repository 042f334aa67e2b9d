// set.f32 becomes a mask and its conversion to a float, and only the mask keeps the guard.
extern "C" __global__ void k(const float *in, const unsigned *wanted, float *out) {
  float r = in[0];
  asm("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p set.lt.f32.f32 %0, %1, %2; }"
      : "+f"(r) : "f"(in[1]), "f"(in[2]), "r"(*wanted));
  *out = r;
}
