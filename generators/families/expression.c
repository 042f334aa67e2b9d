// Random expressions: operations from the kernel's palette, and idioms that compilers match whole.
#include "generators/families/gen.h"

#define ORDERED "lt|le|gt|ge"
#define RELATED "lt|le|gt|ge|eq|ne"

typedef struct {
  const char *form;
  unsigned types; // What it can give.
  unsigned needs; // Other types that it uses.
} Idiom;

static const Idiom idioms[] = {
    // Clamps, extremes and absolute values.
    {"(min (max ? #) #)", TYPES_NUMBER, 0},
    {"(max (min ? ?) ?)", TYPES_NUMBER, 0},
    {"(select (" ORDERED " x y) x y)", TYPES_NUMBER, 0},
    {"(select (lt.S x 0) (neg x) x)", TYPES_INT, 0},
    {"(sub (xor x (shr.S x M)) (shr.S x M))", TYPES_INT, 0},
    {"(select (gt x y) (sub x y) (sub y x))", TYPES_NUMBER, 0},
    {"(sub (max x y) (min x y))", TYPES_INT, 0},
    // Saturation and carries.
    {"(select (lt.U (add.U x y) x) -1 (add.U x y))", TYPES_INT, 0},
    {"(select (gt.U x y) (sub.U x y) 0)", TYPES_INT, 0},
    {"(add ? (lt.U (add.U x ?) x))", TYPES_INT, 0},
    {"(min.W (max.W (add|sub.W (as ?) (as ?)) L) H)", TYPES_32, TYPES_64},
    {"(as.N (min.S (max.S ? 0) 255))", TYPES_INT, TYPES_NARROW},
    {"(add (and x y) (shr (xor x y) 1))", TYPES_INT, 0},
    // Rotations and bit-fields.
    {"(or.U (shl.U x k) (shr.U x K))", TYPES_INT, 0},
    {"(or|add|xor.U (shl.U ? k) (shr.U ? K))", TYPES_INT, 0},
    {"(or.U (shl.U x (and.u32 y M)) (shr.U x (and.u32 (neg.u32 y) M)))", TYPES_INT, 0},
    {"(and (shr ? K) m)", TYPES_INT, 0},
    {"(and (shr ? e) 255)", TYPES_INT, 0},
    {"(shr.S (shl.U ? k) k)", TYPES_INT, 0},
    {"(shr.S (shl.U ? e) K)", TYPES_INT, 0},
    {"(or (and ? (not m)) (and ? m))", TYPES_INT, 0},
    {"(or (and ? x) (and ? (not x)))", TYPES_INT, 0},
    {"(and ? (sub.U (shl.U 1 ?) 1))", TYPES_INT, 0},
    {"(and|or|xor x (add|sub x 1))", TYPES_INT, 0},
    {"(and x (neg x))", TYPES_INT, 0},
    // Bytes and halves.
    {"(or (and ? 255) (shl.U (and ? 255) e))", TYPES_INT, 0},
    {"(or (and ? 0xffff) (shl.U ? 16))", TYPES_INT, 0},
    {"(or (shl.U (and x 0xff00ff) 8) (and (shr x 8) 0xff00ff))", TYPES_INT, 0},
    {"(as.N ?)", TYPES_INT, TYPES_NARROW},
    {"(as.N (shr ? e))", TYPES_INT, TYPES_NARROW},
    {"(as.N (add|sub|mul|min|max (as.N ?) (as.N ?)))", TYPES_INT, TYPES_NARROW},
    {"(add|sub|mul (as.N ?) ?)", TYPES_INT, TYPES_NARROW},
    // Masks from comparisons.
    {"(neg (" RELATED " ? ?))", TYPES_INT, 0},
    {"(and|or|xor|add ? (neg (" RELATED " ? ?)))", TYPES_INT, 0},
    {"(add|sub|mul ? (" RELATED " ? ?))", TYPES_INT, 0},
    {"(sub (gt x y) (lt x y))", TYPES_INT, 0},
    {"(select (eq|ne (and ? #) 0) ? ?)", TYPES_INT, 0},
    {"(select (" RELATED " ? ?) # #)", TYPES_NUMBER, 0},
    // Sums of products, wide arithmetic, and joining and splitting 64-bit values.
    {"(add|sub (mul ? ?) ?)", TYPES_NUMBER, 0},
    {"(add|sub (shl.U ? k) ?)", TYPES_INT, 0},
    {"(shr.W (mul.W (as ?) (as ?)) 32)", TYPES_32, TYPES_64},
    {"(shr.W (add|sub|mul.W (as ?) (as ?)) k)", TYPES_32, TYPES_64},
    {"(shr.u64 ? 32)", TYPES_32, TYPES_64},
    {"(or|add (shl.U (as.u32 ?) 32) (as.u32 ?))", TYPES_64, 0},
    {"(add (mul (as.i32 ?) (as.i32 ?)) ?)", TYPES_64, 0},
    {"(add (mul (as.u32 ?) (as.u32 ?)) ?)", TYPES_64, 0},
};

static bool is_close(Type a, Type b) {
  return a == b || (type_is_integer(a) && type_signed(a) == type_signed(b));
}

// Prefers the same type, and recent variables.
static const Variable *pick_variable(Gen *g, Type type) {
  g_autofree double *weights = g_new(double, g->scope->len);
  const Variable *variables = (const Variable *)g->scope->data;
  for (unsigned i = 0; i < g->scope->len; i++) {
    Type own = variables[i].type;
    if (is_close(own, type))
      weights[i] = 1;
    else if (type_is_float(own) && !type_is_float(type))
      weights[i] = 0.02;
    else
      weights[i] = 0.15;
    if (i + 4 >= g->scope->len)
      weights[i] *= 1.5;
  }
  return &variables[gen_weighted(g, weights, g->scope->len)];
}

