// A half that is widened and used as a pair takes its upper lane from a register that is never set.
// So it shows only if an earlier kernel has left something there, as warpdiff sees to.
extern "C" __global__ void k(const unsigned *in0, const unsigned short *in1, unsigned *out0, unsigned n0) {
  unsigned t = threadIdx.x, v0 = in0[t], r;
  unsigned short half;
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(in1[t]));
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(wide));
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(r) : "r"((unsigned)half), "r"(v0), "r"(n0));
  out0[t] = r;
}
