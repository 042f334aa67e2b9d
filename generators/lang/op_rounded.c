// Floating-point operations and conversions that name their rounding mode, which is the variant.
//
// The processor does the rounding. Its operands and results are volatile, so that the C compiler
// keeps the work between the two changes of mode.
#include "generators/lang/float_mode.h"
#include "generators/lang/op.h"
#include <fenv.h>
#include <math.h>

long double op_exact(const OpCall *x, Operand operand) {
  if (type_is_float(x->type))
    return type_to_real(x->type, operand.u);
  return (long double)op_integer(x, operand);
}

// Works in T, the result's type, on operands of type From.
#define ROUND_IN(T, From, expression)                                                              \
  volatile From a = (From)op_exact(x, x->a), b G_GNUC_UNUSED = (From)op_exact(x, x->b),            \
                c G_GNUC_UNUSED = (From)op_exact(x, x->c);                                         \
  fesetround(x->variant);                                                                          \
  volatile T result = (T)(expression);                                                             \
  fesetround(FE_TONEAREST);                                                                        \
  return type_from_real(x->result, result)
#define ROUNDING(name, Single, Double, single, twice)                                              \
  static Value name(OpCall *x) {                                                                   \
    if (x->result == TYPE_F32) {                                                                   \
      ROUND_IN(float, Single, single);                                                             \
    }                                                                                              \
    ROUND_IN(double, Double, twice);                                                               \
  }

ROUNDING(rounded_sum, float, double, a + b, a + b)
ROUNDING(rounded_difference, float, double, a - b, a - b)
ROUNDING(rounded_product, float, double, (a) * (b), (a) * (b))
ROUNDING(rounded_quotient, float, double, a / b, a / b)
ROUNDING(rounded_inverse, float, double, 1 / a, 1 / a)
ROUNDING(rounded_root, float, double, sqrtf(a), sqrt(a))
ROUNDING(rounded_fma, float, double, fmaf(a, b, c), fma(a, b, c))
ROUNDING(rounded_copy, long double, long double, a, a)

static long double whole(const OpCall *x) {
  double real = type_to_real(x->type, x->a.u);
  switch (x->variant) {
  case FE_DOWNWARD:
    return floor(real);
  case FE_UPWARD:
    return ceil(real);
  case FE_TOWARDZERO:
    return trunc(real);
  default:
    return rint(real);
  }
}

Value op_clamp_real(const OpCall *x, long double real) {
  long double lowest = (int64_t)type_min(x->result), highest = type_max(x->result);
  return (Value)(__int128)fminl(fmaxl(real, lowest), highest);
}

static Value to_integer(OpCall *x) {
  long double real = whole(x), lowest = (int64_t)type_min(x->result);
  op_hazard(x, !(op_exact(x, x->a) >= lowest && op_exact(x, x->a) <= type_max(x->result)),
            HAZARD_RANGE);
  return op_clamp_real(x, real);
}

// The instruction, unlike the intrinsic, promises to clamp.
static Value to_integer_clamped(OpCall *x) {
  op_hazard(x, isnan(whole(x)), HAZARD_NAN);
  return op_clamp_real(x, whole(x));
}

static Value saturate(OpCall *x) {
  double real = type_to_real(x->type, x->a.u);
  return type_from_real(x->type, real > 0 ? MIN(real, 1) : 0);
}

OP_EVALUATOR(nearest_outward, type_from_real(x->type, round(type_to_real(x->type, x->a.u))))

// clang-format off
#define MODES(ROW, ...) ROW("rn", FE_TONEAREST, "rint", __VA_ARGS__), DIRECTED(ROW, __VA_ARGS__)
#define DIRECTED(ROW, ...) ROW("rz", FE_TOWARDZERO, "trunc", __VA_ARGS__), \
  ROW("ru", FE_UPWARD, "ceil", __VA_ARGS__), ROW("rd", FE_DOWNWARD, "floor", __VA_ARGS__)
#define INTRINSIC(id, sig, set, evaluator, stem, body, mode) \
  {id, sig, set, GROUP_ROUNDED, evaluator, "__" stem, body, .libdevice = "__nv_" stem, .variant = (mode), \
   .support = "rounded", .float_modes = (mode) == FE_TONEAREST ? FLOAT_CONTRACT : 0}
#define ONE(m, mode, whole, id, sig, type, evaluator, stem, body) \
  INTRINSIC(id "_" m, sig, TYPES(type), evaluator, stem "_" m, "ROUNDED(round_" m ", " body ")", mode)
