// Each thread's own memory: local arrays and rows of shared and global ones, reached by computed
// indices, in runs and byte by byte. Also records passed by value, indirect calls, and spills.
#include "generators/families/gen.h"

#define MAX_REGIONS 3

// Elements that belong to one thread, all of which have a value.
typedef struct {
  unsigned ref, size;
  Node *base; // NULL in a local array.
} Region;

typedef struct {
  Region regions[MAX_REGIONS];
  unsigned count;
} Memory;

static const Storage *storage_of(Gen *g, const Region *r) { return &g->kernel->storage[r->ref]; }

static const Region *any_region(Gen *g, bool writable) {
  const Memory *memory = g->own;
  const Region *r = &memory->regions[gen_below(g, memory->count)];
  if (writable && !storage_is_writable(storage_of(g, r)))
    return &memory->regions[0];
  return r;
}

// The start of a run of `length` units, which are elements, or bytes if there are `parts` to each.
static Node *place(Gen *g, const Region *r, unsigned length, unsigned parts) {
  static const char *const forms[] = {"(and ? a)", "(and (shr ? e) a)", "(sub a (and ? a))",
                                      "(min.U ? a)", "(select (lt ? ?) a 0)"};
  Type type = r->base ? r->base->type : gen_type(g, TYPES_INT);
  unsigned room = r->size * parts - length;
  Node *at = node_const(g->kernel, type, gen_below(g, room + 1));
  if (gen_chance(g, 0.6))
    at->value &= ~(Value)(length - 1);
  if (gen_chance(g, 0.5)) {
    at->value = room;
    const char *form = GEN_PICK(g, forms);
    at = GEN_FORM(g, type, form, at);
  }
  Node *scale = node_const(g->kernel, type, parts);
  if (r->base)
    at = GEN_FORM(g, type, parts > 1 ? "(add (mul b c) a)" : "(add b a)", at, r->base, scale);
  if (at->kind == NODE_CONST)
    return at;
  at = gen_let(g, at);
  g_array_set_size(g->scope, g->scope->len - 1); // It is no use as an operand.
  return at;
}

static Node *load_at(Gen *g, const Region *r, const Node *at, unsigned offset, bool byte) {
  Node *load = gen_load(g, r->ref, node_copy(g->kernel, at));
  load->offset = offset;
  if (byte)
    load->type = TYPE_U8;
  return load;
}

static unsigned some_parts(Gen *g, const Region *r) {
  Type type = storage_of(g, r)->type;
  if (type_is_integer(type) && g->types & TYPES_NARROW && gen_chance(g, 0.3))
    return type_bytes(type);
  return 1;
}

// Any type, with this extra chance of a narrow one.
static Type often_narrow(Gen *g, double probability) {
  if (g->types & TYPES_NARROW && gen_chance(g, probability))
    return gen_type(g, TYPES_NARROW);
  return gen_type(g, ~0u);
}

static void read_run(Gen *g) {
  const Region *r = any_region(g, false);
  unsigned length = 1u << gen_below(g, 3), parts = some_parts(g, r);
  Node *at = place(g, r, length, parts), *whole = NULL;
  bool joins = type_is_integer(storage_of(g, r)->type) && gen_chance(g, 0.4);
  for (unsigned i = 0; i < length; i++) {
    Node *value = load_at(g, r, at, i, parts > 1);
    Node *shift = gen_unsigned(g, i * type_bits(value->type) % 32);
    if (whole)
      whole = GEN_FORM(g, TYPE_U32, "(or a (shl b c))", whole, value, shift);
    else if (joins)
      whole = value;
    else if (gen_chance(g, 0.85))
      gen_live(g, value);
  }
  if (whole)
    gen_live(g, whole);
}

