// f16 and bf16, alone and in pairs. They are held as bits in integers and worked on by inline PTX,
// so that no header is needed. No operand or result may be a NaN, whose bits are not specified.
//
// The variant is the number of fraction bits, with TOWARD_ZERO for a conversion that truncates and
// FLUSH for .ftz.
#include "generators/lang/op_ptx.h"
#include "generators/lang/op_rich.h"
#include <math.h>

enum { TOWARD_ZERO = 16, FLUSH = 32, SIGN = 0x8000, USUAL_NAN = 0x7fff };

static int fraction_bits(const OpCall *x) { return x->variant & 15; }
static int bias(const OpCall *x) { return (1 << (14 - fraction_bits(x))) - 1; }
static Value infinity(const OpCall *x) { return SIGN - (1u << fraction_bits(x)); }

static Value flushed(const OpCall *x, Value size) {
  if (x->variant & FLUSH && size >> fraction_bits(x) == 0)
    return 0;
  return size;
}

static double decode(OpCall *x, Operand operand) {
  Value size = flushed(x, operand.u & (SIGN - 1));
  if (op_hazard(x, size > infinity(x), HAZARD_HALF))
    return 0;
  int bits = fraction_bits(x), scale = MAX((int)(size >> bits), 1) - 1;
  double real = ldexp((double)(size - ((Value)scale << bits)), scale + 1 - bias(x) - bits);
  if (size == infinity(x))
    real = INFINITY;
  return operand.u & SIGN ? -real : real;
}

static Value encode(OpCall *x, double real) {
  if (op_hazard(x, isnan(real), HAZARD_HALF))
    return 0;
  Value sign = signbit(real) ? SIGN : 0;
  if (real == 0)
    return sign;
  if (isinf(real))
    return sign | infinity(x);
  bool truncates = x->variant & TOWARD_ZERO;
  int bits = fraction_bits(x), exponent = MAX(ilogb(real), 1 - bias(x));
  double units = ldexp(fabs(real), bits - exponent);
  if (!truncates)
    units = rint(units);
  Value size = ((Value)(exponent + bias(x) - 1) << bits) + (Value)units;
  return sign | flushed(x, MIN(size, infinity(x) - truncates));
}

#define A decode(x, x->a)
#define B decode(x, x->b)

// The product is exact. An inexact sum is made odd, so that rounding it again does no harm.
static double fused(OpCall *x) {
  double product = (A) * (B), addend = decode(x, x->c), sum = product + addend;
  double lost = fabs(product) > fabs(addend) ? product - sum + addend : addend - sum + product;
  if (isfinite(sum) && lost != 0 && !(type_from_real(TYPE_F64, sum) & 1))
    return nextafter(sum, copysign(INFINITY, lost));
  return sum;
}

double op_half_real(int fraction_bits, Value bits) {
  OpCall x = {.variant = fraction_bits};
  double real = decode(&x, (Operand){bits});
  return x.hazards ? NAN : real;
}

Value op_half_bits(int fraction_bits, double real, bool toward_zero) {
  if (isnan(real))
    return USUAL_NAN;
  return encode(&(OpCall){.variant = fraction_bits | (int)toward_zero * TOWARD_ZERO}, real);
}

Value op_half_fma(int fraction_bits, Value a, Value b, Value c) {
  OpCall x = {.a.u = a, .b.u = b, .c.u = c, .variant = fraction_bits};
  Value bits = encode(&x, fused(&x));
  return x.hazards ? USUAL_NAN : bits;
}

// -0 is below 0.
static bool is_below(OpCall *x) { return A < B || (A == B && x->a.u > x->b.u); }

static double within(double real, double top) {
  return fabs(CLAMP(real, 0, top)); // A NaN stays one.
}

static Value from_real(OpCall *x, Operand operand) {
  if (type_is_float(x->type))
    return encode(x, type_to_real(x->type, operand.u));
  return encode(x, (double)operand.s);
}

static Value with_both_signs(const OpCall *x, Value size) {
  return size | ((x->a.u ^ x->b.u) & SIGN);
}

static Value not_negative(Value bits) { return bits & SIGN ? 0 : bits; }

