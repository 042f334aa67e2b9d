// __half, __nv_bfloat16, their pairs and the 8-bit floats, as CUDA's headers have them.
//
// A NaN may be anywhere, and all are alike. A product is always __hmul_rn, since an assembler may
// fuse that of `a * b` with a sum whatever the front end was told. There is no division or square
// root, which the headers approximate.
#include "generators/lang/op_rich.h"
#include <math.h>

enum { FULL_SM = 80, E4M3_NAN = 0x7f, E4M3_HIGHEST = 0x7e, E5M2_HIGHEST = 0x7b, FP8_SIGN = 0x80 };

static int fraction_bits(Type type) { return type_lane(type) == TYPE_F16 ? 10 : 7; }

// Each 8-bit float is some of the bits of an f16.
double op_real(Type type, Value bits) {
  if (type_is_float(type))
    return type_to_real(type, bits);
  if (type == TYPE_E5M2)
    return op_half_real(10, bits << 8);
  if (type != TYPE_E4M3)
    return op_half_real(fraction_bits(type), bits);
  Value size = bits & (FP8_SIGN - 1);
  if (size == E4M3_NAN)
    return NAN;
  return 256 * op_half_real(10, (bits & FP8_SIGN) << 8 | size << 7);
}

// The nearest code, or of two the even one. What is too large becomes the highest number.
static Value fp8_bits(Type type, double real) {
  if (isnan(real))
    return E4M3_NAN;
  Value highest = type == TYPE_E4M3 ? E4M3_HIGHEST : E5M2_HIGHEST, code = 0;
  for (Value step = FP8_SIGN / 2; step > 0; step /= 2)
    if (code + step <= highest && op_real(type, code + step) <= fabs(real))
      code += step;
  if (code < highest) {
    double middle = (op_real(type, code) + op_real(type, code + 1)) / 2;
    code += fabs(real) > middle || (fabs(real) == middle && code % 2);
  }
  return signbit(real) ? code | FP8_SIGN : code;
}

static Value rounded(Type type, double real) {
  if (type_is_float(type))
    return type_from_real(type, real);
  if (type_bits(type) == 8)
    return fp8_bits(type, real);
  return op_half_bits(fraction_bits(type), real, false);
}

#define A op_real(x->type, x->a.u)
#define B op_real(x->type, x->b.u)
#define REAL_EVALUATOR(name, expression) OP_EVALUATOR(name, rounded(x->result, expression))

// The variant is 1 for the greater. A number wins over a NaN, and -0 is below 0.
static Value extreme(OpCall *x) {
  if (isnan(A))
    return x->b.u;
  if (isnan(B))
    return x->a.u;
  bool is_below = A < B || (A == B && x->a.u > x->b.u);
  return is_below != x->variant ? x->a.u : x->b.u;
}

static Value to_integer(OpCall *x) {
  if (isnan(A))
    return 0;
  return (Value)(int64_t)CLAMP(trunc(A), INT32_MIN, INT32_MAX);
}

static Wide pair_from_floats(WholeCall *x) {
  for (unsigned i = 0; i < 2; i++)
    x->operands[i] = rounded(type_lane(x->op->result), op_real(TYPE_F32, (Value)x->operands[i]));
  return op_make(x);
}

REAL_EVALUATOR(sum, A + B)
REAL_EVALUATOR(difference, A - B)
REAL_EVALUATOR(product, (A) * (B))
REAL_EVALUATOR(negative, -A)
REAL_EVALUATOR(size, fabs(A))
REAL_EVALUATOR(down, floor(A))
REAL_EVALUATOR(nearest_even, rint(A))
REAL_EVALUATOR(one_if_less, A < B)
REAL_EVALUATOR(converted, A)
REAL_EVALUATOR(from_integer, (double)x->a.s)
OP_EVALUATOR(truncated, op_half_bits(fraction_bits(x->result), A, true))
OP_EVALUATOR(fused, op_half_fma(fraction_bits(x->type), x->a.u, x->b.u, x->c.u))
OP_EVALUATOR(less, A < B)
OP_EVALUATOR(at_least, A >= B)
OP_EVALUATOR(equal, A == B)
OP_EVALUATOR(unequal, A != B)

// In `cuda`, * stands for "half" or "bfloat16". `body` is for the host, and as for op_each_lane.
// There, `round` gives the lane's type.
// clang-format off
#define ROW(id, sig, evaluator, text, host, ...) \
  {id, sig, .evaluate = (evaluator), .cuda = (text), .body = (host), __VA_ARGS__}
#define FUNCTION(id, sig, evaluator, text, host) ROW(id, sig, evaluator, text, host, .binding = BIND_CALL)
#define COMPARE(id, evaluator, text) ROW(id, "B:TT", evaluator, "$0 " text " $1", "real(a) " text " real(b)", .binding = BIND_COMPARE)
#define WHOLE(id, sig, evaluator, choice, text, host) \
  {id, sig, .evaluate_whole = (evaluator), .variant = (choice), .cuda = (text), .body = (host)}