static void write_run(Gen *g) {
  const Region *r = any_region(g, true);
  unsigned length = 1u << gen_below(g, 3), parts = some_parts(g, r), style = gen_below(g, 5);
  Type type = parts > 1 ? TYPE_U8 : storage_of(g, r)->type;
  Type work = type_promoted(type, TYPE_U32);
  Node *at = place(g, r, length, parts), *word = gen_leaf(g, work);
  unsigned flip = gen_chance(g, 0.25) ? length - 1 : 0;
  for (unsigned i = 0; i < length; i++) {
    Node *old = load_at(g, r, at, i ^ flip, parts > 1);
    Node *shift = gen_unsigned(g, i * type_bits(type) % 32);
    const char *const forms[] = {"#", "(add|sub|max a ?)", "?", "?",
                                 type == work ? "b" : "(shr b c)"};
    Node *value = gen_form(g, work, 2, forms[style], (Node *[]){old, word, shift});
    Node *store = gen_store(g, r->ref, at, value);
    store->kids[1] = node_cast(g->kernel, value, type);
    store->offset = i ^ flip;
  }
}

// Element by element, so the two runs may overlap.
static void copy_run(Gen *g) {
  const Region *from = any_region(g, false), *to = any_region(g, true);
  unsigned length = 1u << gen_below(g, 3);
  Node *source = place(g, from, length, 1), *target = place(g, to, length, 1);
  for (unsigned i = 0; i < length; i++)
    gen_store(g, to->ref, target, load_at(g, from, source, i, false))->offset = i;
}

static Node *combine(Gen *g, Node **params) {
  const Variable *all = (const Variable *)g->scope->data;
  unsigned count = g->scope->len;
  Type type = all[gen_below(g, count)].type;
  if (type == TYPE_BOOL)
    type = TYPE_I32;
  Type work = type_promoted(type, TYPE_I32);
  const char *form = type_is_float(work) ? "(add|sub a b)" : "(add|sub|xor a b)";
  Node *result = gen_expression(g, work, 1);
  for (unsigned i = 0; i < count; i++)
    result = GEN_FORM(g, work, form, result, params[i]);
  return node_cast(g->kernel, result, type);
}

static Node *last_function(Gen *g) {
  return g->kernel->program->kids[g->kernel->program->count - 2];
}

static void pass_record(Gen *g) {
  enum { VECTOR, MIXED, BIT_FIELDS } style = gen_below(g, 3);
  unsigned count = gen_between(g, 2, style == VECTOR ? 4 : FUNCTION_MAX_FIELDS);
  Value attributes = FUNCTION_RECORD;
  if (style == VECTOR || gen_chance(g, 0.2))
    attributes |= FUNCTION_ALIGNED;
  Node *args[FUNCTION_MAX_FIELDS];
  Type type = TYPE_VOID;
  for (unsigned i = 0; i < count; i++) {
    if (style != VECTOR || !i)
      type = often_narrow(g, 0.5);
    args[i] = gen_expression(g, type, gen_below(g, 2));
    if (style == BIT_FIELDS && type_is_integer(type) && gen_chance(g, 0.8))
      attributes |= (Value)gen_between(g, 1, type_bits(type) - 1) << 8 * (i + 1);
  }
  gen_live(g, gen_call(g, args, count, combine));
  last_function(g)->flags |= attributes;
}

static Node *either(Gen *g, Node **params) {
  Node *first = combine(g, params);
  Type type = type_promoted(first->type, TYPE_I32);
  return gen_form(g, type, 3, "(select a b ?)", (Node *[]){params[0], first});
}

static void call_indirectly(Gen *g) {
  Node *args[4] = {gen_condition(g)};
  unsigned count = gen_between(g, 2, 4);
  for (unsigned i = 1; i < count; i++)
    args[i] = gen_leaf(g, gen_type(g, ~0u));
  gen_live(g, gen_call(g, args, count, either));
  if (!(g->kernel->program->flags & PROGRAM_BLOCKS))
    last_function(g)->flags |= FUNCTION_INDIRECT;
}

