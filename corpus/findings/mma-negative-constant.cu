// B holds the halves 1 and -1. ptxas takes its top bit for the sign of one float, clears that bit,
// and has the instruction negate the operand, which negates both halves.
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  float d0, d1, d2, d3;
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
      "  {%0, %1, %2, %3}, {%4, %5}, {%6}, {%7, %7, %7, %7};"
      : "=f"(d0), "=f"(d1), "=f"(d2), "=f"(d3)
      : "r"(in[0]), "r"(in[1]), "r"(0xbc003c00), "f"(0.0f));
  out[threadIdx.x] = __float_as_uint(d0);
}
