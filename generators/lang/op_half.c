// f16 and bf16, alone and in pairs. They are held as bits in integers and worked on by inline PTX,
// so that no header is needed. No operand or result may be a NaN, whose bits are not specified.
//
// The variant is the number of fraction bits, with TOWARD_ZERO for a conversion that truncates.
#include "generators/lang/op_ptx.h"
#include "generators/lang/op_rich.h"
#include <math.h>

enum { TOWARD_ZERO = 16, SIGN = 0x8000, USUAL_NAN = 0x7fff };

static int fraction_bits(const OpCall *x) { return x->variant & 15; }
static int bias(const OpCall *x) { return (1 << (14 - fraction_bits(x))) - 1; }
static Value infinity(const OpCall *x) { return SIGN - (1u << fraction_bits(x)); }

static double decode(OpCall *x, Operand operand) {
  Value size = operand.u & (SIGN - 1);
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
  return sign | MIN(size, infinity(x) - truncates);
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
OP_EVALUATOR(half_to_integer, (int64_t)CLAMP(trunc(A), INT32_MIN, INT32_MAX))
OP_EVALUATOR(half_from, from_real(x, x->a))
OP_EVALUATOR(pair_from, from_real(x, x->a) << 16 | from_real(x, x->b))

// clang-format off
// On the host, rounding is a search among the codes, which are in the order of their values.
// `m` is the number of fraction bits. clang knows sm_90 from version 16.
#define HALF(id, sig, set, evaluator, text, body, mode, arch, packs) \
  {id, sig, set, GROUP_HALF, evaluator, id, body, .ptx = (text), .variant = (mode), .support = "half", \
   .needs.sm = (arch), .needs.clang = (arch) >= 90 ? 16 : 0, .lane = (packs)}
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
#define FORMAT(t, m, basic, full) \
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
           CODE(10, V(10, "a") ", " V(10, "b")) "; h & 0x8000 ? 0 : h > 0x3c00 ? 0x3c00 : h", 0),
  HALF("f16_rn", "h:T", TYPES(I16) | TYPES_32 | TYPES(F64), half_from, "cvt.rn.f16.$P" ONE, CODE(10, "a"), 10, 0, TYPE_VOID),
  HALF("f16_to_i32", "i:h", TYPES(U16), half_to_integer, "cvt.rzi.s32.f16" ONE,
       "({ double v = " V(10, "a") "; v > 1e9 ? 0x7fffffff : v < -1e9 ? -0x7fffffff - 1 : (int)v; })", 10, 0, TYPE_VOID),
  {0},
};
// clang-format on