OP_EVALUATOR(half_sum, encode(x, A + B))
OP_EVALUATOR(half_difference, encode(x, A - B))
OP_EVALUATOR(half_product, encode(x, (A) * (B)))
OP_EVALUATOR(half_fma, encode(x, fused(x)))
OP_EVALUATOR(half_fma_relu, encode(x, within(fused(x), INFINITY)))
OP_EVALUATOR(half_sum_sat, encode(x, within(A + B, 1)))
OP_EVALUATOR(half_negative, encode(x, -A))
OP_EVALUATOR(half_size, encode(x, fabs(A)))
OP_EVALUATOR(half_min, is_below(x) ? x->a.u : x->b.u)
OP_EVALUATOR(half_max, is_below(x) ? x->b.u : x->a.u)
OP_EVALUATOR(half_less, 0xffff * (A < B))
OP_EVALUATOR(half_equal, 0xffff * (A == B))
OP_EVALUATOR(half_floor, encode(x, floor(A)))
OP_EVALUATOR(half_to_real, type_from_real(x->result, A))
OP_EVALUATOR(half_to_integer, op_clamp_real(x, trunc(A)))
OP_EVALUATOR(half_to_nearest, op_clamp_real(x, rint(A)))
OP_EVALUATOR(half_to_other, op_half_bits(17 - fraction_bits(x), A, false))
OP_EVALUATOR(half_rint, encode(x, rint(A)))
OP_EVALUATOR(half_product_sat, encode(x, within((A) * (B), 1)))
OP_EVALUATOR(half_fma_sat, encode(x, within(fused(x), 1)))
OP_EVALUATOR(half_least_size, with_both_signs(x, encode(x, fmin(fabs(A), fabs(B)))))
OP_EVALUATOR(half_most_size, with_both_signs(x, encode(x, fmax(fabs(A), fabs(B)))))
OP_EVALUATOR(half_greater, 0xffff * (A > B))
OP_EVALUATOR(half_one_if_at_least, encode(x, A >= B))
OP_EVALUATOR(pair_from_relu,
             not_negative(from_real(x, x->a)) << 16 | not_negative(from_real(x, x->b)))
OP_EVALUATOR(half_from, from_real(x, x->a))
OP_EVALUATOR(pair_from, from_real(x, x->a) << 16 | from_real(x, x->b))

// clang-format off
// On the host, rounding is a search among the codes, which are in the order of their values.
// `m` is the number of fraction bits. clang has later targets than sm_80 from version 16.
#define HALF(id, sig, set, evaluator, text, body, mode, arch, packs) \
  {id, sig, set, GROUP_HALF, evaluator, id, body, .ptx = (text), .variant = (mode), .support = "half", \
   .needs.sm = (arch), .needs.clang = (arch) > 80 ? 16 : 0, .lane = (packs)}
#define V(m, operand) "half_value(" #m ", " operand ")"
#define CODE(m, arguments) "half_code(" #m ", " arguments ")"

#define SCALAR_AND_PAIR(t, m, id, one, pair, evaluator, text, operands, body, arch) \
  HALF(t "_" id, one, TYPES(U16), evaluator, text "." t operands, body, m, arch, TYPE_VOID), \
  HALF(t "x2_" id, pair, TYPES(U32), evaluator, text "." t "x2" operands, body, m, arch, TYPE_U16)
// The sign of a clamped zero is not specified, so it is cleared.
#define CLAMPING(t, m, id, sig, evaluator, text, operands, body, arch) \
  HALF(t "x2_" id, sig, TYPES(U32), evaluator, "{ .reg .b32 x; " text "." t "x2 x, " operands \
       "; and.b32 %0, x, 0x7fff7fff; }", "({ int h = " body "; })", m, arch, TYPE_U16)
#define RELATION(t, m, id, evaluator, c, arch) \
  HALF(t "x2_" id, "I:HH", TYPES(U32), evaluator, "set." id ".u32." t "x2" TWO, "-(" V(m, "a") c V(m, "b") ")", m, arch, TYPE_U16), \
  HALF(t "_" id, "I:hh", TYPES(U16), evaluator, "{ .reg .pred p; setp." id "." t " p, %1, %2; selp.u32 %0, 65535, 0, p; }", \
       V(m, "a") c V(m, "b") " ? 65535 : 0", m, arch, TYPE_VOID)
#define FMA(m) CODE(m, V(m, "a") " * " V(m, "b") ", " V(m, "c"))
#define RANK(h) "(" h " & 0x8000 ? 0x7fff - " h " : " h ")"
#define BY_SIZE(t, m, id, evaluator, relation) SCALAR_AND_PAIR(t, m, id "_xorsign", "h:hh", "H:HH", evaluator, id ".xorsign.abs", TWO, \
  "((a & 0x7fff) " relation " (b & 0x7fff) ? a : b) & 0x7fff | (a ^ b) & 0x8000", 86)
