// What the rows of inline PTX are written with.
#pragma once

#include "generators/lang/op.h"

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
// clang-format on
