// Atomics whose old value is used, among fences and volatile accesses. Each thread has slots of its
// own, which pass to another thread at a barrier, and all threads share some bins. atomic.h in
// generators/lang says why no answer depends on their order.
#include "generators/families/gen.h"
#include "generators/lang/atomic.h"

#define MAX_ARRAYS 5
#define SLOTS 2 // For each thread.

typedef struct {
  AtomicAccess access; // For bins, the one that they take. For slots, only its API and type count.
  unsigned ref;
  unsigned sums; // For FORM_CHAIN.
  bool shared, contended;
} Array;

typedef struct {
  Array all[MAX_ARRAYS];
  unsigned count;
  unsigned apis; // A bit for each that the kernel uses.
  Node *turn;    // Which thread's slots a thread has: an xor of its number.
  bool wide;     // It may use 128 bits.
} Arrays;

static Node *operand(Gen *g, Type type) {
  static const char *const forms[] = {"1", "#", "?", "?", "?", "(and ? 15)"};
  if (type_is_float(type))
    return node_cast(g->kernel, GEN_FORM(g, TYPE_U32, "(and ? 31)", NULL), type);
  unsigned depth = gen_between(g, 1, 2);
  Type wide = type_promoted(type, TYPE_U32);
  return node_cast(g->kernel, gen_form(g, wide, depth, GEN_PICK(g, forms), NULL), type);
}

static Node *some_order(Gen *g) {
  if (gen_chance(g, 0.4))
    return gen_unsigned(g, 0);
  return gen_unsigned(g, gen_below(g, ATOMIC_ORDERS));
}

static Node *some_scope(Gen *g, const Array *array) {
  AtomicScope scope = gen_below(g, SCOPE_COUNT);
  bool spans_blocks = array->contended && !array->shared && g->kernel->grid[0] > 1;
  if (scope == SCOPE_BLOCK && spans_blocks)
    scope = SCOPE_DEVICE;
  // libcu++ wants all references to an element to have one scope.
  static const AtomicScope wide_scopes[] = {SCOPE_DEVICE, SCOPE_SYSTEM};
  if (array->access.api == API_REF)
    scope = wide_scopes[array->ref % G_N_ELEMENTS(wide_scopes)];
  return gen_unsigned(g, scope);
}

// Slots

// The first of those that the thread has now.
static Node *first_slot(Gen *g, const Arrays *arrays, const Array *array) {
  Node *thread = array->shared ? gen_thread_in_block(g) : gen_thread(g);
  return GEN_FORM(g, TYPE_U32, "(mul (xor a b) c)", thread, arrays->turn, gen_unsigned(g, SLOTS));
}

static Node *some_slot(Gen *g, const Arrays *arrays, const Array *array) {
  static const char *const forms[] = {"a", "a", "(add a 1)", "(add a (and ? 1))"};
  const char *form = GEN_PICK(g, forms);
  return GEN_FORM(g, TYPE_U32, form, first_slot(g, arrays, array));
}

// Often what the slot holds, so that a comparison succeeds.
static Node *likely_value(Gen *g, const Array *array, const Node *index) {
  Node *held = gen_load(g, array->ref, node_copy(g->kernel, index));
  Type type = type_promoted(held->type, TYPE_U32);
  return node_cast(g->kernel, GEN_FORM(g, type, "(xor a (and (and ? ?) 1))", held), held->type);
}

static void exchange_wide(Gen *g, const Arrays *arrays, const Array *array) {
  bool compares = gen_chance(g, 0.5);
  Node *index = first_slot(g, arrays, array), *operands[7];
  unsigned count = 0;
  operands[count++] = intrinsic_element(g->kernel, array->ref, index);
  if (compares) {
    operands[count++] = likely_value(g, array, index);
    operands[count++] = likely_value(g, array, GEN_FORM(g, TYPE_U32, "(add a 1)", index));
  }
  operands[count++] = operand(g, TYPE_U64);
  operands[count++] = operand(g, TYPE_U64);
  operands[count++] = gen_unsigned(g, gen_below(g, 4));
  operands[count] = gen_unsigned(g, gen_below(g, 2));
  gen_intrinsic(g, intrinsic_get("ptx.%s.b128", compares ? "cas" : "exch"), operands);
}

