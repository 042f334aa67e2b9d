// Floating-point arithmetic in all formats.
#include "ptx/interp/machine.h"
#include <math.h>

static guint64 quiet_bit(const RealFormat *format) {
  return (guint64)1 << (format->fraction_bits - 1);
}

Real float_source(Call *x, unsigned source, bool flush) {
  const RealFormat *format = &x->op->sources[source].type->format;
  Real number = real_decode(format, x->in[source]);
  if (number.kind == REAL_NAN && !(x->in[source] & quiet_bit(format)))
    x->signalling = true;
  if (flush && real_is_tiny(format, number))
    return (Real){.kind = REAL_ZERO, .negative = number.negative};
  return number;
}

// A signalling NaN may pass through as it is.
static guint64 some_nan(Call *x, const RealFormat *format) {
  guint64 sign = real_sign_bit(format);
  x->marks |= PTX_UNKNOWN;
  x->open |= sign;
  if (!format->no_infinity)
    x->open |= (quiet_bit(format) << x->signalling) - 1;
  return sign - 1;
}

static Real clamped_to_unit(Real number) {
  const Real one = real_from_integer(1);
  if (number.kind == REAL_NAN || number.negative)
    return real_from_integer(0);
  if (real_compare(number, one) == ORDER_GREATER)
    return one;
  return number;
}

guint64 float_result(Call *x, const RealFormat *format, Real number, bool flush, bool *rounded) {
  if (call_has(x, WORD_SAT))
    number = clamped_to_unit(number);
  if (number.kind == REAL_NAN)
    return some_nan(x, format);
  guint64 bits = real_encode(format, number, x->form->rounding, rounded);
  guint64 sign = bits & real_sign_bit(format);
  guint64 magnitude = bits ^ sign;
  if (flush && real_is_tiny(format, number)) {
    // PTX does not say whether it flushes before it rounds.
    if (magnitude >> format->fraction_bits)
      return call_unknown(x, bits);
    magnitude = 0;
  }
  if (call_has(x, WORD_SATFINITE))
    magnitude = MIN(magnitude, real_largest(format));
  if (!sign || !call_has(x, WORD_RELU))
    return sign | magnitude;
  if (!magnitude) { // Nor whether -0 counts as negative.
    x->open |= sign;
    x->marks |= PTX_UNKNOWN;
  }
  return 0;
}

static Real source(Call *x, unsigned index) {
  return float_source(x, index, call_has(x, WORD_FTZ));
}

static guint64 result_rounded(Call *x, Real number, bool *rounded) {
  return float_result(x, &x->form->types[0]->format, number, call_has(x, WORD_FTZ), rounded);
}

static guint64 result(Call *x, Real number) { return result_rounded(x, number, &(bool){false}); }

static guint64 inexact(Call *x, guint64 bits) {
  x->open = G_MAXUINT64;
  x->marks |= PTX_INEXACT;
  return bits;
}

static Real negated(Real number) {
  number.negative = !number.negative;
  return number;
}

static guint64 sum_with(Call *x, Real b) {
  guint64 bits = result(x, real_add(source(x, 0), b, x->form->rounding));
  if (x->has_product && !x->form->rounds)
    return inexact(x, bits);
  return bits;
}

static guint64 add(Call *x) { return sum_with(x, source(x, 1)); }
static guint64 subtract(Call *x) { return sum_with(x, negated(source(x, 1))); }

// Fusing a product that is exact changes nothing.
static guint64 multiply(Call *x) {
  Real product = real_multiply(source(x, 0), source(x, 1));
  bool rounded = call_has(x, WORD_FTZ) && real_is_tiny(&x->form->types[0]->format, product);
  guint64 bits = result_rounded(x, product, &rounded);
  if (rounded && !x->form->rounds)
    x->marks |= MARK_PRODUCT;
  return bits;
}

static guint64 multiply_add(Call *x) {
  Real product = real_multiply(source(x, 0), source(x, 1));
  return result(x, real_add(product, source(x, 2), x->form->rounding));
}

static guint64 divide(Call *x) { return result(x, real_divide(source(x, 0), source(x, 1))); }
static guint64 root(Call *x) { return result(x, real_root(source(x, 0))); }

