// Comparing a maximum with its second operand takes the instruction's own predicate, which is for
// the first. Here the constant is moved to second place. `__vimax_s32_relu(a, b) == b` shows it too.
static __device__ inline unsigned vibmax_u16x2(unsigned a, unsigned b, unsigned c) {
  bool hi, lo; unsigned v = __vibmax_u16x2(a, b, &hi, &lo); return v ^ (hi ? 0 : c & 0xffff0000) ^ (lo ? 0 : c & 0xffff);
}

extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = vibmax_u16x2(0xffffffffu, in0[t], in1[t]);
}
