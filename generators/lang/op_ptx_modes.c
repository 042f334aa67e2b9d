// Float arithmetic and conversions as inline PTX, in which a rounding mode meets .ftz or .sat. The
// variant is the mode of <fenv.h>, with the flags below.
//
// PTX does not say whether a result is flushed before it is rounded. So a row that flushes one
// either rounds toward zero or is exact when it is that small, and then both orders agree.
#include "generators/lang/op_ptx.h"
#include <fenv.h>

enum { FTZ = 1, SAT = 2 };
G_STATIC_ASSERT(!((FE_TONEAREST | FE_TOWARDZERO | FE_UPWARD | FE_DOWNWARD) & (FTZ | SAT)));

static long double operand_of(const OpCall *x, Operand operand) {
  long double real = op_exact(x, operand);
  if (x->variant & FTZ && x->type == TYPE_F32)
    return ptx_flushed((double)real);
  return real;
}

static Value result_of(const OpCall *x, double real) {
  if (x->variant & FTZ && x->result == TYPE_F32)
    real = ptx_flushed(real);
  if (x->variant & SAT)
    real = ptx_saturated(real);
  return type_from_real(x->result, real);
}

// The processor does the rounding. All is volatile, so that the C compiler keeps the work between
// the two changes of mode.
#define IN_MODE(From, To, expression)                                                              \
  volatile From a = (From)operand_of(x, x->a), b G_GNUC_UNUSED = (From)operand_of(x, x->b),        \
                c G_GNUC_UNUSED = (From)operand_of(x, x->c);                                       \
  fesetround(x->variant & ~(FTZ | SAT));                                                           \
  volatile To result = (To)(expression);                                                           \
  fesetround(FE_TONEAREST)
#define TO_REAL(name, From, To, expression)                                                        \
  static Value name(OpCall *x) {                                                                   \
    IN_MODE(From, To, expression);                                                                 \
    return result_of(x, result);                                                                   \
  }

TO_REAL(sum, float, float, a + b)
TO_REAL(difference, float, float, a - b)
TO_REAL(product, float, float, (a) * (b))
TO_REAL(fused, float, float, fmaf(a, b, c))
TO_REAL(quotient, float, float, a / b)
TO_REAL(root, float, float, sqrtf(a))
TO_REAL(whole, double, double, nearbyint(a))
TO_REAL(to_single, long double, float, a)
TO_REAL(to_double, long double, double, a)

static Value to_integer(OpCall *x) {
  IN_MODE(double, long double, nearbyint(a));
  if (op_hazard(x, isnan(result), HAZARD_NAN))
    return 0;
  return op_clamp_real(x, result);
}

// clang-format off
#define F32 TYPES(F32)
#define MODE_rn FE_TONEAREST
#define MODE_rz FE_TOWARDZERO
#define MODE_rp FE_UPWARD
#define MODE_rm FE_DOWNWARD
#define HOST_rn(e) "ROUNDED(round_rn, " e ")"
#define HOST_rz(e) "ROUNDED(round_rz, " e ")"
#define HOST_rp(e) "ROUNDED(round_ru, " e ")"
#define HOST_rm(e) "ROUNDED(round_rd, " e ")"
#define ROW(id, sig, set, evaluator, text, body, mode) \
  PTX_IN(GROUP_ROUNDED, id, sig, set, evaluator, text, body, false, .variant = (mode), .support = "rounded")
