// The generator's state: its random stream, the kernel's mix, storage and variables.
#include "generators/families/gen.h"

void gen_begin(Gen *g, const char *family, uint64_t seed, const FamilySettings *settings) {
  const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32), g_str_hash(family)};
  *g = (Gen){.kernel = kernel_new(family), .settings = settings, .types = TYPES_32};
  g->rand = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
  g->block = kernel_body(g->kernel);
  g->scope = g_array_new(FALSE, FALSE, sizeof(Variable));
  for (int group = 0; group < GROUP_COUNT; group++)
    g->palette[group] = g_ptr_array_new();
}

Kernel *gen_end(Gen *g) {
  for (int group = 0; group < GROUP_COUNT; group++)
    g_ptr_array_unref(g->palette[group]);
  g_array_unref(g->scope);
  g_rand_free(g->rand);
  return g->kernel;
}

unsigned gen_below(Gen *g, unsigned limit) {
  return (unsigned)((uint64_t)g_rand_int(g->rand) * limit >> 32);
}

unsigned gen_between(Gen *g, unsigned low, unsigned high) {
  g_assert(low <= high);
  return low + gen_below(g, high - low + 1);
}

bool gen_chance(Gen *g, double probability) { return g_rand_double(g->rand) < probability; }

unsigned gen_weighted(Gen *g, const double *weights, unsigned count) {
  double total = 0;
  for (unsigned i = 0; i < count; i++)
    total += weights[i];
  double point = g_rand_double(g->rand) * total;
  unsigned choice = 0;
  for (unsigned i = 0; i < count && point >= 0; i++) {
    if (weights[i] > 0)
      choice = i;
    point -= weights[i];
  }
  return choice;
}

bool gen_op_uses_only(const Op *op, uint64_t types) {
  bool allowed = type_in(op->result, types);
  for (unsigned i = 0; i < op->arity; i++)
    allowed &= type_in(op->operands[i], types);
  return allowed;
}

// Few rows of a large group, so that chains of related operations are common.
static void choose_palette(Gen *g) {
  static const double shares[] = {1, 1, 0.6, 0.35};
  double share = GEN_PICK(g, shares);
  const OpRow *row = NULL;
  bool kept = false;
  for (unsigned i = 0; i < op_count(); i++) {
    const Op *op = op_at(i);
    OpGroup group = op->row->group;
    if (group == GROUP_RICH) // They come last, and gen_start_rich chooses among them.
      break;
    bool large = group >= GROUP_PACKED && group <= GROUP_ROUNDED;
    if (op->row != row)
      kept = gen_chance(g, large ? share / 4 : share);
    row = op->row;
    if ((kept || group == GROUP_CAST || group == GROUP_COMPARE) &&
        gen_op_uses_only(op, g->types | TYPES(BOOL)))
      g_ptr_array_add(g->palette[group], (Op *)op);
  }
}

static unsigned allowed_types(const FamilySettings *settings) {
  unsigned types = TYPES_NARROW | TYPES_NUMBER;
  if (!settings->narrow)
    types &= ~TYPES_NARROW;
  if (!settings->wide)
    types &= ~(TYPES_64 | TYPES(F64));
  if (!settings->floats)
    types &= ~TYPES_FLOAT;
  return types;
}

void gen_mix(Gen *g, const double weights[GROUP_COUNT], unsigned types, const TypeChance *chances) {
  static const double emphases[] = {0, 0.3, 1, 1, 1, 4};
  static const double constant_rates[] = {0.05, 0.15, 0.25, 0.4};
  static const double idiom_rates[] = {0, 0.1, 0.2, 0.4};
  static const unsigned depths[] = {2, 3, 3, 3, 4};
  for (; chances->types; chances++)
    if (gen_chance(g, chances->probability))
      types |= chances->types;
  g->types |= types & allowed_types(g->settings);
  for (int group = 0; group < GROUP_RICH; group++)
    g->weights[group] = weights[group] * GEN_PICK(g, emphases);
  g->depth = g->settings->depth;
  if (!g->depth)
    g->depth = GEN_PICK(g, depths);
  g->target_ops = g->settings->min_ops;
  if (!g->target_ops)
    g->target_ops = gen_between(g, 50, 130);
  g->constant_rate = GEN_PICK(g, constant_rates);
  g->idiom_rate = GEN_PICK(g, idiom_rates);
  g->tame = gen_chance(g, 0.2);
  choose_palette(g);
}

void gen_scale_size(Gen *g, unsigned numerator, unsigned denominator) {
  if (!g->settings->min_ops)
    g->target_ops = g->target_ops * numerator / denominator;
}

Type gen_type(Gen *g, unsigned set) {
  static const double usual[TYPE_FIRST_RICH] = {
      [TYPE_I8] = 0.4, [TYPE_U8] = 0.4,  [TYPE_I16] = 0.4, [TYPE_U16] = 0.4, [TYPE_I32] = 3,
      [TYPE_U32] = 3,  [TYPE_I64] = 1.5, [TYPE_U64] = 1.5, [TYPE_F32] = 1.5, [TYPE_F64] = 1.5};
  g_assert(set & g->types);
  double weights[TYPE_FIRST_RICH] = {0};
  for (Type type = TYPE_I8; type < TYPE_FIRST_RICH; type++)
    if (type_in(type, set & g->types))
      weights[type] = usual[type];
  return gen_weighted(g, weights, TYPE_FIRST_RICH);
}

void gen_flat_launch(Gen *g) {
  if (!gen_chance(g, 0.75))
    g->kernel->grid[0] = 2u << gen_below(g, 3);
  g->kernel->block[0] = 256 / g->kernel->grid[0];
}