static guint64 reciprocal(Call *x) {
  return result(x, real_divide(real_from_integer(1), source(x, 0)));
}

static guint64 with_sign(Call *x, Real number, bool negative) {
  if (x->has_product)
    x->marks |= MARK_PRODUCT;
  number.negative = negative;
  return result(x, number);
}

static guint64 absolute(Call *x) { return with_sign(x, source(x, 0), false); }

static guint64 negate(Call *x) {
  Real number = source(x, 0);
  return with_sign(x, number, !number.negative);
}

static guint64 copy_sign(Call *x) {
  guint64 sign = real_sign_bit(&x->form->types[0]->format);
  return (x->a & sign) | (x->b & ~sign);
}

// `wanted` is the order that the chosen one has to the other.
static Real choose(const Call *x, Real a, Real b, unsigned wanted) {
  unsigned order = real_compare(a, b);
  if (order == ORDER_NONE)
    return (a.kind == REAL_NAN) == call_has(x, WORD_NAN) ? a : b;
  if (order == ORDER_EQUAL)
    order = a.negative ? ORDER_LESS : ORDER_GREATER;
  return order == wanted ? a : b;
}

static guint64 extreme(Call *x) {
  Real best = {0};
  bool signs = false;
  for (unsigned i = 0; i < x->op->source_count; i++) {
    Real number = source(x, i);
    signs ^= number.negative;
    if (number.kind == REAL_NAN && call_has(x, WORD_XORSIGN)) {
      x->open |= real_sign_bit(&x->form->types[0]->format);
      x->marks |= PTX_UNKNOWN;
    }
    number.negative &= !call_has(x, WORD_ABS);
    best = i ? choose(x, best, number, (unsigned)x->form->row->variant) : number;
  }
  if (call_has(x, WORD_XORSIGN))
    best.negative = signs;
  return result(x, best);
}

static guint64 test_class(Call *x) {
  Real number = source(x, 0);
  bool is_finite = number.kind == REAL_ZERO || number.kind == REAL_FINITE;
  bool is_subnormal = real_is_tiny(&x->form->types[0]->format, number);
  if (call_has(x, WORD_FINITE))
    return is_finite;
  if (call_has(x, WORD_INFINITE))
    return number.kind == REAL_INFINITE;
  if (call_has(x, WORD_NUMBER))
    return number.kind != REAL_NAN;
  if (call_has(x, WORD_NOTANUMBER))
    return number.kind == REAL_NAN;
  if (call_has(x, WORD_NORMAL)) // PTX counts zeros among them.
    return is_finite && !is_subnormal;
  return is_subnormal;
}

// Approximations. The run goes on with a value that is closer than a GPU's.

static double inverse(double number) { return 1 / number; }
static double inverse_root(double number) { return 1 / sqrt(number); }

enum { INVERSE, ROOT, INVERSE_ROOT, SINE, COSINE, LOGARITHM, POWER, TANH };

static guint64 approximate(Call *x) {
  static double (*const functions[])(double) = {
      [INVERSE] = inverse, [ROOT] = sqrt,  [INVERSE_ROOT] = inverse_root,
      [SINE] = sin,        [COSINE] = cos, [LOGARITHM] = log2,
      [POWER] = exp2,      [TANH] = tanh};
  // With .ftz.f64, only the upper words count.
  guint64 kept = G_MAXUINT64 << (32 * (call_bits(x) == 64 && call_has(x, WORD_FTZ)));
  x->a &= kept;
  if (call_bits(x) < 64 && source(x, 0).kind == REAL_NAN) // However rough it is, a NaN gives a NaN.
    return result(x, source(x, 0));
  double number = functions[x->form->row->variant](real_to_double(source(x, 0)));
  return inexact(x, result(x, real_from_double(number)) & kept);
}

static guint64 divide_approximately(Call *x) {
  if (source(x, 0).kind == REAL_NAN || source(x, 1).kind == REAL_NAN)
    return divide(x);
  Real inverted = real_divide(real_from_integer(1), source(x, 1));
  if (!call_has(x, WORD_APPROX) || !real_is_tiny(&x->form->types[0]->format, inverted))
    return inexact(x, divide(x));
  inverted = (Real){.kind = REAL_ZERO, .negative = inverted.negative};
  return inexact(x, result(x, real_multiply(source(x, 0), inverted)));
}

