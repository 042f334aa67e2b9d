// A shift count that holds the bits of a float is converted by its value, even at -O0.
extern "C" __global__ void k(const float *in, unsigned long long *out) {
  asm("{ .reg .b32 sum; add.rn.f32 sum, %2, %3; shl.b64 %0, %1, sum; }"
      : "=l"(*out)
      : "l"(*out), "f"(in[0]), "f"(in[1]));
}
