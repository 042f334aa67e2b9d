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
  return writable && !storage_is_writable(storage_of(g, r)) ? memory->regions : r;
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
  load->value = offset;
  load->type = byte ? TYPE_U8 : load->type;
  return load;
}

static unsigned some_parts(Gen *g, const Region *r) {
  Type type = storage_of(g, r)->type;
  return type_is_integer(type) && g->types & TYPES_NARROW && gen_chance(g, 0.3) ? type_bytes(type)
                                                                                : 1;
}

static void read_run(Gen *g) {
  const Region *r = any_region(g, false);
  unsigned length = 1u << gen_below(g, 3), parts = some_parts(g, r);
  Node *at = place(g, r, length, parts), *whole = NULL;
  bool joins = type_is_integer(storage_of(g, r)->type) && gen_chance(g, 0.4);
  for (unsigned i = 0; i < length; i++) {
    Node *value = load_at(g, r, at, i, parts > 1);
    Node *shift = gen_unsigned(g, i * type_bits(value->type) % 32);
    if (joins)
      whole = whole ? GEN_FORM(g, TYPE_U32, "(or a (shl b c))", whole, value, shift) : value;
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
  Type work = type_in(type, TYPES_NUMBER) ? type : TYPE_U32;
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
    store->value = i ^ flip;
  }
}

// Element by element, so the two runs may overlap.
static void copy_run(Gen *g) {
  const Region *from = any_region(g, false), *to = any_region(g, true);
  unsigned length = 1u << gen_below(g, 3);
  Node *source = place(g, from, length, 1), *target = place(g, to, length, 1);
  for (unsigned i = 0; i < length; i++)
    gen_store(g, to->ref, target, load_at(g, from, source, i, false))->value = i;
}

static Node *combine(Gen *g, Node **params G_GNUC_UNUSED) {
  const Variable *all = (const Variable *)g->scope->data;
  unsigned count = g->scope->len;
  Type type = all[gen_below(g, count)].type;
  type = type == TYPE_BOOL ? TYPE_I32 : type;
  Type work = type_in(type, TYPES_NUMBER) ? type : TYPE_I32;
  Node *result = gen_expression(g, work, 1);
  for (unsigned i = 0; i < count; i++)
    result = GEN_FORM(g, work, type_is_float(work) ? "(add|sub a b)" : "(add|sub|xor a b)", result,
                      params[i]);
  return node_cast(g->kernel, result, type);
}

static Node *last_function(Gen *g) {
  return g->kernel->program->kids[g->kernel->program->count - 2];
}

// A small vector, a struct of mixed members, or one of bit-fields.
static void pass_record(Gen *g) {
  unsigned style = gen_below(g, 3), count = gen_between(g, 2, style ? 7 : 4);
  Value attributes = FUNCTION_RECORD | (!style || gen_chance(g, 0.2) ? FUNCTION_ALIGNED : 0);
  Node *args[7];
  Type type = TYPE_VOID;
  for (unsigned i = 0; i < count; i++) {
    if (style || !i)
      type = gen_type(g, g->types & TYPES_NARROW && gen_chance(g, 0.5) ? TYPES_NARROW : ~0u);
    args[i] = gen_expression(g, type, gen_below(g, 2));
    if (style == 2 && type_is_integer(type) && gen_chance(g, 0.8))
      attributes |= (Value)gen_between(g, 1, type_bits(type) - 1) << 8 * (i + 1);
  }
  gen_live(g, gen_call(g, args, count, combine));
  last_function(g)->value |= attributes;
}

static Node *either(Gen *g, Node **params) {
  Node *first = combine(g, params);
  Type type = type_in(first->type, TYPES_NUMBER) ? first->type : TYPE_I32;
  return gen_form(g, type, 3, "(select a b ?)", (Node *[]){params[0], first});
}

static void call_indirectly(Gen *g) {
  Node *args[4] = {gen_condition(g)};
  unsigned count = gen_between(g, 2, 4);
  for (unsigned i = 1; i < count; i++)
    args[i] = gen_leaf(g, gen_type(g, ~0u));
  gen_live(g, gen_call(g, args, count, either));
  last_function(g)->value |= g->kernel->program->value & PROGRAM_BLOCKS ? 0 : FUNCTION_INDIRECT;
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

static Region add_region(Gen *g, StorageKind kind, unsigned size) {
  Type type = gen_type(g, g->types & TYPES_NARROW && gen_chance(g, 0.4) ? TYPES_NARROW : ~0u);
  bool shared = kind == STORAGE_SHARED;
  size = shared ? 4 : size;
  unsigned rows = kind == STORAGE_LOCAL ? 1
                  : shared              ? g->kernel->block[0]
                                        : kernel_threads(g->kernel);
  Region r = {.size = size};
  r.ref = kind >= STORAGE_LOCAL ? kernel_add_storage(g->kernel, kind, type, rows * size)
                                : gen_array(g, STORAGE_INPUT, type, rows * size);
  g->kernel->storage[r.ref].kind = kind;
  if (kind != STORAGE_LOCAL) {
    Node *thread = shared ? gen_thread_in_block(g) : gen_thread(g);
    r.base =
        gen_let(g, GEN_FORM(g, gen_type(g, TYPES_INT), "(mul a b)", thread, gen_unsigned(g, size)));
  }
  for (unsigned i = 0; i < size && kind >= STORAGE_LOCAL; i++) {
    Node *value =
        gen_chance(g, 0.3) ? node_const(g->kernel, type, gen_constant(g, type)) : gen_leaf(g, type);
    gen_store(g, r.ref, r.base ? r.base : gen_unsigned(g, i), value)->value = r.base ? i : 0;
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
    gen_store(g, row->ref, row->base, node_copy(g->kernel, values[i * 7 % count]))->value = i;
}

void family_memory(Gen *g) {
  static const StorageKind kinds[] = {STORAGE_LOCAL, STORAGE_LOCAL, STORAGE_OUTPUT, STORAGE_SHARED,
                                      STORAGE_INPUT};
  gen_plain_start(g);
  bool crowded = gen_chance(g, 0.12);
  g->kernel->program->value = (gen_chance(g, 0.7) ? PROGRAM_ALIGNED : 0) | (crowded ? 2 : 0);
  g->kernel->program->value |= gen_chance(g, 0.4) ? PROGRAM_RESTRICT : 0;
  Memory memory = {.count = gen_between(g, 1, MAX_REGIONS)};
  for (unsigned i = 0; i < memory.count; i++) { // The first is writable.
    StorageKind kind = kinds[gen_below(g, G_N_ELEMENTS(kinds) - !i)];
    memory.regions[i] = crowded && !i ? add_region(g, STORAGE_OUTPUT, 32)
                                      : add_region(g, kind, 4u << gen_below(g, 2));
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