// clang-format off
#define HALVES "f16|f16x2"
#define BRAINS "bf16|bf16x2"
#define BASIC(opcode, function) \
  PURE(opcode, ROUNDINGS "? ftz? sat? f32", "T=TT", function), \
  PURE(opcode, ROUNDINGS "? f64", "T=TT", function), \
  PURE(opcode, "rn? ftz? sat? " HALVES, "T=TT", function), \
  PURE(opcode, "rn? " BRAINS, "T=TT", function), \
  PURE(opcode, ROUNDINGS "? ftz? f32x2", "T=TT", function)
#define ROUNDED(opcode, letters, function) \
  PURE(opcode, ROUNDINGS " ftz? f32", letters, function), PURE(opcode, ROUNDINGS " f64", letters, function)
#define SIGN(opcode, function) \
  PURE(opcode, "ftz? f32|" HALVES, "T=T", function), PURE(opcode, "f64|" BRAINS, "T=T", function)
#define EXTREME(opcode, order) \
  PURE(opcode, "ftz? NaN? abs? f32", "T=TTT?", extreme, .variant = (order)), \
  PURE(opcode, "f64", "T=TT", extreme, .variant = (order)), \
  PURE(opcode, "ftz? NaN? " HALVES "|" BRAINS, "T=TT", extreme, .variant = (order)), \
  PURE(opcode, "ftz? NaN? xorsign abs f32|" HALVES "|" BRAINS, "T=TT", extreme, .variant = (order))
#define APPROXIMATE(opcode, words, function) PURE(opcode, "approx " words, "T=T", approximate, .variant = (function))

const Row float_rows[] = {
  BASIC("add", add), BASIC("sub", subtract), BASIC("mul", multiply),
  PURE("add", ROUNDINGS "? sat? f32 f16|bf16", "T=UT", add),
  PURE("sub", ROUNDINGS "? sat? f32 f16|bf16", "T=UT", subtract),
  PURE("fma", ROUNDINGS " ftz? sat? f32", "T=TTT", multiply_add),
  PURE("fma", ROUNDINGS " f64", "T=TTT", multiply_add),
  PURE("fma", "rn ftz? sat|relu? " HALVES, "T=TTT", multiply_add),
  PURE("fma", "rn relu? " BRAINS, "T=TTT", multiply_add),
  PURE("fma", ROUNDINGS " ftz? f32x2", "T=TTT", multiply_add),
  PURE("fma", ROUNDINGS " sat? f32 f16|bf16", "T=UUT", multiply_add),
  PURE("mad", ROUNDINGS " ftz? sat? f32", "T=TTT", multiply_add),
  PURE("mad", ROUNDINGS " f64", "T=TTT", multiply_add),
  ROUNDED("div", "T=TT", divide), ROUNDED("rcp", "T=T", reciprocal), ROUNDED("sqrt", "T=T", root),
  SIGN("abs", absolute), SIGN("neg", negate),
  EXTREME("min", ORDER_LESS), EXTREME("max", ORDER_GREATER),
  PURE("copysign", "f32|f64", "T=TT", copy_sign, .flow = FLOW_BITS),
  PURE("testp", "finite|infinite|number|notanumber|normal|subnormal f32|f64", "p=T", test_class),
  PURE("div", "approx|full ftz? f32", "T=TT", divide_approximately),
  APPROXIMATE("rcp", "ftz? f32|f64", INVERSE),
  APPROXIMATE("sqrt", "ftz? f32", ROOT),
  APPROXIMATE("rsqrt", "ftz? f32|f64", INVERSE_ROOT),
  APPROXIMATE("sin", "ftz? f32", SINE),
  APPROXIMATE("cos", "ftz? f32", COSINE),
  APPROXIMATE("lg2", "ftz? f32", LOGARITHM),
  APPROXIMATE("ex2", "ftz? f32|" HALVES "|" BRAINS, POWER),
  APPROXIMATE("tanh", "f32|" HALVES "|" BRAINS, TANH),
  {0},
};
// clang-format on