#define RELU(m, operand) "(" operand " > 0 ? (unsigned)" CODE(m, operand) " : 0)"
#define NORMAL(h) "(" h " & 0x7c00 ? " h " : " h " & 0x8000)"
#define UNIT(e) e "; h & 0x8000 ? 0 : h > 0x3c00 ? 0x3c00 : h"
#define FORMAT(t, m, basic, full) \
  BY_SIZE(t, m, "min", half_least_size, "<"), BY_SIZE(t, m, "max", half_most_size, ">"), \
  HALF(t "x2_one_if_ge", "H:HH", TYPES(U32), half_one_if_at_least, "set.ge." t "x2." t "x2" TWO, \
       V(m, "a") " < " V(m, "b") " ? 0 : " CODE(m, "1"), m, full, TYPE_U16), \
  HALF(t "x2_gt", "I:HH", TYPES(U32), half_greater, "{ .reg .pred p, q; .reg .b32 x, y; setp.gt." t "x2 p|q, %1, %2; " \
       "selp.b32 x, 0xffff, 0, p; selp.b32 y, 0xffff0000, 0, q; or.b32 %0, x, y; }", "-(" V(m, "b") " < " V(m, "a") ")", m, full, TYPE_U16), \
  HALF(t "_rint", "h:h", TYPES(U16), half_rint, "cvt.rni." t "." t ONE, CODE(m, "__builtin_rint(" V(m, "a") ")"), m, full, TYPE_VOID), \
  HALF(t "_to_f64", "d:h", TYPES(U16), half_to_real, "cvt.f64." t ONE, V(m, "a"), m, full, TYPE_VOID), \
  HALF(t "_to_i16", "s:h", TYPES(U16), half_to_nearest, "cvt.rni.s16." t ONE, \
       "({ double v = __builtin_rint(" V(m, "a") "); " CLAMPED("v", "-32768", "32767") "; })", m, full, TYPE_VOID), \
  HALF(t "_to_u32", "I:h", TYPES(U16), half_to_integer, "cvt.rzi.u32." t ONE, \
       "({ double v = " V(m, "a") "; " CLAMPED("v", "0", "4294967295") "; })", m, full, TYPE_VOID), \
  HALF(t "x2_rz", "H:TT", TYPES(F32), pair_from, "cvt.rz." t "x2.f32" TWO, \
       "(unsigned)" CODE(m, "a, -0.0, false") " << 16 | " CODE(m, "b, -0.0, false"), (m) | TOWARD_ZERO, 80, TYPE_VOID), \
  HALF(t "x2_from_relu", "H:TT", TYPES(F32), pair_from_relu, "{ .reg .b32 x; cvt.rn.relu." t "x2.f32 x, %1, %2; and.b32 %0, x, 0x7fff7fff; }", \
       RELU(m, "a") " << 16 | " RELU(m, "b"), m, 80, TYPE_VOID), \
  SCALAR_AND_PAIR(t, m, "add", "h:hh", "H:HH", half_sum, "add.rn", TWO, CODE(m, V(m, "a") ", " V(m, "b")), full), \
  SCALAR_AND_PAIR(t, m, "sub", "h:hh", "H:HH", half_difference, "sub.rn", TWO, CODE(m, V(m, "a") ", -" V(m, "b")), full), \
  SCALAR_AND_PAIR(t, m, "mul", "h:hh", "H:HH", half_product, "mul.rn", TWO, CODE(m, V(m, "a") " * " V(m, "b")), full), \
  SCALAR_AND_PAIR(t, m, "fma", "h:hhh", "H:HHH", half_fma, "fma.rn", THREE, FMA(m), basic), \
  SCALAR_AND_PAIR(t, m, "neg", "h:h", "H:H", half_negative, "neg", ONE, "a ^ 0x8000", basic), \
  SCALAR_AND_PAIR(t, m, "abs", "h:h", "H:H", half_size, "abs", ONE, "a & 0x7fff", basic), \
  SCALAR_AND_PAIR(t, m, "min", "h:hh", "H:HH", half_min, "min", TWO, RANK("a") " < " RANK("b") " ? a : b", 80), \
  SCALAR_AND_PAIR(t, m, "max", "h:hh", "H:HH", half_max, "max", TWO, RANK("a") " > " RANK("b") " ? a : b", 80), \
  CLAMPING(t, m, "fma_relu", "H:HHH", half_fma_relu, "fma.rn.relu", "%1, %2, %3", FMA(m) "; h & 0x8000 ? 0 : h", 80), \
  RELATION(t, m, "lt", half_less, " < ", full), RELATION(t, m, "eq", half_equal, " == ", full), \
  HALF(t "_floor", "h:h", TYPES(U16), half_floor, "cvt.rmi." t "." t ONE, CODE(m, "__builtin_floor(" V(m, "a") ")"), m, full, TYPE_VOID), \
  HALF(t "_to_f32", "f:h", TYPES(U16), half_to_real, "cvt.f32." t ONE, V(m, "a"), m, full, TYPE_VOID), \
  HALF(t "_rn", "h:T", TYPES(F32), half_from, "cvt.rn." t ".f32" ONE, CODE(m, "a"), m, basic, TYPE_VOID), \
  HALF(t "_rz", "h:T", TYPES(F32), half_from, "cvt.rz." t ".f32" ONE, CODE(m, "a, -0.0, false"), (m) | TOWARD_ZERO, basic, TYPE_VOID), \
  HALF(t "x2_rn", "H:TT", TYPES(F32), pair_from, "cvt.rn." t "x2.f32" TWO, "(unsigned)" CODE(m, "a") " << 16 | " CODE(m, "b"), m, 80, TYPE_VOID)

