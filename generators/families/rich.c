// Values of the rich types: which of them a kernel has, and how they start, change and end.
#include "generators/families/gen.h"

// Types that belong together, since operations lead from one to another.
typedef struct {
  TypeKind kind;
  unsigned lanes; // Of vectors.
  unsigned needs; // Scalar types.
  double weight;
} Kind;

static const Kind kinds[] = {
    {KIND_INT128, 0, TYPES_64, 6},           {KIND_SMALL_FLOAT, 0, TYPES_NARROW | TYPES(F32), 7},
    {KIND_CUDA_VECTOR, 2, TYPES(F32), 0.3},  {KIND_CUDA_VECTOR, 3, TYPES_NARROW, 1},
    {KIND_CUDA_VECTOR, 4, TYPES_NARROW, 1},  {KIND_CLANG_VECTOR, 2, TYPES_NARROW, 2},
    {KIND_CLANG_VECTOR, 3, TYPES_NARROW, 2}, {KIND_CLANG_VECTOR, 4, TYPES_NARROW, 2},
    {KIND_CLANG_VECTOR, 5, TYPES_NARROW, 1},
};

static bool is_of_kind(const Gen *g, Type type, const Kind *kind) {
  const TypeInfo *info = &type_info[type];
  if (info->kind != kind->kind)
    return false;
  if (info->kind == KIND_INT128 || info->kind == KIND_SMALL_FLOAT)
    return true;
  return info->lanes == kind->lanes && type_in(info->lane, g->types);
}

// As in real code, mostly one 16-bit format, and seldom the 8-bit ones.
static uint64_t unwanted_small_floats(Gen *g) {
  const uint64_t f16 = type_bit(TYPE_F16) | type_bit(TYPE_F16X2);
  const uint64_t bf16 = type_bit(TYPE_BF16) | type_bit(TYPE_BF16X2);
  const uint64_t choices[] = {f16, f16, bf16, bf16, 0};
  uint64_t unwanted = GEN_PICK(g, choices);
  if (gen_chance(g, 0.7))
    unwanted |= type_bit(TYPE_E4M3) | type_bit(TYPE_E5M2);
  return unwanted;
}

static void choose_types(Gen *g, bool with_headers) {
  double weights[G_N_ELEMENTS(kinds)] = {0};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (!(kinds[i].needs & ~g->types) && (with_headers || kinds[i].kind != KIND_SMALL_FLOAT))
      weights[i] = kinds[i].weight;
  for (unsigned count = 1 + gen_chance(g, 0.3); count > 0; count--) {
    unsigned choice = gen_weighted(g, weights, G_N_ELEMENTS(kinds));
    for (Type type = TYPE_FIRST_RICH; type < TYPE_COUNT && weights[choice] > 0; type++)
      if (is_of_kind(g, type, &kinds[choice]))
        g->rich |= type_bit(type);
  }
  g->rich &= ~unwanted_small_floats(g);
}

// The bits of random floats would mostly hold a NaN in some thread, and the cast would have to go.
static bool casts_float_bits(const Op *op) {
  Type rich = MAX(op->type, op->result), other = MIN(op->type, op->result);
  return type_holds_floats(rich) && op == op_cast(op->type, op->result) &&
         other == type_carrier(rich);
}

// Older clangs lack some operations, and must still get most of the kernels.
static void choose_palette(Gen *g) {
  static const unsigned clangs[] = {0, 0, OP_NO_CLANG - 1, OP_NO_CLANG};
  unsigned clang = GEN_PICK(g, clangs);
  double share = gen_chance(g, 0.5) ? 1 : 0.6;
  for (unsigned i = 0; i < op_count(); i++) {
    const Op *op = op_at(i);
    if (op->row->group != GROUP_RICH || !gen_op_uses_only(op, g->rich | g->types | TYPES(BOOL)))
      continue;
    if (op->row->needs.clang <= clang && !casts_float_bits(op) && gen_chance(g, share))
      g_ptr_array_add(g->palette[GROUP_RICH], (Op *)op);
  }
}

static Type any_rich_type(Gen *g) {
  double weights[TYPE_COUNT] = {0};
  for (Type type = TYPE_FIRST_RICH; type < TYPE_COUNT; type++)
    weights[type] = type_in(type, g->rich) / (type_bits(type) == 8 ? 4.0 : 1.0);
  return gen_weighted(g, weights, TYPE_COUNT);
}

static Node *apply_row(Gen *g, const char *row_name, Type type, Node *const *operands) {
  return node_op(g->kernel, op_get(row_name, type), operands);
}

// A value of any type, from scalars that `scalar` makes.
static Node *build(Gen *g, Type type, Node *(*scalar)(Gen *g, Type type)) {
  const TypeInfo *info = &type_info[type];
  if (!type_is_rich(type))
    return scalar(g, type);
  if (info->lanes && info->lanes <= OP_MAX_OPERANDS) {
    Node *lanes[OP_MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < info->lanes; i++)
      lanes[i] = build(g, info->lane, scalar);
    return apply_row(g, "make", type, lanes);
  }
  if (type == TYPE_F16 || type == TYPE_BF16)
    return apply_row(g, "float_rn", type, (Node *[OP_MAX_OPERANDS]){scalar(g, TYPE_F32)});
  if (info->kind == KIND_SMALL_FLOAT)
    return node_cast(g->kernel, scalar(g, TYPE_F32), type);
  if (info->lanes && !(g->types & TYPES_64))
    return apply_row(g, "splat", type, (Node *[OP_MAX_OPERANDS]){scalar(g, info->lane)});
  if (!type_is_wide(type) || gen_chance(g, 0.4))
    return node_cast(g->kernel, scalar(g, gen_chance(g, 0.5) ? TYPE_I64 : TYPE_U64), type);
  Node *high = scalar(g, TYPE_U64);
  return node_join(g->kernel, high, scalar(g, TYPE_U64), type);
}

