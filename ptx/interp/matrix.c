// What tensor cores compute. PTX gives neither the order of a float sum nor its rounding, and the
// hardware lines all terms up with the largest and cuts off the bits that then fall too low. So a
// sum is exact only if all its terms are multiples of one unit, and their sizes add up to so few
// units that no order and no cut can lose one. 3 - 0.5 + 8 has 23 units of 0.5, which take 5 bits.
#include "ptx/interp/matrix.h"
#include <math.h>

enum {
  LANES = 32,
  WIDE_MARGIN = 2,         // The low bits of an f32 or f64 sum that are not trusted.
  SUM_BITS_OF_EIGHTS = 12, // The bits that a sum of 8-bit floats is trusted to keep.
  TF32_IGNORED_BITS = 13,
};

static const Type *element_type(const Form *form, MatrixRole role) {
  const Type *const *types = form->types;
  if (!types[1] || role == MATRIX_D)
    return types[0];
  if (types[2])
    return types[1 + role];
  // wmma.mma of f16 names only the types of D and C.
  if (role == MATRIX_C)
    return types[1];
  return form_type("f16");
}

Fragment matrix_fragment(const Form *form, MatrixRole role) {
  Fragment fragment = {role, element_type(form, role), form->shape.m, .columns = form->shape.n};
  if (role == MATRIX_A)
    fragment.columns = form->shape.k;
  if (role == MATRIX_B)
    fragment.rows = form->shape.k;
  fragment.packed = MAX(32 / fragment.type->bits, 1);
  fragment.registers = fragment.rows * fragment.columns / fragment.packed / LANES;
  fragment.by_columns = form->by_columns[role == MATRIX_B && form->layouts == 2];
  fragment.is_opaque = g_str_equal(form->row->name, "wmma");
  if (fragment.is_opaque && role < MATRIX_C && fragment.type == form_type("f16"))
    fragment.registers = 8;
  return fragment;
}

// An element of A, B or C, or a product of two.
typedef struct {
  double number;
  int unit;   // The exponent of its lowest bit that is set.
  bool rough; // The hardware may take it for another number.
} Term;

static Term term_of(const Type *type, bool is_tf32, guint64 bits) {
  if (type->kind != KIND_FLOAT)
    return (Term){.number = (double)integer_of(type, bits, type->bits)};
  Term term = {0};
  if (is_tf32) {
    term.rough = bits & low_mask(TF32_IGNORED_BITS);
    bits >>= TF32_IGNORED_BITS;
  }
  Real real = real_decode(&type->format, bits);
  term.number = real_to_double(real);
  if (real.kind == REAL_FINITE)
    term.unit = real.exponent + __builtin_ctzll((guint64)real.significand);
  term.rough |= !isfinite(term.number) || real_is_tiny(&type->format, real);
  return term;
}

static Term *terms_of(const Form *form, MatrixRole role, const Value *values) {
  const Fragment fragment = matrix_fragment(form, role);
  unsigned size = fragment.rows * fragment.columns;
  bool is_tf32 = fragment.type == form_type("tf32");
  Term *terms = g_new0(Term, size);
  for (unsigned i = 0; i < size; i++)
    terms[i] = term_of(fragment.type, is_tf32, values[i].bits);
  return terms;
}

typedef struct {
  double total;
  double above, below; // The sums of the positive and of the negative terms.
  int unit;            // The least of any term that is not zero.
  bool rough;
  bool has_positive; // Some term's sign is +, even if it is a zero.
} Sum;

static void add_term(Sum *sum, Term term) {
  sum->total += term.number;
  sum->rough |= term.rough;
  sum->has_positive |= !signbit(term.number);
  if (term.number > 0)
    sum->above += term.number;
  if (term.number < 0)
    sum->below += term.number;
  if (term.number != 0)
    sum->unit = MIN(sum->unit, term.unit);
}

static Term product_of(const Form *form, const Term *a, const Term *b) {
  if (form->has[WORD_XOR])
    return (Term){.number = a->number != b->number};
  double product = a->number * b->number;
  bool underflows = product == 0 && a->number != 0 && b->number != 0;
  return (Term){product, a->unit + b->unit, a->rough || b->rough || underflows};
}

