// Random values. Wrong code shows at the edges of a type and of its bytes and halves.
#include "generators/families/gen.h"
#include <float.h>
#include <math.h>

static Value random_bits(Gen *g) {
  Value high = g_rand_int(g->rand);
  return high << 32 | g_rand_int(g->rand);
}

static Value either_sign(Gen *g, Value value) { return gen_chance(g, 0.35) ? -value : value; }

static Value near_power(Gen *g, unsigned bits) {
  unsigned power;
  if (gen_chance(g, 0.6)) {
    power = 8 * gen_between(g, 1, bits / 8);
    power -= gen_below(g, 2);
  } else {
    power = gen_below(g, bits);
  }
  Value exact = power < 64 ? (Value)1 << power : 0;
  return either_sign(g, exact + gen_below(g, 3) - 1);
}

static Value edges_in_parts(Gen *g, unsigned part) {
  Value value = 0, top = (Value)1 << (part - 1);
  for (unsigned at = 0; at < 64; at += part) {
    const Value edges[] = {0, 1, top - 1, top, top + 1, 2 * top - 1, g_rand_int(g->rand)};
    value |= (GEN_PICK(g, edges) & (2 * top - 1)) << at;
  }
  return value;
}

static Value integer(Gen *g, unsigned bits) {
  static const double wild[] = {3, 2, 3, 2, 1, 4}, tame[] = {3, 2, 0, 0, 0, 0};
  switch (gen_weighted(g, g->tame ? tame : wild, G_N_ELEMENTS(wild))) {
  case 0:
    return either_sign(g, gen_below(g, 9));
  case 1:
    return either_sign(g, gen_below(g, 300));
  case 2:
    return near_power(g, bits);
  case 3:
    return edges_in_parts(g, 8u << gen_below(g, bits / 32 + 1));
  case 4: {
    unsigned dropped = gen_below(g, 64);
    return either_sign(g, random_bits(g) >> dropped);
  }
  default:
    return random_bits(g);
  }
}

static double magnitude(Gen *g, Type type) {
  static const struct {
    double edges[12];
    unsigned exponents;
  } formats[] = {
      {{0, 0.5, 1, 0.1, 1e-5, FLT_MIN, FLT_TRUE_MIN, FLT_MAX, 0x1p24, 0x1p31, 0x1p32, 0x1p63}, 126},
      {{0, 0.5, 1, 0.1, 1e-5, DBL_MIN, DBL_TRUE_MIN, DBL_MAX, 0x1p53, 0x1p31, 0x1p32, 0x1p63},
       1022},
  };
  unsigned style = gen_below(g, g->tame ? 2 : 5);
  if (style == 0)
    return gen_below(g, 64) / 4.0;
  if (style == 2)
    return GEN_PICK(g, formats[type - TYPE_F32].edges);
  unsigned spread = style < 4 ? 12 : formats[type - TYPE_F32].exponents;
  int exponent = (int)gen_below(g, 2 * spread) - (int)spread;
  return ldexp(1 + g_rand_double(g->rand), exponent);
}

Value gen_constant(Gen *g, Type type) {
  if (!type_is_float(type))
    return type_wrap(type, integer(g, MAX(type_bits(type), 8)));
  double real = magnitude(g, type);
  return type_from_real(type, gen_chance(g, 0.4) ? -real : real);
}

Node *gen_literal(Gen *g, Type type) {
  if (type_is_rich(type))
    return gen_rich_literal(g, type);
  return node_const(g->kernel, type, gen_constant(g, type));
}

Value gen_value(Gen *g, Type type) {
  if (type_is_float(type) && !g->tame && gen_chance(g, 0.01))
    return type_from_real(type, gen_chance(g, 0.5) ? INFINITY : -INFINITY);
  return gen_constant(g, type);
}

// Any count of bits, a little too large at times, or else one at the end of a byte.
static Value bit_count(Gen *g, unsigned bits) {
  if (gen_chance(g, 0.6))
    return gen_below(g, bits + 2);
  unsigned whole_bytes = 8 * gen_between(g, 1, bits / 8);
  return whole_bytes - gen_chance(g, 0.3);
}

Node *gen_operand_constant(Gen *g, const Op *op, unsigned operand) {
  Type type = op->operands[operand];
  if (type_is_rich(type))
    return gen_rich_literal(g, type);
  Value value = gen_constant(g, type);
  if (op_role(op, operand) == 'n')
    value = bit_count(g, type_bits(op->type));
  if (op_role(op, operand) == 'p')
    value = gen_below(g, 0x10000);
  return node_const(g->kernel, type, value);
}