#define ARITHMETIC(two) \
  ROW("add", "T:TT", sum, "$0 + $1", "round(real(a#), real(b#))", .binding = BIND_SUM, .commutes = true), \
  ROW("sub", "T:TT", difference, "$0 - $1", "round(real(a#), -real(b#))", .binding = BIND_SUM), \
  ROW("neg", "T:T", negative, "-$0", "round(-real(a#))", .binding = BIND_UNARY), \
  FUNCTION("mul", "T:TT", product, "__hmul" two "_rn", "round(real(a#) * real(b#))"), \
  FUNCTION("fma", "T:TTT", fused, "__hfma" two, "round(real(a#) * real(b#), real(c#))"), \
  FUNCTION("abs", "T:T", size, "__habs" two, "round(__builtin_fabs(real(a#)))"), \
  FUNCTION("floor", "T:T", down, "h" two "floor", "round(__builtin_floor(real(a#)))"), \
  FUNCTION("rint", "T:T", nearest_even, "h" two "rint", "round(__builtin_rint(real(a#)))"), \
  ROW("min", "T:TT", extreme, "__hmin" two, "extreme(a#, b#, -1)", .needs.sm = FULL_SM), \
  ROW("max", "T:TT", extreme, "__hmax" two, "extreme(a#, b#, 1)", .needs.sm = FULL_SM, .variant = 1)

static const OpRow scalar_rows[] = {
  ARITHMETIC(""),
  COMPARE("lt", less, "<"), COMPARE("ge", at_least, ">="), COMPARE("eq", equal, "=="), COMPARE("ne", unequal, "!="),
  FUNCTION("to_f32", "f:T", converted, "__*2float", "real(a)"),
  FUNCTION("int_rz", "i:T", to_integer, "__*2int_rz",
           "real(a) != real(a) ? 0 : (int)__builtin_fmax(__builtin_fmin(real(a), 0x7fffffff), -0x1p31)"),
  FUNCTION("float_rn", "T:f", converted, "__float2*_rn", "round(a)"),
  FUNCTION("float_rz", "T:f", truncated, "__float2*_rz", "round(a, -0.0, false)"),
  FUNCTION("double_rn", "T:d", converted, "__double2*", "round(a)"),
  FUNCTION("int_rn", "T:i", from_integer, "__int2*_rn", "round(a)"),
};

static const OpRow pair_rows[] = {
  ARITHMETIC("2"),
  FUNCTION("below", "T:TT", one_if_less, "__hlt2", "round(real(a#) < real(b#))"),
  FUNCTION("splat", "T:E", op_same_lane, "__*2*2", "a"),
  WHOLE("make", "T:EE", op_make, 0, "__halves2*2", "return {a, b};"),
  WHOLE("floats_rn", "T:ff", pair_from_floats, 0, "__floats2*2_rn", "return {round(a), round(b)};"),
  WHOLE("lane0", "E:T", op_pick_lane, 0, "__low2*", "return a.x;"),
  WHOLE("lane1", "E:T", op_pick_lane, 1, "__high2*", "return a.y;"),
  WHOLE("reverse", "T:T", op_shuffle, 0x01, "__lowhigh2highlow", "return {a.y, a.x};"),
  WHOLE("zip", "T:TT", op_shuffle, 0x20, "__lows2*2", "return {a.x, b.x};"),
  WHOLE("highs", "T:TT", op_shuffle, 0x31, "__highs2*2", "return {a.y, b.y};"),
};
// clang-format on

static const char *replaced(const char *text, const char *old, const char *new) {
  g_autoptr(GString) copy = g_string_new(text);
  g_string_replace(copy, old, new, 0);
  return g_intern_string(copy->str);
}

static const char *stem_of(Type type) { return type_lane(type) == TYPE_F16 ? "half" : "bfloat16"; }

static void add_half_row(GArray *rows, Type type, OpRow row) {
  row.supplier = SUPPLIER_HEADER;
  row.cuda = replaced(row.cuda, "*", stem_of(type));
  row.body = replaced(row.body, "round(", op_text("half_of<%d>(", fraction_bits(type)));
  if (row.evaluate)
    row.body = op_each_lane(type, row.body);
  if (type_lane(type) == TYPE_BF16)
    row.needs.sm = FULL_SM;
  op_add_row(rows, type, row);
}

static void add_half_rows(GArray *rows, Type scalar, Type pair) {
  for (size_t i = 0; i < G_N_ELEMENTS(scalar_rows); i++)
    add_half_row(rows, scalar, scalar_rows[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(pair_rows); i++)
    add_half_row(rows, pair, pair_rows[i]);
  op_add_carrier_rows(rows, scalar,
                      (OpRow){.cuda = op_text("__%s_as_ushort", stem_of(scalar)),
                              .supplier = SUPPLIER_HEADER,
                              .body = "return a.bits;"},
                      (OpRow){.cuda = op_text("__ushort_as_%s", stem_of(scalar)),
                              .supplier = SUPPLIER_HEADER,
                              .body = "return {a};"});
  op_add_copying_rows(rows, pair, SUPPLIER_NONE);
}

// They have only constructors and conversions.
static void add_fp8_rows(GArray *rows, Type type) {
  static const Type wider[] = {TYPE_F16, TYPE_F32, TYPE_F64};
  for (size_t i = 0; i < G_N_ELEMENTS(wider); i++) {
    OpRow row = {op_text("to_%s", type_info[type].name), "O:T", .other = type,
                 .evaluate = converted, .cuda = type_info[type].c};
    op_add_row(rows, wider[i], row);
    row.name = op_text("to_%s", type_info[wider[i]].name);
    row.other = wider[i];
    row.cuda = op_text("(%s)$0", type_info[wider[i]].c);
    row.binding = BIND_UNARY;
    op_add_row(rows, type, row);
  }
  op_add_copying_rows(rows, type, SUPPLIER_NONE);
}

void op_add_small_float_rows(GArray *rows) {
  add_half_rows(rows, TYPE_F16, TYPE_F16X2);
  add_half_rows(rows, TYPE_BF16, TYPE_BF16X2);
  add_fp8_rows(rows, TYPE_E4M3);
  add_fp8_rows(rows, TYPE_E5M2);
}
