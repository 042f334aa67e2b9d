// The floating-point operations whose result is exactly specified.
//
// f32 arithmetic is done in double and rounded again. For + - * / and the square root that gives
// the correctly rounded result, since double has more than twice the digits.
#include "generators/lang/float_mode.h"
#include "generators/lang/op.h"
#include <math.h>

#define A type_to_real(x->type, x->a.u)
#define B type_to_real(x->type, x->b.u)
#define C type_to_real(x->type, x->c.u)
#define REAL_EVALUATOR(name, expression) OP_EVALUATOR(name, type_from_real(x->type, expression))

static double extreme(OpCall *x, double (*pick)(double, double)) {
  op_hazard(x, A == 0 && B == 0 && x->a.u != x->b.u, HAZARD_ZERO_SIGN);
  return pick(A, B);
}

static double with_sign(OpCall *x) {
  op_hazard(x, isnan(B), HAZARD_NAN);
  return copysign(A, B);
}

static Value to_bits(OpCall *x) {
  op_hazard(x, isnan(A), HAZARD_NAN);
  return x->a.u;
}

static Value from_bits(OpCall *x) {
  Value bits = type_wrap(x->result, x->a.u);
  if (op_hazard(x, isnan(type_to_real(x->result, bits)), HAZARD_NAN_BITS))
    return 0;
  return bits;
}

REAL_EVALUATOR(sum, A + B)
REAL_EVALUATOR(difference, A - B)
REAL_EVALUATOR(product, (A) * (B))
REAL_EVALUATOR(quotient, A / B)
REAL_EVALUATOR(opposite, -A)
REAL_EVALUATOR(magnitude, fabs(A))
REAL_EVALUATOR(root, sqrt(A))
REAL_EVALUATOR(fused, x->type == TYPE_F32 ? fmaf((float)A, (float)B, (float)C) : fma(A, B, C))
REAL_EVALUATOR(least, extreme(x, fmin))
REAL_EVALUATOR(most, extreme(x, fmax))
REAL_EVALUATOR(signed_like, with_sign(x))
REAL_EVALUATOR(down, floor(A))
REAL_EVALUATOR(up, ceil(A))
REAL_EVALUATOR(inward, trunc(A))
REAL_EVALUATOR(nearest_even, rint(A))
REAL_EVALUATOR(truncating_rest, fmod(A, B))
// A zero has the sign of the dividend (IEEE 754, 5.3.1), which some C libraries get wrong.
REAL_EVALUATOR(nearest_rest, remainder(A, B) == 0 ? copysign(0, A) : remainder(A, B))

// clang-format off
#define OPERATOR(id, evaluator, text, bind, swaps) \
  {id, "T:TT", TYPES_FLOAT, GROUP_FLOAT, evaluator, "$0 " text " $1", .binding = (bind), \
   .commutes = (swaps), .float_modes = FLOAT_CONTRACT}
#define LIBM(id, sig, kind, evaluator, c, operands, ...) \
  {id, sig, TYPES_FLOAT, kind, evaluator, c "f@" c, \
   "__builtin_" c "f" operands "@__builtin_" c operands, __VA_ARGS__}
#define UNARY(id, evaluator, c) LIBM(id, "T:T", GROUP_FLOAT, evaluator, c, "(a)", .commutes = false)
#define BITCAST(id, sig, set, evaluator, text, to) \
  {id, sig, set, GROUP_FLOAT, evaluator, text, \
   .portable = "({ " to " r; __builtin_memcpy(&r, &a, sizeof r); r; })"}

const OpRow op_float_rows[] = {
  OPERATOR("add", sum, "+", BIND_SUM, true),
  OPERATOR("sub", difference, "-", BIND_SUM, false),
  OPERATOR("mul", product, "*", BIND_PRODUCT, true),
  OPERATOR("div", quotient, "/", BIND_PRODUCT, false),
  {"neg", "T:T", TYPES_FLOAT, GROUP_FLOAT, opposite, "-$0", .binding = BIND_UNARY},
  UNARY("abs", magnitude, "fabs"),
  UNARY("floor", down, "floor"),
  UNARY("ceil", up, "ceil"),
  UNARY("trunc", inward, "trunc"),
  UNARY("rint", nearest_even, "rint"),
  // Not sqrtf, which is approximate with clang's own headers.
  {"sqrt", "T:T", TYPES_FLOAT, GROUP_REMAINDER, root, "__fsqrt_rn@__dsqrt_rn",
   .portable = "__builtin_sqrtf(a)@__builtin_sqrt(a)"},
  LIBM("fma", "T:TTT", GROUP_FLOAT, fused, "fma", "(a, b, c)", .commutes = true),
  LIBM("min", "T:TT", GROUP_FLOAT, least, "fmin", "(a, b)", .commutes = true),
  LIBM("max", "T:TT", GROUP_FLOAT, most, "fmax", "(a, b)", .commutes = true),
  LIBM("copysign", "T:TT", GROUP_FLOAT, signed_like, "copysign", "(a, b)", .commutes = false),
  LIBM("fmod", "T:TT", GROUP_REMAINDER, truncating_rest, "fmod", "(a, b)",
       .libdevice = "__nv_fmodf@__nv_fmod"),
  {"remainder", "T:TT", TYPES_FLOAT, GROUP_REMAINDER, nearest_rest, "remainderf@remainder",
   "({ $T r = __builtin_remainder(a, b); r == 0 ? __builtin_copysign(0, a) : r; })",
   .libdevice = "__nv_remainderf@__nv_remainder"},
  BITCAST("bits", "I:T", TYPES(F32), to_bits, "__float_as_uint", "unsigned"),
  BITCAST("bits", "l:T", TYPES(F64), to_bits, "__double_as_longlong", "long long"),
  BITCAST("unbits", "f:T", TYPES(U32), from_bits, "__uint_as_float", "float"),
  BITCAST("unbits", "d:T", TYPES(I64), from_bits, "__longlong_as_double", "double"),
  {0},
};
// clang-format on