// Most floats are modest, so that a small one is neither infinite nor 0.
static Value draw_modest(Gen *g, Type type) {
  if (!type_is_float(type) || gen_chance(g, 0.2))
    return gen_value(g, type);
  double real = g_rand_double_range(g->rand, -8, 8);
  return type_from_real(type, real);
}

static Node *modest_input(Gen *g, Type type) { return gen_input(g, type, draw_modest); }

static Node *rich_input(Gen *g, Type type) { return gen_let(g, build(g, type, modest_input)); }

Node *gen_rich_literal(Gen *g, Type type) { return build(g, type, gen_literal); }

Node *gen_rich_leaf(Gen *g, Type type) {
  g_autofree double *weights = g_new0(double, g->scope->len + 1);
  const Variable *variables = (const Variable *)g->scope->data;
  for (unsigned i = 0; i < g->scope->len; i++)
    weights[i] = variables[i].type == type;
  weights[g->scope->len] = 0.1;
  unsigned choice = gen_weighted(g, weights, g->scope->len + 1);
  if (choice == g->scope->len)
    return build(g, type, gen_leaf);
  return node_new(g->kernel, NODE_VAR, type, variables[choice].ref);
}

static Node *lane_of(Gen *g, Node *vector, unsigned lane) {
  g_autofree char *name = g_strdup_printf("lane%u", lane);
  return node_apply(g->kernel, name, vector, NULL);
}

static Node *half_of(Gen *g, Node *wide, unsigned half) {
  if (half)
    wide = node_apply(g->kernel, "shr", wide, gen_unsigned(g, 64));
  return node_cast(g->kernel, wide, TYPE_U64);
}

static unsigned count_parts(Type type) {
  if (type_info[type].kind == KIND_INT128)
    return 2;
  return MAX(type_info[type].lanes, 1);
}

// Between them, the parts have all of the value but a NaN's bits.
static Node *part_of(Gen *g, Node *value, unsigned part) {
  if (type_info[value->type].kind == KIND_INT128)
    return half_of(g, value, part);
  if (type_info[value->type].lanes)
    value = lane_of(g, value, part);
  if (type_is_rich(value->type))
    return node_cast(g->kernel, value, TYPE_F32);
  return value;
}

Node *gen_rich_part(Gen *g, Node *value) {
  if (!type_is_rich(value->type))
    return value;
  return part_of(g, value, gen_below(g, count_parts(value->type)));
}

void gen_rich_output(Gen *g, Node *value) {
  if (value->kind != NODE_VAR)
    value = gen_let(g, value);
  Type type = value->type;
  if (!type_holds_floats(type) && type_bits(type) <= 32 && gen_chance(g, 0.5)) {
    gen_output(g, node_cast(g->kernel, value, type_carrier(type)));
    return;
  }
  for (unsigned part = 0; part < count_parts(type); part++)
    gen_output(g, part_of(g, node_copy(g->kernel, value), part));
}

// The old value is an operand of the new one, if that has any of its type.
void gen_rich_update(Gen *g, const Node *variable) {
  Node *value = gen_expression(g, variable->type, g->depth);
  for (unsigned i = 0; i < value->count; i++) {
    if (value->kids[i]->type != variable->type)
      continue;
    value->kids[i] = node_copy(g->kernel, variable);
    break;
  }
  gen_assign(g, variable, value);
}

static Node *rich_body(Gen *g, Node **params G_GNUC_UNUSED) {
  if (gen_chance(g, 0.3))
    gen_statement(g);
  return gen_expression(g, any_rich_type(g), g->depth);
}

static void call(Gen *g) {
  Node *args[3];
  unsigned count = gen_between(g, 1, G_N_ELEMENTS(args));
  for (unsigned i = 0; i < count; i++) {
    Type type = i == 1 ? gen_type(g, ~0u) : any_rich_type(g);
    args[i] = gen_leaf(g, type);
  }
  gen_live(g, gen_call(g, args, count, rich_body));
}

void gen_rich_statement(Gen *g) {
  if (!g->in_function && gen_chance(g, 0.12)) {
    call(g);
    return;
  }
  Type type = any_rich_type(g);
  for (unsigned i = g->scope->len; i-- > 0;) {
    Variable variable = g_array_index(g->scope, Variable, i);
    if (variable.type != type || !variable.assignable || gen_chance(g, g->nesting ? 0.2 : 0.5))
      continue;
    gen_rich_update(g, node_new(g->kernel, NODE_VAR, type, variable.ref));
    return;
  }
  gen_live(g, gen_expression(g, type, g->depth));
}

void gen_start_rich(Gen *g, bool with_headers) {
  choose_types(g, with_headers);
  if (!g->rich)
    return;
  choose_palette(g);
  g->weights[GROUP_RICH] = 4;
  g->rich_rate = 0.55;
  for (Type type = TYPE_FIRST_RICH; type < TYPE_COUNT; type++)
    if (type_in(type, g->rich))
      rich_input(g, type);
  for (unsigned count = gen_between(g, 1, 3); count > 0; count--)
    gen_live(g, rich_input(g, any_rich_type(g)));
}

void gen_meet_rich(Gen *g) {
  if (!g->may_be_rich)
    return;
  gen_start_rich(g, false);
  g->rich_rate /= 3;
}
