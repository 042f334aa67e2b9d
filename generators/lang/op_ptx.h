// What the rows of inline PTX are written with.
#pragma once

#include "generators/lang/op.h"
#include <float.h>
#include <math.h>

// What .ftz does to an f32.
static inline double ptx_flushed(double real) {
  return fabs(real) < FLT_MIN ? copysign(0, real) : real;
}

// What .sat does to a float. A NaN gives 0.
static inline double ptx_saturated(double real) { return real > 0 ? MIN(real, 1) : 0; }

// clang-format off
// After `body` come whether it commutes, and any other fields. The result may share a register
// with an operand, so only the last instruction may write %0.
#define PTX_IN(group, id, sig, set, evaluator, text, body, ...) \
  {"ptx_" id, sig, set, group, evaluator, "ptx_" id, body, .ptx = (text), .commutes = __VA_ARGS__}
#define ONE " %0, %1;"
#define TWO " %0, %1, %2;"
#define THREE " %0, %1, %2, %3;"
#define HALVES (TYPES(I16) | TYPES(U16))
#define CLAMPED(e, lo, hi) e " < " lo " ? " lo " : " e " > " hi " ? " hi " : " e
#define SATURATED(e) CLAMPED(e, "-2147483648ll", "2147483647")
#define FLUSHED(e) "(__builtin_fabsf(" e ") < 0x1p-126f ? __builtin_copysignf(0, " e ") : " e ")"
// The sign of a clamped zero is not specified, so it is cleared.
#define WITHOUT_SIGN(instruction, operands) "{ .reg .f32 x; " instruction " x, " operands "; abs.f32 %0, x; }"
#define WITHIN_UNIT(e) "({ volatile float v = " e "; v >= 1 ? 1 : v > 0 ? v : 0; })"
// clang-format on
