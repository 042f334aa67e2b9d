// Float instructions as inline PTX, with the modifiers that C++ has no spelling for. The evaluators
// follow the PTX ISA's descriptions.
#include "generators/lang/op_ptx.h"

#define A type_to_real(x->type, x->a.u)
#define B type_to_real(x->type, x->b.u)
#define C type_to_real(x->type, x->c.u)
#define REAL_EVALUATOR(name, expression) OP_EVALUATOR(name, type_from_real(x->type, expression))

// The variant is 1 for the larger.
static double extreme_or_nan(OpCall *x) {
  op_hazard(x, A == 0 && B == 0 && x->a.u != x->b.u, HAZARD_ZERO_SIGN);
  if (isunordered(A, B))
    return NAN;
  return x->variant ? fmax(A, B) : fmin(A, B);
}

static bool is_subnormal(const OpCall *x) {
  return A != 0 && fabs(A) < (x->type == TYPE_F32 ? FLT_MIN : DBL_MIN);
}

// The variant is the type that it clamps to.
static Value to_byte(OpCall *x) {
  if (op_hazard(x, isnan(A), HAZARD_NAN))
    return 0;
  return (Value)op_clamp((int64_t)CLAMP(trunc(A), -1000, 1000), (Type)x->variant);
}

// A sum that is subnormal is exact, so it does not matter whether it is flushed before rounding.
REAL_EVALUATOR(sum_flushed, ptx_flushed(ptx_flushed(A) + ptx_flushed(B)))
REAL_EVALUATOR(sum_saturated, ptx_saturated((float)(A + B)))
REAL_EVALUATOR(product_saturated, ptx_saturated((float)((A) * (B))))
REAL_EVALUATOR(fma_saturated, ptx_saturated(fmaf((float)A, (float)B, (float)C)))
REAL_EVALUATOR(negative_flushed, -ptx_flushed(A))
REAL_EVALUATOR(floor_flushed, floor(ptx_flushed(A)))
REAL_EVALUATOR(extreme, extreme_or_nan(x))
REAL_EVALUATOR(size_flushed, fabs(ptx_flushed(A)))
REAL_EVALUATOR(least_flushed, fabs(fmin(ptx_flushed(A), ptx_flushed(B))))
REAL_EVALUATOR(most_flushed, fabs(fmax(ptx_flushed(A), ptx_flushed(B))))
REAL_EVALUATOR(one_if_less, A < B)
REAL_EVALUATOR(one_unless_equal, A != B)
OP_EVALUATOR(equal_flushed, -(ptx_flushed(A) == ptx_flushed(B)))
OP_EVALUATOR(greater_xor, -((A > B) != x->c.u))
OP_EVALUATOR(at_most_or_unordered_and, -(!(A > B) && x->c.u))
OP_EVALUATOR(ordered, -!isunordered(A, B))
OP_EVALUATOR(test_number, !isnan(A))
OP_EVALUATOR(by_flushed_sign, ptx_flushed(type_to_real(TYPE_F32, x->c.u)) >= 0 ? x->a.u : x->b.u)
OP_EVALUATOR(by_integer_sign, x->c.s >= 0 ? x->a.u : x->b.u)
OP_EVALUATOR(less_flushed, -(ptx_flushed(A) < ptx_flushed(B)))
OP_EVALUATOR(less_or_unordered, -!(A >= B))
OP_EVALUATOR(equal_or_unordered, -!islessgreater(A, B))
OP_EVALUATOR(unequal_and_ordered, -!!islessgreater(A, B))
OP_EVALUATOR(unordered, -!!isunordered(A, B))
OP_EVALUATOR(test_finite, !!isfinite(A))
OP_EVALUATOR(test_infinite, !!isinf(A))
OP_EVALUATOR(test_subnormal, is_subnormal(x))
OP_EVALUATOR(by_real_sign, C >= 0 ? x->a.u : x->b.u)

// clang-format off
#define PTX(...) PTX_IN(GROUP_ROUNDED, __VA_ARGS__)
#define F32 TYPES(F32)
#define CLAMPING(id, sig, evaluator, operands, body) \
  PTX(id "_sat", sig, F32, evaluator, WITHOUT_SIGN(id ".rn.sat.f32", operands), WITHIN_UNIT(body), true)
#define SET(id, evaluator, body, swaps) PTX("set_" id, "I:TT", TYPES_FLOAT, evaluator, "set." id ".u32.$P" TWO, "-(" body ")", swaps)
#define TEST(id, evaluator, body) \
  PTX("test_" id, "I:T", TYPES_FLOAT, evaluator, "{ .reg .pred p; testp." id ".$P p, %1; selp.u32 %0, 1, 0, p; }", body, false)