Node *gen_thread(Gen *g) { return node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_THREAD); }

Node *gen_thread_in_block(Gen *g) {
  return node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_THREAD_IDX);
}

Node *gen_unsigned(Gen *g, Value value) { return node_const(g->kernel, TYPE_U32, value); }

static Node *declare(Gen *g, Node *value, bool live) {
  Variable variable = {g->kernel->variable_count++, value->type, live, live};
  Node *use = node_new(g->kernel, NODE_VAR, variable.type, variable.ref);
  gen_assign(g, use, value);
  g_array_append_val(g->scope, variable);
  return use;
}

Node *gen_let(Gen *g, Node *value) { return declare(g, value, false); }

Node *gen_live(Gen *g, Node *value) { return declare(g, value, true); }

void gen_assign(Gen *g, const Node *variable, Node *value) {
  value = node_cast(g->kernel, value, variable->type);
  gen_add(g, node_with(g->kernel, NODE_ASSIGN, TYPE_VOID, variable->ref, value, NULL));
}

Node *gen_intrinsic(Gen *g, const Intrinsic *intrinsic, Node *const *operands) {
  Node **results = kernel_alloc(g->kernel, (intrinsic->result_count + 1) * sizeof(Node *));
  for (unsigned i = 0; i < intrinsic->result_count; i++) {
    Variable variable = {g->kernel->variable_count++, intrinsic->results[i].type, true, true};
    g_array_append_val(g->scope, variable);
    results[i] = node_new(g->kernel, NODE_VAR, variable.type, variable.ref);
  }
  gen_add(g, intrinsic_node(g->kernel, intrinsic, operands, results));
  return results[0];
}

// An access to one more element per thread, in the one array for this kind and type.
static Node *add_column(Gen *g, StorageKind kind, Type type) {
  return kernel_add_column(g->kernel, &g->columns[kind][type], kind, type);
}

Node *gen_input(Gen *g, Type type, Value (*draw)(Gen *g, Type type)) {
  Node *load = add_column(g, STORAGE_INPUT, type);
  Storage *storage = &g->kernel->storage[load->ref];
  for (Value i = load->offset; i < storage->count; i++)
    storage->data[i] = draw(g, type);
  return gen_let(g, load);
}

void gen_output(Gen *g, Node *value) {
  if (type_is_rich(value->type)) {
    gen_rich_output(g, value);
    return;
  }
  if (value->type == TYPE_BOOL)
    value = node_cast(g->kernel, value, TYPE_U32);
  Node *store = add_column(g, STORAGE_OUTPUT, value->type);
  store->kind = NODE_STORE;
  store->type = TYPE_VOID;
  node_append(g->kernel, store, value);
  gen_add(g, store);
}

Node *gen_param(Gen *g, Type type, Value value) {
  unsigned ref = kernel_add_storage(g->kernel, STORAGE_PARAM, type, 1);
  g->kernel->storage[ref].data[0] = type_wrap(type, value);
  return node_new(g->kernel, NODE_PARAM, type, ref);
}

Node *gen_param_or_constant(Gen *g, double probability, Type type, Value value) {
  if (gen_chance(g, probability))
    return gen_param(g, type, value);
  return node_const(g->kernel, type, value);
}

unsigned gen_array(Gen *g, StorageKind kind, Type type, unsigned count) {
  g_assert(kind < STORAGE_LOCAL);
  unsigned ref = kernel_add_storage(g->kernel, STORAGE_INPUT, type, count); // Which has data.
  Storage *storage = &g->kernel->storage[ref];
  storage->kind = kind;
  for (unsigned i = 0; i < count; i++)
    storage->data[i] = gen_constant(g, type);
  return ref;
}

Node *gen_load(Gen *g, unsigned array, Node *index) {
  return node_with(g->kernel, NODE_LOAD, g->kernel->storage[array].type, array, index, NULL);
}

Node *gen_store(Gen *g, unsigned array, const Node *index, Node *value) {
  value = node_cast(g->kernel, value, g->kernel->storage[array].type);
  return gen_add(g, node_with(g->kernel, NODE_STORE, TYPE_VOID, array, node_copy(g->kernel, index),
                              value, NULL));
}

void gen_arguments(Gen *g) {
  for (unsigned count = gen_between(g, 3, 6); count > 0; count--)
    gen_input(g, gen_type(g, ~0u), gen_value);
  for (unsigned count = gen_between(g, 1, 3); count > 0; count--) {
    Type type = gen_type(g, ~0u);
    gen_param(g, type, gen_value(g, type));
  }
}

void gen_plain_start(Gen *g) {
  static const double weights[GROUP_COUNT] = {
      [GROUP_ADD] = 4,    [GROUP_MULTIPLY] = 1.2, [GROUP_DIVIDE] = 0.1, [GROUP_BITWISE] = 3,
      [GROUP_SHIFT] = 2,  [GROUP_SELECT] = 1,     [GROUP_ORDER] = 1.2,  [GROUP_BITS] = 0.6,
      [GROUP_CAST] = 1.5, [GROUP_FLOAT] = 2,
  };
  static const TypeChance types[] = {
      {TYPES_NARROW, 0.55}, {TYPES_64, 0.4}, {TYPES_FLOAT, 0.15}, {0}};
  gen_mix(g, weights, 0, types);
  if (!g->settings->depth)
    g->depth = gen_between(g, 1, 2);
  gen_scale_size(g, 3, 4);
  gen_flat_launch(g);
  gen_arguments(g);
}
