// When the loop is unrolled, one copy of set.xor reads a predicate that is never set. So it shows
// only if an earlier kernel has left that true, as warpdiff sees to.
extern "C" __global__ void k(const int *in0, const int *in1, const unsigned *in2, unsigned *out0) {
  unsigned t = threadIdx.x, a = -(unsigned)(in2[t] >= 9), sum = 0;
  int v0 = in0[t], v1 = in1[t];
  bool flag = v0 == 5 && v1 > 7;
  for (unsigned i = 0; i < 2; i++) {
    unsigned r;
    asm("{ .reg .pred p; setp.ne.u32 p, %3, 0; set.eq.xor.u32.u32 %0, %1, %2, p; }" : "=r"(r) : "r"(a), "r"(i), "r"((unsigned)flag));
    sum = sum * 3 + r;
  }
  out0[t] = sum;
}