static void use_slot(Gen *g, const Arrays *arrays, const Array *array) {
  static const AtomicForm forms[] = {FORM_FETCH,   FORM_FETCH,   FORM_FETCH, FORM_FETCH,
                                     FORM_COMPARE, FORM_COMPARE, FORM_LOAD,  FORM_STORE};
  AtomicAccess access = array->access;
  const Intrinsic *intrinsic = NULL;
  while (!intrinsic) {
    access.form = GEN_PICK(g, forms);
    access.operation = ATOMIC_EXCHANGE;
    if (access.form == FORM_FETCH)
      access.operation = gen_below(g, ATOMIC_OPERATIONS);
    intrinsic = atomic_find(access);
  }
  Node *index = some_slot(g, arrays, array), *operands[5];
  if (access.form == FORM_COMPARE)
    index = gen_let(g, index);
  unsigned count = 0;
  operands[count++] = intrinsic_element(g->kernel, array->ref, index);
  if (access.form == FORM_COMPARE)
    operands[count++] = likely_value(g, array, index);
  if (access.form != FORM_LOAD)
    operands[count++] = operand(g, access.type);
  operands[count++] = some_order(g);
  operands[count] = some_scope(g, array);
  gen_intrinsic(g, intrinsic, operands);
}

static void slot_statement(Gen *g, const Arrays *arrays, const Array *array) {
  Type type = array->access.type;
  if (arrays->wide && type == TYPE_U64 && gen_chance(g, 0.5)) {
    exchange_wide(g, arrays, array);
  } else if (gen_chance(g, 0.8)) {
    use_slot(g, arrays, array);
  } else if (gen_chance(g, 0.5)) {
    gen_live(g, gen_load(g, array->ref, some_slot(g, arrays, array)));
  } else {
    Node *index = some_slot(g, arrays, array);
    gen_store(g, array->ref, index, operand(g, type));
  }
}

// Bins

// A bin that is the same in all lanes lets a compiler do one update for a warp, and work out each
// lane's old value from that.
static void bin_statement(Gen *g, const Array *array) {
  static const char *const indices[] = {"(and # a)", "(and # a)", "(and ? a)", "(and (shr b 5) a)",
                                        "(and b a)"};
  const char *form = GEN_PICK(g, indices);
  Node *last = gen_unsigned(g, g->kernel->storage[array->ref].count - 1), *operands[5];
  Node *index = GEN_FORM(g, TYPE_U32, form, last, gen_thread(g));
  unsigned count = 0;
  operands[count++] = intrinsic_element(g->kernel, array->ref, index);
  operands[count++] = operand(g, array->access.type);
  if (array->access.form == FORM_CHAIN)
    operands[count++] = intrinsic_element(g->kernel, array->sums, node_copy(g->kernel, index));
  operands[count++] = some_order(g);
  operands[count] = some_scope(g, array);
  gen_intrinsic(g, atomic_find(array->access), operands);
}

// The kernel

static void fence(Gen *g, const Arrays *arrays) {
  const char *api = "intrinsic";
  if (gen_chance(g, 0.5))
    api = arrays->apis >> API_BUILTIN & 1 ? "builtin" : "ptx";
  Node *operands[2];
  operands[0] = gen_unsigned(g, gen_below(g, 2));
  operands[1] = gen_unsigned(g, gen_below(g, SCOPE_COUNT));
  gen_intrinsic(g, intrinsic_get("fence.%s", api), operands);
}

static void own_statement(Gen *g) {
  const Arrays *arrays = g->own;
  const Array *array = &arrays->all[gen_below(g, arrays->count)];
  if (g->in_function)
    gen_statement(g);
  else if (gen_chance(g, 0.08))
    fence(g, arrays);
  else if (array->contended)
    bin_statement(g, array);
  else
    slot_statement(g, arrays, array);
}

static unsigned add_storage(Gen *g, bool shared, Type type, unsigned count) {
  if (shared)
    return kernel_add_storage(g->kernel, STORAGE_SHARED, type, count);
  unsigned ref = gen_array(g, STORAGE_OUTPUT, type, count);
  for (unsigned i = 0; i < count && type_is_float(type); i++)
    g->kernel->storage[ref].data[i] = type_from_int(type, gen_below(g, 100));
  return ref;
}