static void memory_statement(Gen *g) {
  static void (*const makers[])(Gen *) = {read_run, write_run, copy_run, pass_record,
                                          call_indirectly};
  static const double weights[] = {4, 5, 1.5, 1.2, 0.4};
  if (g->in_function)
    gen_statement(g);
  else
    makers[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g);
}

// Where the row of `size` elements starts that belongs to this thread.
static Node *row_start(Gen *g, Node *thread, unsigned size) {
  Type type = gen_type(g, TYPES_INT);
  return gen_let(g, GEN_FORM(g, type, "(mul a b)", thread, gen_unsigned(g, size)));
}

static Node *first_value(Gen *g, Type type) {
  if (gen_chance(g, 0.3))
    return gen_literal(g, type);
  return gen_leaf(g, type);
}

static Region add_region(Gen *g, StorageKind kind, unsigned size) {
  Type type = often_narrow(g, 0.4);
  Region r = {.size = size};
  if (kind == STORAGE_LOCAL) {
    r.ref = kernel_add_storage(g->kernel, kind, type, size);
    for (unsigned i = 0; i < size; i++)
      gen_store(g, r.ref, gen_unsigned(g, i), first_value(g, type));
  } else if (kind == STORAGE_SHARED) {
    r.size = 4;
    r.ref = kernel_add_storage(g->kernel, kind, type, g->kernel->block[0] * r.size);
    r.base = row_start(g, gen_thread_in_block(g), r.size);
    for (unsigned i = 0; i < r.size; i++)
      gen_store(g, r.ref, r.base, first_value(g, type))->offset = i;
  } else {
    r.ref = gen_array(g, kind, type, kernel_threads(g->kernel) * size);
    r.base = row_start(g, gen_thread(g), size);
  }
  return r;
}

// More values than 32 registers hold, loaded before stores that may alias them and used at the end.
static void crowd(Gen *g, const Region *row, Node **values, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    values[i] = gen_let(g, load_at(g, row, row->base, i, false));
  Node *at = place(g, row, 1, 1);
  gen_store(g, row->ref, at, gen_expression(g, TYPE_U32, 1));
}

static void disperse(Gen *g, const Region *row, Node **values, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    gen_store(g, row->ref, row->base, node_copy(g->kernel, values[i * 7 % count]))->offset = i;
}

void family_memory(Gen *g) {
  static const StorageKind kinds[] = {STORAGE_LOCAL, STORAGE_LOCAL, STORAGE_OUTPUT, STORAGE_SHARED,
                                      STORAGE_INPUT};
  gen_plain_start(g);
  bool crowded = gen_chance(g, 0.12);
  if (crowded)
    g->kernel->program->flags = 2; // PROGRAM_BLOCKS
  if (gen_chance(g, 0.7))
    g->kernel->program->flags |= PROGRAM_ALIGNED;
  if (gen_chance(g, 0.4))
    g->kernel->program->flags |= PROGRAM_RESTRICT;
  Memory memory = {.count = gen_between(g, 1, MAX_REGIONS)};
  for (unsigned i = 0; i < memory.count; i++) { // The first is writable.
    StorageKind kind = kinds[gen_below(g, G_N_ELEMENTS(kinds) - !i)];
    if (crowded && !i)
      memory.regions[i] = add_region(g, STORAGE_OUTPUT, 32);
    else
      memory.regions[i] = add_region(g, kind, 4u << gen_below(g, 2));
  }
  Node *held[30];
  if (crowded)
    crowd(g, memory.regions, held, G_N_ELEMENTS(held));
  g->own = &memory;
  g->own_statement = memory_statement;
  g->own_rate = 0.6;
  do
    gen_statement(g);
  while (gen_wants_more(g));
  for (const Region *r = memory.regions; r < memory.regions + memory.count; r++)
    for (int i = 0; i < 2 && storage_of(g, r)->kind >= STORAGE_LOCAL; i++)
      gen_live(g, load_at(g, r, place(g, r, 1, 1), 0, false));
  if (crowded)
    disperse(g, memory.regions, held, G_N_ELEMENTS(held));
  gen_finish(g);
}