// PTX does not say whether a partial sum saturates.
static Value integer_sum(const Form *form, const Sum *sum) {
  if (!form->has[WORD_SATFINITE])
    return value_exact((guint32)(gint64)sum->total);
  guint32 clamped = (guint32)(gint32)CLAMP(sum->total, G_MININT32, G_MAXINT32);
  bool may_saturate = sum->above > G_MAXINT32 || sum->below < G_MININT32;
  if (may_saturate && sum->above != 0 && sum->below != 0)
    return value_unknown(clamped);
  return value_exact(clamped);
}

// The narrowest that a sum may pass through, with the bits that it surely keeps.
static RealFormat format_of_sums(const Form *form) {
  RealFormat format = element_type(form, MATRIX_D)->format;
  const Type *addend = element_type(form, MATRIX_C);
  if (addend->format.fraction_bits < format.fraction_bits)
    format = addend->format;
  if (format.fraction_bits > form_type("f16")->format.fraction_bits)
    format.fraction_bits -= WIDE_MARGIN;
  if (element_type(form, MATRIX_A)->bits == 8)
    format.fraction_bits = MIN(format.fraction_bits, SUM_BITS_OF_EIGHTS - 1);
  return format;
}

static bool is_exact(const RealFormat *format, const Sum *sum) {
  double size = sum->above - sum->below;
  if (sum->rough || !isfinite(size))
    return false;
  if (size == 0)
    return true;
  int highest = (1 << (format->exponent_bits - 1)) - 1;
  int top = ilogb(size);
  return sum->unit > -highest && top <= highest && top - sum->unit <= (int)format->fraction_bits;
}

static Value float_sum(const Form *form, const RealFormat *narrowest, const Sum *sum) {
  const RealFormat *format = &form->types[0]->format;
  bool rounded = false;
  Value result =
      value_exact(real_encode(format, real_from_double(sum->total), form->rounding, &rounded));
  if (!is_exact(narrowest, sum))
    result.open = G_MAXUINT64;
  else if (sum->total == 0 && (!sum->has_positive || form->rounding == ROUND_DOWN))
    result.open = real_sign_bit(format); // IEEE 754 may make it -0, and the hardware need not.
  if (result.open)
    result.marks = PTX_INEXACT;
  return result;
}

// An integer that is multiplied by 0 does not matter. A float may be a NaN.
static void depend_on_factor(const Form *form, Value *doubt, const Value *factor,
                             const Value *other) {
  bool is_dropped = form->types[0]->kind != KIND_FLOAT && !form->has[WORD_XOR];
  if (!is_dropped || other->bits || other->open)
    value_depend(doubt, factor);
}

Value *matrix_multiply(const Form *form, const Value *a, const Value *b, const Value *c) {
  g_autofree Term *left = terms_of(form, MATRIX_A, a);
  g_autofree Term *right = terms_of(form, MATRIX_B, b);
  g_autofree Term *addends = terms_of(form, MATRIX_C, c);
  const RealFormat narrowest = format_of_sums(form);
  unsigned n = form->shape.n;
  unsigned k = form->shape.k;
  Value *d = g_new(Value, (size_t)form->shape.m * n);
  for (unsigned at = 0; at < form->shape.m * n; at++) {
    Sum sum = {.unit = G_MAXINT};
    Value doubt = {0};
    add_term(&sum, addends[at]);
    value_depend(&doubt, &c[at]);
    for (unsigned i = 0; i < k; i++) {
      unsigned in_a = at / n * k + i;
      unsigned in_b = i * n + at % n;
      add_term(&sum, product_of(form, &left[in_a], &right[in_b]));
      if (!a[in_a].open && !b[in_b].open)
        continue;
      depend_on_factor(form, &doubt, &a[in_a], &b[in_b]);
      depend_on_factor(form, &doubt, &b[in_b], &a[in_a]);
    }
    if (form->types[0]->kind == KIND_FLOAT)
      d[at] = float_sum(form, &narrowest, &sum);
    else
      d[at] = integer_sum(form, &sum);
    value_depend(&d[at], &doubt);
  }
  return d;
}
