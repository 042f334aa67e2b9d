// A signed byte that is a kernel parameter loses its sign as the addend of a 16-bit sad.
extern "C" __global__ void k(const short *in, short *out, signed char n) {
  asm("sad.s16 %0, %1, %2, %3;" : "=h"(*out) : "h"(in[0]), "h"(in[1]), "h"((short)n));
}
