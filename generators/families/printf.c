// Running shift-and-xor state over constant memory, printed in mixed formats and widths.
// Twins differ in whether they print; both store the state.
#include "generators/families/gen.h"

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 1.5, [GROUP_MULTIPLY] = 0.7, [GROUP_BITWISE] = 4, [GROUP_SHIFT] = 4,
    [GROUP_BITS] = 1,  [GROUP_SELECT] = 0.5,   [GROUP_CAST] = 1.5,  [GROUP_FLOAT] = 1,
};

// a is the state, and b a word of the table.
static const char *const mixers[] = {
    "(xor a (shl a k))",
    "(xor a (shr a k))",
    "(xor|add a b)",
    "(xor (shl a e) b)",
    "(xor (shr a 8) (shl b k))",
    "(or (shl a k) (shr a K))",
    "(or (shl a 1) (and (shr b (and.u32 a M)) 1))",
    "(xor (shr a 1) (and b (neg (and a 1))))",
    "(xor a (and (shr.S a k) #))",
    "(mul (xor a (shr a k)) #)",
    "(xor|add|sub a ?)",
};

// Which threads print. a is the thread's number, and b a small number.
static const char *const printers[] = {"(eq a b)", "(lt a b)", "(eq (and a 31) b)",
                                       "(eq (rem a 37) b)"};

static Node *format(Gen *g, Node *value) {
  static const char *const signed_flags[] = {"", "", "-", "+", "0"};
  static const char *const unsigned_flags[] = {"", "", "-", "0", "#", "#0"};
  static const char *const widths[] = {"", "", "2", "8", "16", "22"};
  static const char *const of_floats[] = {"f", "e", "g", ".0f", ".3e", ".9g"};
  static const char *const of_signed[] = {"d", "i"}, *const of_unsigned[] = {"x", "X", "o", "u"};
  bool real = type_is_float(value->type), sign = type_is_signed(value->type);
  const char *flags = real || sign ? GEN_PICK(g, signed_flags) : GEN_PICK(g, unsigned_flags);
  const char *width = GEN_PICK(g, widths);
  const char *letter;
  if (real)
    letter = GEN_PICK(g, of_floats);
  else if (sign)
    letter = GEN_PICK(g, of_signed);
  else
    letter = of_unsigned[gen_below(g, *flags == '#' ? 3 : 4)]; // C has no %#u.
  g_autofree char *conversion = g_strconcat(flags, width, letter, NULL);
  Node *node = node_with(g->kernel, NODE_FORMAT, TYPE_VOID, 0, value, NULL);
  node->conversion = node_pack_format(conversion);
  return node;
}

static void print(Gen *g, const Node *state) {
  GenScope optional = gen_open_optional(g);
  const char *form = GEN_PICK(g, printers);
  Node *few = node_const(g->kernel, TYPE_U32, gen_between(g, 1, 8));
  GenScope outer = gen_open_if(g, GEN_FORM(g, TYPE_U32, form, gen_thread(g), few));
  Node *line = node_new(g->kernel, NODE_PRINT, TYPE_VOID, 0);
  for (unsigned count = gen_between(g, 1, 5); count > 0; count--) {
    Type type = gen_type(g, TYPES_NUMBER);
    Node *value;
    if (gen_chance(g, 0.5))
      value = node_copy(g->kernel, state);
    else
      value = gen_expression(g, type, gen_below(g, 3));
    if (!type_is_float(type))
      value = node_cast(g->kernel, value, type);
    node_append(g->kernel, line, format(g, value));
  }
  gen_add(g, line);
  gen_close(g, outer);
  gen_close(g, optional);
}

static void mix(Gen *g, Node *state, unsigned table, Node *position) {
  static const char *const indices[] = {"(and a b)", "(and (add a ?) b)", "(and (shr.u32 c e) b)",
                                        "(sub b (and a b))"};
  Node *last = node_const(g->kernel, TYPE_U32, g->kernel->storage[table].count - 1);
  const char *form = GEN_PICK(g, indices);
  Node *word =
      gen_let(g, gen_load(g, table, GEN_FORM(g, position->type, form, position, last, state)));
  for (unsigned count = gen_between(g, 2, 5); count > 0; count--) {
    form = GEN_PICK(g, mixers);
    gen_assign(g, state, GEN_FORM(g, state->type, form, state, word));
  }
  if (gen_chance(g, 0.3))
    gen_statement(g);
  if (gen_chance(g, 0.6))
    print(g, state);
}

static void run_rounds(Gen *g, Node *state, unsigned table) {
  Type type = gen_type(g, TYPES_32);
  unsigned rounds = gen_between(g, 2, 6);
  Node *position, *limit = gen_param_or_constant(g, 0.6, type, rounds);
  GenScope outer = gen_open_count(g, limit, &position);
  mix(g, state, table, position);
  gen_close(g, outer);
}

void family_printf(Gen *g) {
  static const TypeChance types[] = {{TYPES_NARROW, 0.4}, {TYPES_FLOAT, 0.25}, {0}};
  gen_mix(g, weights, TYPES_64, types);
  g->target_ops = g->settings->min_ops;
  g->tame = false;
  gen_flat_launch(g);
  Type type = type_in(TYPE_U64, g->types) ? TYPE_U64 : TYPE_U32;
  Type word = gen_chance(g, 0.6) ? type : gen_type(g, TYPES_NARROW | TYPES_INT);
  unsigned table = gen_array(g, STORAGE_CONSTANT, word, 4u << gen_below(g, 3));
  for (unsigned count = gen_between(g, 1, 2); count > 0; count--) {
    Node *state = gen_live(g, gen_input(g, type, gen_value));
    if (gen_chance(g, 0.4))
      mix(g, state, table, gen_thread(g));
    run_rounds(g, state, table);
    print(g, state);
  }
  gen_finish(g);
}