// A parameter, an element of a table, or the thread's number. NULL if the one drawn is not usable.
static Node *unusual_leaf(Gen *g) {
  unsigned ref = gen_below(g, g->kernel->storage_count + 1);
  if (ref == g->kernel->storage_count) {
    if (g->in_function || gen_chance(g, 0.7))
      return NULL;
    return gen_thread(g);
  }
  const Storage *storage = &g->kernel->storage[ref];
  if (storage->kind == STORAGE_PARAM && !g->in_function)
    return node_new(g->kernel, NODE_PARAM, storage->type, ref);
  if (!storage_is_table(storage))
    return NULL;
  Node *index = node_const(g->kernel, TYPE_U32, gen_below(g, storage->count));
  if (gen_chance(g, 0.5))
    index = node_apply(g->kernel, "and", gen_leaf(g, TYPE_U32), index);
  return gen_load(g, ref, index);
}

Node *gen_leaf(Gen *g, Type type) {
  if (type_is_rich(type))
    return gen_rich_leaf(g, type);
  if (type == TYPE_BOOL) {
    const char *form = gen_chance(g, 0.5) ? "(" ORDERED " ? ?)" : "(" RELATED " ? #)";
    return gen_form(g, gen_type(g, TYPES_NUMBER), 0, form, NULL);
  }
  if (g->leaves == LEAVES_CONSTANT)
    return gen_literal(g, type);
  if (g->leaves == LEAVES_UNIFORM && !g->in_function)
    return gen_uniform_leaf(g, type);
  Node *leaf = NULL;
  if (gen_chance(g, 0.35))
    leaf = unusual_leaf(g);
  if (!leaf && !g->scope->len)
    return gen_literal(g, type);
  if (!leaf) {
    const Variable *variable = pick_variable(g, type);
    leaf = node_new(g->kernel, NODE_VAR, variable->type, variable->ref);
  }
  return node_cast(g->kernel, gen_rich_part(g, leaf), type);
}

static double suitability(const Op *op, Type type) {
  if (op_is_free(op) || !is_close(op->result, type))
    return 0;
  double weight = 1;
  if (op->result != type)
    weight /= 2;
  if (!type_in(op->type, TYPES_32))
    weight /= 2;
  if (type_is_rich(type) && !type_is_rich(op->operands[op->arity - 1]) && op->operands[0] != type)
    weight /= 6; // Values should stay in their rich types.
  return weight;
}

// NULL if the palette has nothing that gives this type.
static const Op *pick_op(Gen *g, Type type) {
  for (int attempt = 0; attempt < 12; attempt++) {
    OpGroup group = GROUP_COMPARE;
    if (type_is_rich(type) || (type == TYPE_BOOL && g->rich && gen_chance(g, g->rich_rate)))
      group = GROUP_RICH;
    else if (type != TYPE_BOOL)
      group = gen_weighted(g, g->weights, GROUP_COUNT);
    const GPtrArray *ops = g->palette[group];
    g_autofree double *weights = g_new0(double, ops->len + 1);
    for (unsigned i = 0; i < ops->len; i++)
      weights[i] = suitability(ops->pdata[i], type);
    unsigned choice = gen_weighted(g, weights, ops->len);
    if (weights[choice] > 0)
      return ops->pdata[choice];
  }
  return NULL;
}

static double constant_rate(const Gen *g, const Op *op, unsigned operand) {
  if (op->operands[operand] == TYPE_BOOL)
    return 0;
  bool divisor = op->row->group == GROUP_DIVIDE && operand == 1;
  if (divisor || op_role(op, operand) == 'n' || op_role(op, operand) == 'p')
    return 0.75;
  return g->constant_rate;
}

static Node *apply(Gen *g, const Op *op, unsigned depth) {
  Node *operands[OP_MAX_OPERANDS] = {0};
  bool varies = false;
  for (unsigned i = op->arity; i-- > 0;) {
    bool constant = (i > 0 || varies) && gen_chance(g, constant_rate(g, op, i));
    unsigned below = gen_chance(g, 0.75) ? depth - 1 : gen_below(g, depth);
    if (constant)
      operands[i] = gen_operand_constant(g, op, i);
    else
      operands[i] = gen_expression(g, op->operands[i], below);
    varies |= !constant;
  }
  return node_op(g->kernel, op, operands);
}

static Node *with_special_leaves(Gen *g, Type type, unsigned depth) {
  g->leaves = g->special_leaves;
  Node *node = gen_expression(g, type, depth);
  g->leaves = LEAVES_ANY;
  return node;
}

Node *gen_expression(Gen *g, Type type, unsigned depth) {
  if (!depth)
    return gen_leaf(g, type);
  if (g->special_leaves != g->leaves && gen_chance(g, g->special_rate))
    return with_special_leaves(g, type, depth);
  const Idiom *idiom = &GEN_PICK(g, idioms);
  if (gen_chance(g, g->idiom_rate) && type_in(type, idiom->types) && !(idiom->needs & ~g->types))
    return gen_form(g, type, depth, idiom->form, NULL);
  const Op *op = pick_op(g, type);
  if (op)
    return node_cast(g->kernel, apply(g, op, depth), type);
  return node_cast(g->kernel, gen_expression(g, gen_type(g, TYPES_INT), depth - 1), type);
}