#define FLUSH_RESULT(e) "({ float f = " e "; " FLUSHED("f") "; })"
#define FA "KEPT(" FLUSHED("a") ")"
#define FB "KEPT(" FLUSHED("b") ")"
#define FC "KEPT(" FLUSHED("c") ")"
#define FLUSHING(id, m, sig, evaluator, operands, e) \
  ROW(id "_" #m "_ftz", sig, F32, evaluator, id "." #m ".ftz.f32" operands, FLUSH_RESULT(HOST_##m(e)), MODE_##m | FTZ)
#define CLAMPING(id, m, sig, evaluator, operands, e) \
  ROW(id "_" #m "_sat", sig, F32, evaluator, WITHOUT_SIGN(id "." #m ".sat.f32", operands), WITHIN_UNIT(HOST_##m(e)), MODE_##m | SAT)
#define INTEGER(m, whole, to, sig, lo, hi) \
  ROW(#m "i_" to, sig, TYPES_FLOAT, to_integer, "cvt." #m "i." to ".$P" ONE, \
      "({ long double v = __builtin_" whole "(a); " CLAMPED("v", lo, hi) "; })", MODE_##m)
#define INTEGER_FLUSHED(m, whole, to, sig, lo, hi) \
  ROW(#m "i_" to "_ftz", sig, F32, to_integer, "cvt." #m "i.ftz." to ".f32" ONE, \
      "({ long double v = __builtin_" whole "(" FLUSHED("a") "); " CLAMPED("v", lo, hi) "; })", MODE_##m | FTZ)

const OpRow op_ptx_modes_rows[] = {
  FLUSHING("add", rm, "T:TT", sum, TWO, FA " + " FB),
  FLUSHING("sub", rp, "T:TT", difference, TWO, FA " - " FB),
  FLUSHING("mul", rz, "T:TT", product, TWO, FA " * " FB),
  FLUSHING("fma", rz, "T:TTT", fused, THREE, "__builtin_fmaf(" FA ", " FB ", " FC ")"),
  FLUSHING("div", rz, "T:TT", quotient, TWO, FA " / " FB),
  FLUSHING("sqrt", rn, "T:T", root, ONE, "__builtin_sqrtf(" FA ")"),
  CLAMPING("sub", rm, "T:TT", difference, "%1, %2", "KEPT(a) - KEPT(b)"),
  CLAMPING("mul", rp, "T:TT", product, "%1, %2", "KEPT(a) * KEPT(b)"),
  CLAMPING("fma", rz, "T:TTT", fused, "%1, %2, %3", "__builtin_fmaf(KEPT(a), KEPT(b), KEPT(c))"),

  ROW("ceil_ftz", "T:T", F32, whole, "cvt.rpi.ftz.f32.f32" ONE, "__builtin_ceilf(" FLUSHED("a") ")", MODE_rp | FTZ),
  ROW("rint_sat", "T:T", F32, whole, WITHOUT_SIGN("cvt.rni.sat.f32.f32", "%1"), "a > 0.5f", MODE_rn | SAT),
  ROW("copy_ftz", "T:T", F32, to_single, "cvt.ftz.f32.f32" ONE, FLUSHED("a"), FTZ),
  ROW("to_f64_ftz", "d:T", F32, to_double, "cvt.ftz.f64.f32" ONE, FLUSHED("a"), FTZ),
  ROW("to_f32_ftz", "f:T", TYPES(F64), to_single, "cvt.rz.ftz.f32.f64" ONE, FLUSH_RESULT(HOST_rz("(float)KEPT(a)")), MODE_rz | FTZ),
  ROW("to_f32_sat", "f:T", TYPES(F64) | TYPES_32, to_single, WITHOUT_SIGN("cvt.rn.sat.f32.$P", "%1"), WITHIN_UNIT("a"), MODE_rn | SAT),
  ROW("saturate", "T:T", TYPES(F64), to_double, "{ .reg .f64 x; cvt.sat.f64.f64 x, %1; abs.f64 %0, x; }", "a >= 1 ? 1 : a > 0 ? a : 0", SAT),

  INTEGER(rn, "rint", "s32", "i:T", "-0x1p31", "2147483647"),
  INTEGER(rp, "ceil", "u32", "I:T", "0", "4294967295"),
  INTEGER(rz, "trunc", "s16", "s:T", "-32768", "32767"),
  INTEGER(rn, "rint", "u16", "S:T", "0", "65535"),
  INTEGER(rm, "floor", "s64", "l:T", "-0x1p63L", "0x1p63L - 1"),
  INTEGER(rz, "trunc", "u64", "L:T", "0", "0x1p64L - 1"),
  INTEGER_FLUSHED(rm, "floor", "s32", "i:T", "-0x1p31", "2147483647"),
  INTEGER_FLUSHED(rp, "ceil", "u32", "I:T", "0", "4294967295"),
  INTEGER_FLUSHED(rp, "ceil", "s64", "l:T", "-0x1p63L", "0x1p63L - 1"),
  {0},
};
// clang-format on
