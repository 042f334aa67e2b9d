// Comparing a clamped maximum with its operand is replaced by the instruction's own predicate,
// which means something else.
extern "C" __global__ void k(const unsigned *in0, const int *in1, const int *in2, unsigned *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t];
  out0[t] = (unsigned)(__viaddmax_s32_relu(in1[t], in2[t], (int)v0) == (int)v0);
}