#define OR_NAN(id, relation, is_max) PTX(id "_nan", "T:TT", F32, extreme, id ".NaN.f32" TWO, \
  "a != a || b != b ? a + b : a " relation " b ? a : b", true, .variant = (is_max), .needs.sm = 80)
// Without its sign, since that of the smaller of two zeros is not specified.
#define EXTREME_FLUSHED(id, evaluator, relation) PTX(id "_ftz", "T:TT", F32, evaluator, WITHOUT_SIGN(id ".ftz.f32", "%1, %2"), \
  "({ float v = a " relation " b || b != b ? a : b; __builtin_fabsf(" FLUSHED("v") "); })", true)
#define JOINED(id, evaluator, modes, body) PTX("set_" id, "I:TTB", TYPES_FLOAT, evaluator, \
  "{ .reg .pred p; setp.ne.u32 p, %3, 0; set." modes ".u32.$P %0, %1, %2, p; }", "-(" body ")", false)

const OpRow op_ptx_float_rows[] = {
  PTX("add_ftz", "T:TT", F32, sum_flushed, "add.rn.ftz.f32" TWO, "({ float v = " FLUSHED("a") " + " FLUSHED("b") "; " FLUSHED("v") "; })", true),
  PTX("neg_ftz", "T:T", F32, negative_flushed, "neg.ftz.f32" ONE, "-" FLUSHED("a"), false),
  PTX("floor_ftz", "T:T", F32, floor_flushed, "cvt.rmi.ftz.f32.f32" ONE, "__builtin_floorf(" FLUSHED("a") ")", false),
  PTX("set_lt_ftz", "I:TT", F32, less_flushed, "set.lt.ftz.u32.f32" TWO, "-(" FLUSHED("a") " < " FLUSHED("b") ")", false),
  CLAMPING("add", "T:TT", sum_saturated, "%1, %2", "a + b"),
  CLAMPING("mul", "T:TT", product_saturated, "%1, %2", "a * b"),
  CLAMPING("fma", "T:TTT", fma_saturated, "%1, %2, %3", "__builtin_fmaf(a, b, c)"),
  OR_NAN("min", "<", 0), OR_NAN("max", ">", 1),
  SET("ltu", less_or_unordered, "a < b || a != a || b != b", false),
  SET("equ", equal_or_unordered, "a == b || a != a || b != b", true),
  SET("ne", unequal_and_ordered, "a < b || a > b", true),
  SET("nan", unordered, "a != a || b != b", true),
  TEST("finite", test_finite, "a - a == 0"),
  TEST("infinite", test_infinite, "a == a && a - a != 0"),
  TEST("subnormal", test_subnormal, "a != 0 && __builtin_fabsf(a) < 0x1p-126f@a != 0 && __builtin_fabs(a) < 0x1p-1022"),
  PTX("slct", "T:TTT", F32, by_real_sign, "slct.f32.f32" THREE, "c >= 0 ? a : b", false),
  PTX("rzi_s8", "i:T", TYPES_FLOAT, to_byte, "cvt.rzi.s8.$P" ONE, "(int)(" CLAMPED("a", "-128", "127") ")", false, .variant = TYPE_I8),
  PTX("rzi_u8", "i:T", TYPES_FLOAT, to_byte, "cvt.rzi.u8.$P" ONE, "(int)(" CLAMPED("a", "0", "255") ")", false, .variant = TYPE_U8),
  PTX("abs_ftz", "T:T", F32, size_flushed, "abs.ftz.f32" ONE, "__builtin_fabsf(" FLUSHED("a") ")", false),
  EXTREME_FLUSHED("min", least_flushed, "<"), EXTREME_FLUSHED("max", most_flushed, ">"),
  PTX("set_eq_ftz", "I:TT", F32, equal_flushed, "set.eq.ftz.u32.f32" TWO, "-(" FLUSHED("a") " == " FLUSHED("b") ")", true),
  PTX("one_if_lt", "T:TT", F32, one_if_less, "set.lt.f32.f32" TWO, "a < b ? 1 : 0", false),
  PTX("one_if_neu", "T:TT", F32, one_unless_equal, "set.neu.f32.f32" TWO, "a == b ? 0 : 1", true),
  SET("num", ordered, "a == a && b == b", true),
  JOINED("gt_xor", greater_xor, "gt.xor", "(b < a) ^ c"),
  JOINED("leu_and", at_most_or_unordered_and, "leu.and", "c && (a <= b || a != a || b != b)"),
  TEST("number", test_number, "a == a"),
  PTX("slct_ftz", "T:TTf", TYPES(U32) | F32, by_flushed_sign, "slct.ftz.$P.f32" THREE, "c > -0x1p-126f ? a : b", false),
  PTX("slct_s32", "T:TTi", TYPES_FLOAT, by_integer_sign, "slct.$P.s32" THREE, "c < 0 ? b : a", false),
  {0},
};
// clang-format on