const OpRow op_half_rows[] = {
  FORMAT("f16", 10, 0, 0),
  FORMAT("bf16", 7, 80, 90),
  CLAMPING("f16", 10, "add_sat", "H:HH", half_sum_sat, "add.rn.sat", "%1, %2",
           UNIT(CODE(10, V(10, "a") ", " V(10, "b"))), 0),
  CLAMPING("f16", 10, "mul_sat", "H:HH", half_product_sat, "mul.rn.sat", "%1, %2", UNIT(CODE(10, V(10, "a") " * " V(10, "b"))), 0),
  CLAMPING("f16", 10, "fma_sat", "H:HHH", half_fma_sat, "fma.rn.sat", "%1, %2, %3", UNIT(FMA(10)), 0),
  // A sum that is subnormal is exact, so it does not matter whether it is flushed before rounding.
  SCALAR_AND_PAIR("f16", 10 | FLUSH, "add_ftz", "h:hh", "H:HH", half_sum, "add.rn.ftz", TWO,
                  "({ int h = " CODE(10, V(10, NORMAL("a")) ", " V(10, NORMAL("b"))) "; " NORMAL("h") "; })", 0),
  SCALAR_AND_PAIR("f16", 10 | FLUSH, "neg_ftz", "h:h", "H:H", half_negative, "neg.ftz", ONE, NORMAL("a") " ^ 0x8000", 0),
  SCALAR_AND_PAIR("f16", 10 | FLUSH, "abs_ftz", "h:h", "H:H", half_size, "abs.ftz", ONE, NORMAL("a") " & 0x7fff", 0),
  HALF("f16x2_lt_ftz", "I:HH", TYPES(U32), half_less, "set.lt.ftz.u32.f16x2" TWO,
       "-(" V(10, NORMAL("a")) " < " V(10, NORMAL("b")) ")", 10 | FLUSH, 0, TYPE_U16),
  HALF("f16_to_bf16", "S:h", TYPES(U16), half_to_other, "cvt.rn.bf16.f16" ONE, CODE(7, V(10, "a")), 10, 90, TYPE_VOID),
  HALF("bf16_to_f16", "S:h", TYPES(U16), half_to_other, "cvt.rn.f16.bf16" ONE, CODE(10, V(7, "a")), 7, 90, TYPE_VOID),
  HALF("bf16_rn", "h:T", HALVES | TYPES_32 | TYPES(F64), half_from, "cvt.rn.bf16.$P" ONE, CODE(7, "a"), 7, 90, TYPE_VOID),
  HALF("f16_rn", "h:T", TYPES(I16) | TYPES_32 | TYPES(F64), half_from, "cvt.rn.f16.$P" ONE, CODE(10, "a"), 10, 0, TYPE_VOID),
  HALF("f16_to_i32", "i:h", TYPES(U16), half_to_integer, "cvt.rzi.s32.f16" ONE,
       "({ double v = " V(10, "a") "; v > 1e9 ? 0x7fffffff : v < -1e9 ? -0x7fffffff - 1 : (int)v; })", 10, 0, TYPE_VOID),
  {0},
};
// clang-format on
