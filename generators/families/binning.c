// Particles into cells: remainders and quotients, float and integer, truncating and flooring, that
// feed bounds-checked gathers.
#include "generators/families/gen.h"

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 3,   [GROUP_MULTIPLY] = 1.5,  [GROUP_DIVIDE] = 1.5, [GROUP_BITWISE] = 0.7,
    [GROUP_SHIFT] = 1, [GROUP_SELECT] = 1.5,    [GROUP_ORDER] = 1.5,  [GROUP_CAST] = 1.5,
    [GROUP_FLOAT] = 3, [GROUP_REMAINDER] = 0.2,
};

// In these, a is a position and b the size of a cell or of the grid.
static const char *const real_steps[] = {
    "(fmod a b)",
    "(remainder a b)",
    "(floor|trunc|rint|ceil (div a b))",
    "(floor (mul a (div 1 b)))",
    "(sub a (mul (floor|trunc|rint (div a b)) b))",
    "(fma (neg (floor (div a b))) b a)",
    "(div (sub a (fmod|remainder a b)) b)",
    "(select (lt a 0) (add a b) a)",
    "(copysign (sub (abs a) (floor (abs a))) b)",
    "(add|sub|mul a ?)",
};

static const char *const integer_steps[] = {
    "(rem a b)",
    "(div a b)",
    "(rem (add (rem a b) b) b)",
    "(select (lt (rem a b) 0) (add (rem a b) b) (rem a b))",
    "(add (rem a b) (and b (shr.S (rem a b) M)))",
    "(sub (div a b) (lt (rem a b) 0))",
    "(div (sub (add a b) 1) b)",
    "(sub a (mul (div a b) b))",
    "(rem.U a b)",
    "(select (eq (rem a b) 0) (div a b) ?)",
    "(add|sub|xor|mul a ?)",
};

static const char *const in_bounds[] = {
    "(and.bool (ge a 0) (lt a b))",
    "(lt.U a b)",
    "(not.bool (or.bool (lt a 0) (gt a (sub b 1))))",
    "(eq (min (max a 0) (sub b 1)) a)",
};

static Value draw_size(Gen *g, Type type) {
  static const double reals[] = {1e-5, 0.1, 0.25, 1, 3, 1.0 / 3, 6.283185307179586, 1e-30, 1e10};
  static const int integers[] = {2, 3, 5, 7, 8, 10, 12, 16, 24, 31, 60, 100, 255, 1000, -3, -8};
  if (gen_chance(g, 0.15))
    return gen_constant(g, type);
  if (type_is_float(type))
    return type_from_real(type, GEN_PICK(g, reals));
  return type_from_int(type, GEN_PICK(g, integers));
}

// A constant, a parameter or a per-thread value: compilers divide by each in another way.
static Node *size_of(Gen *g, Type type) {
  unsigned source = gen_below(g, 4);
  if (source == 0)
    return gen_input(g, type, draw_size);
  Value value = draw_size(g, type);
  if (source == 1)
    return gen_param(g, type, value);
  return node_const(g->kernel, type, value);
}

static Node *steps(Gen *g, Node **params) {
  Node *value = params[0];
  Type type = value->type;
  for (unsigned count = gen_between(g, 1, 2); count > 0; count--) {
    const char *form = type_is_float(type) ? GEN_PICK(g, real_steps) : GEN_PICK(g, integer_steps);
    value = gen_live(g, GEN_FORM(g, type, form, value, params[1]));
  }
  return value;
}

// The steps, in place or moved into a function of their own.
static Node *place(Gen *g, Node *position, Node *size) {
  Node *args[] = {position, size};
  if (gen_chance(g, 0.3))
    return gen_live(g, gen_call(g, args, 2, steps));
  return steps(g, args);
}

static Node *cell_on_axis(Gen *g, Type index) {
  Node *position = gen_input(g, gen_type(g, TYPES_FLOAT | TYPES(I32)), gen_value);
  if (type_is_float(position->type))
    position = place(g, position, size_of(g, position->type));
  position = gen_let(g, node_cast(g->kernel, node_copy(g->kernel, position), index));
  return place(g, position, size_of(g, index));
}

static void gather(Gen *g, Node *cell) {
  static const StorageKind kinds[] = {STORAGE_INPUT, STORAGE_INPUT, STORAGE_GLOBAL,
                                      STORAGE_CONSTANT};
  StorageKind kind = GEN_PICK(g, kinds);
  unsigned count = kind == STORAGE_CONSTANT ? 12 : gen_between(g, 5, 40);
  unsigned table = gen_array(g, kind, gen_type(g, ~0u), count);
  Type type = g->kernel->storage[table].type;
  Node *limit = gen_param_or_constant(g, 0.5, cell->type, count);
  Node *found = gen_live(g, gen_literal(g, type));
  const char *check = GEN_PICK(g, in_bounds);
  GenScope outer = gen_open_if(g, GEN_FORM(g, cell->type, check, cell, limit));
  gen_assign(g, found, gen_load(g, table, node_copy(g->kernel, cell)));
  if (gen_chance(g, 0.3))
    gen_statement(g);
  gen_close(g, outer);
  if (gen_chance(g, 0.5)) {
    outer = gen_open_else(g);
    gen_output(g, node_copy(g->kernel, cell));
    gen_close(g, outer);
  }
}

// Also gathers from the cells next to it.
static void gather_around(Gen *g, Node *cell) {
  Type type = cell->type;
  Node *offset, *limit = node_const(g->kernel, type, gen_between(g, 2, 3));
  GenScope outer = gen_open_count(g, limit, &offset);
  gather(g, gen_let(g, GEN_FORM(g, type, "(sub (add a b) 1)", cell, offset)));
  gen_close(g, outer);
}

void family_binning(Gen *g) {
  static const TypeChance types[] = {{TYPES_64, 0.3}, {TYPES_NARROW, 0.3}, {0}};
  unsigned reals = gen_chance(g, 0.5) ? TYPES(F32) : TYPES_FLOAT;
  gen_mix(g, weights, reals, types);
  gen_flat_launch(g);
  gen_scale_size(g, 1, 2);
  Type index = gen_type(g, gen_chance(g, 0.7) ? TYPES_SIGNED : TYPES_INT);
  Node *cell = cell_on_axis(g, index);
  for (unsigned more = gen_below(g, 3); more > 0; more--) {
    Node *next = cell_on_axis(g, index);
    Node *pitch = node_const(g->kernel, index, gen_between(g, 1, 5));
    cell = gen_live(g, GEN_FORM(g, index, "(add (mul a b) c)", cell, pitch, next));
  }
  for (unsigned count = gen_between(g, 1, 2); count > 0; count--)
    if (gen_chance(g, 0.25))
      gather_around(g, cell);
    else
      gather(g, cell);
  gen_finish(g);
}