static AtomicAccess some_access(Gen *g, unsigned apis, bool contended) {
  static const AtomicForm contending[] = {FORM_UPDATE, FORM_CHAIN, FORM_CHAIN};
  AtomicAccess access;
  do {
    access.api = gen_below(g, API_COUNT);
    access.form = gen_chance(g, 0.8) ? FORM_FETCH : FORM_LOAD;
    if (contended)
      access.form = GEN_PICK(g, contending);
    access.operation = gen_below(g, ATOMIC_OPERATIONS);
    access.type = gen_type(g, TYPES_NUMBER | TYPES(I16) | TYPES(U16));
  } while (!(apis >> access.api & 1) || !atomic_find(access));
  return access;
}

static Array add_array(Gen *g, unsigned apis, bool contended) {
  static const unsigned bins[] = {2, 4, 16, 32};
  Array array = {some_access(g, apis, contended), .contended = contended};
  AtomicApi api = array.access.api;
  array.shared = api == API_SHARED || (api != API_GLOBAL && gen_chance(g, 0.4));
  unsigned count = SLOTS * kernel_threads(g->kernel);
  if (contended)
    count = GEN_PICK(g, bins);
  else if (array.shared)
    count = SLOTS * g->kernel->block[0];
  array.ref = add_storage(g, array.shared, array.access.type, count);
  if (array.access.form == FORM_CHAIN)
    array.sums = add_storage(g, array.shared, type_unsigned(array.access.type), count);
  return array;
}

// The block's threads give each element its first value, or write out its last.
static void visit_elements(Gen *g, unsigned ref, bool fills) {
  const Storage *s = &g->kernel->storage[ref];
  for (unsigned first = 0; first < s->count; first += g->kernel->block[0]) {
    Node *index =
        GEN_FORM(g, TYPE_U32, "(add a b)", gen_thread_in_block(g), gen_unsigned(g, first));
    GenScope outer =
        gen_open_if(g, GEN_FORM(g, TYPE_U32, "(lt a b)", index, gen_unsigned(g, s->count)));
    if (fills)
      gen_store(g, ref, index, operand(g, s->type));
    else
      gen_output(g, gen_load(g, ref, index));
    gen_close(g, outer);
  }
}

static void visit_shared(Gen *g, const Arrays *arrays, bool fills) {
  for (const Array *array = arrays->all; array < arrays->all + arrays->count; array++) {
    if (!array->shared)
      continue;
    visit_elements(g, array->ref, fills);
    if (array->access.form == FORM_CHAIN)
      visit_elements(g, array->sums, fills);
  }
}

static unsigned some_apis(Gen *g) {
  // libcu++ takes longer to compile than all else in a batch.
  static const double chances[API_COUNT] = {
      [API_INTRINSIC] = 0.6, [API_BUILTIN] = 0.4, [API_REF] = 0.02,   [API_LOOP] = 0.3,
      [API_PTX] = 0.15,      [API_SHARED] = 0.15, [API_GLOBAL] = 0.15};
  unsigned apis = 0;
  while (!apis)
    for (AtomicApi api = 0; api < API_COUNT; api++)
      apis |= (unsigned)gen_chance(g, chances[api]) << api;
  return apis;
}

void family_fetch(Gen *g) {
  gen_plain_start(g);
  gen_scale_size(g, 3, 4);
  Arrays arrays = {.count = gen_between(g, 2, MAX_ARRAYS), .turn = gen_unsigned(g, 0)};
  arrays.apis = some_apis(g);
  arrays.wide = gen_chance(g, 0.25);
  for (unsigned i = 0; i < arrays.count; i++)
    arrays.all[i] = add_array(g, arrays.apis, i > 0 && gen_chance(g, 0.5));
  visit_shared(g, &arrays, true);
  gen_barrier(g);
  g->own = &arrays;
  g->own_statement = own_statement;
  g->own_rate = 0.5;
  g->target_ops += kernel_ops(g->kernel);
  while (gen_wants_more(g)) {
    gen_statement(g);
    if (gen_chance(g, 0.08)) {
      gen_barrier(g);
      arrays.turn = gen_unsigned(g, gen_below(g, g->kernel->block[0]));
    }
  }
  slot_statement(g, &arrays, &arrays.all[0]);
  gen_barrier(g);
  visit_shared(g, &arrays, false);
  gen_finish(g);
}