#define BOTH(m, mode, whole, id, sig, evaluator, body) \
  ONE(m, mode, whole, id, sig, F32, evaluator, "f" id, body), ONE(m, mode, whole, id, sig, F64, evaluator, "d" id, body)
#define TO_FLOAT(each, id, sig, type, stem, c) each(ONE, id, sig, type, rounded_copy, stem, "(" c ")KEPT((long double)a)")
#define TO_INTEGER(m, mode, whole, id, sig, stem) \
  INTRINSIC(id "_" m, sig, TYPES(F32), to_integer, "float2" stem "_" m, "__builtin_" whole "(a)", mode), \
  INTRINSIC(id "_" m, sig, TYPES(F64), to_integer, "double2" stem "_" m, "__builtin_" whole "(a)", mode)
#define CVT(id, sig, mode, whole, m, to, lo, hi) \
  {"ptx_" id, sig, TYPES_FLOAT, GROUP_ROUNDED, to_integer_clamped, "ptx_" id, \
   "({ long double v = __builtin_" whole "(a); v < " lo " ? " lo " : v > " hi " ? " hi " : v; })", \
   .ptx = "cvt." m "." to ".$P %0, %1;", .variant = (mode)}

const OpRow op_rounded_rows[] = {
  MODES(BOTH, "add", "T:TT", rounded_sum, "KEPT(a) + KEPT(b)"),
  MODES(BOTH, "sub", "T:TT", rounded_difference, "KEPT(a) - KEPT(b)"),
  MODES(BOTH, "mul", "T:TT", rounded_product, "KEPT(a) * KEPT(b)"),
  DIRECTED(ONE, "fma", "T:TTT", F32, rounded_fma, "fmaf", "__builtin_fmaf(KEPT(a), KEPT(b), KEPT(c))"),
  DIRECTED(ONE, "fma", "T:TTT", F64, rounded_fma, "fma", "__builtin_fma(KEPT(a), KEPT(b), KEPT(c))"),
  DIRECTED(BOTH, "div", "T:TT", rounded_quotient, "KEPT(a) / KEPT(b)"),
  MODES(BOTH, "rcp", "T:T", rounded_inverse, "1 / KEPT(a)"),
  DIRECTED(ONE, "sqrt", "T:T", F32, rounded_root, "fsqrt", "__builtin_sqrtf(KEPT(a))"),
  DIRECTED(ONE, "sqrt", "T:T", F64, rounded_root, "dsqrt", "__builtin_sqrt(KEPT(a))"),
  TO_FLOAT(DIRECTED, "to_f32", "f:T", I32, "int2float", "float"),
  TO_FLOAT(DIRECTED, "to_f32", "f:T", U32, "uint2float", "float"),
  TO_FLOAT(DIRECTED, "to_f32", "f:T", I64, "ll2float", "float"),
  TO_FLOAT(DIRECTED, "to_f32", "f:T", U64, "ull2float", "float"),
  TO_FLOAT(DIRECTED, "to_f32", "f:T", F64, "double2float", "float"),
  TO_FLOAT(DIRECTED, "to_f64", "d:T", I64, "ll2double", "double"),
  TO_FLOAT(DIRECTED, "to_f64", "d:T", U64, "ull2double", "double"),
  MODES(TO_INTEGER, "to_i32", "i:T", "int"),
  MODES(TO_INTEGER, "to_u32", "I:T", "uint"),
  MODES(TO_INTEGER, "to_i64", "l:T", "ll"),
  MODES(TO_INTEGER, "to_u64", "L:T", "ull"),
  CVT("rzi_s32", "i:T", FE_TOWARDZERO, "trunc", "rzi", "s32", "-0x1p31", "2147483647"),
  CVT("rni_u32", "I:T", FE_TONEAREST, "rint", "rni", "u32", "0", "4294967295"),
  CVT("rmi_s16", "s:T", FE_DOWNWARD, "floor", "rmi", "s16", "-32768", "32767"),
  CVT("rpi_u16", "S:T", FE_UPWARD, "ceil", "rpi", "u16", "0", "65535"),
  INTRINSIC("saturate", "T:T", TYPES(F32), saturate, "saturatef", "a >= 1 ? 1 : a > 0 ? a : 0", 0),
  {"round", "T:T", TYPES_FLOAT, GROUP_ROUNDED, nearest_outward, "roundf@round", "__builtin_round(a)",
   .libdevice = "__nv_roundf@__nv_round"},
  {0},
};
// clang-format on
