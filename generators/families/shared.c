// Shared memory in phases between barriers: exchanges, one thread writing for all, reductions and
// scans, with bounds checks that would trap. Each phase ends with a barrier, so none can race.
#include "generators/families/gen.h"

// a is the thread's number in its block, and b the highest that it may reach.
static const char *const partners[] = {
    "(and (add a k) b)", "(xor a (and # b))", "(sub b (and a b))", "(and ? b)", "(and (mul a 5) b)",
    "(min (add a 1) b)", "(and (shr a 1) b)", "(and (sub a 1) b)", "(and # b)",
};

static void add_phase(Gen *g, unsigned array);

static unsigned block_size(const Gen *g) { return g->kernel->block[0]; }

static Node *of_thread(Gen *g, const char *form, Node *other) {
  return GEN_FORM(g, TYPE_U32, form, gen_thread_in_block(g), other);
}

static Node *some_value(Gen *g, unsigned array) {
  return gen_expression(g, g->kernel->storage[array].type, g->depth);
}

static void store_own(Gen *g, unsigned array, Node *value) {
  gen_store(g, array, gen_thread_in_block(g), value);
}

// The compiler cannot see that the limit is the block's size.
static void check_bounds(Gen *g, const Node *index) {
  if (gen_chance(g, 0.35))
    gen_jump(g, NODE_TRAP, GEN_FORM(g, TYPE_U32, "(ge a b)", (Node *)index, g->own));
}

static void read_partner(Gen *g, unsigned array) {
  const char *form = GEN_PICK(g, partners);
  Node *index = gen_let(g, of_thread(g, form, gen_unsigned(g, block_size(g) - 1)));
  check_bounds(g, index);
  gen_live(g, gen_load(g, array, index));
}

static void exchange(Gen *g, unsigned array) {
  if (gen_chance(g, 0.4)) {
    GenScope outer = gen_open_if(g, gen_condition(g));
    check_bounds(g, gen_thread_in_block(g));
    store_own(g, array, some_value(g, array));
    gen_close(g, outer);
  } else {
    store_own(g, array, some_value(g, array));
  }
  gen_barrier(g);
  for (unsigned count = gen_between(g, 1, 3); count > 0; count--)
    read_partner(g, array);
}

static void broadcast(Gen *g, unsigned array) {
  Node *leader = gen_unsigned(g, gen_chance(g, 0.6) ? 0 : gen_below(g, block_size(g)));
  unsigned count = gen_between(g, 1, 4);
  GenScope outer = gen_open_if(g, of_thread(g, "(eq a b)", leader));
  if (gen_chance(g, 0.4))
    gen_statement(g);
  check_bounds(g, leader);
  for (unsigned i = 0; i < count; i++)
    gen_store(g, array, gen_unsigned(g, i), some_value(g, array));
  gen_close(g, outer);
  gen_barrier(g);
  for (unsigned i = 0; i < count; i++)
    gen_live(g, gen_load(g, array, gen_unsigned(g, i)));
}

static Node *joined(Gen *g, unsigned array, Node *other) {
  Type type = type_promoted(other->type, TYPE_I32);
  return GEN_FORM(g, type, "(add|add|min|max a b)", gen_load(g, array, gen_thread_in_block(g)),
                  other);
}

static void reduce(Gen *g, unsigned array) {
  unsigned first = 4u << gen_below(g, 5);
  Node *stride = gen_let(g, gen_unsigned(g, MIN(block_size(g) / 2, first)));
  GenScope loop = gen_open_while(g, GEN_FORM(g, TYPE_U32, "(gt a 0)", stride), false);
  GenScope outer = gen_open_if(g, of_thread(g, "(lt a b)", stride));
  store_own(g, array, joined(g, array, gen_load(g, array, of_thread(g, "(add a b)", stride))));
  gen_close(g, outer);
  gen_barrier(g);
  gen_assign(g, stride, GEN_FORM(g, TYPE_U32, "(shr a 1)", stride));
  gen_close(g, loop);
  gen_live(g, gen_load(g, array, gen_unsigned(g, 0)));
}

static void scan(Gen *g, unsigned array) {
  Node *stride = gen_let(g, gen_unsigned(g, 1)), *limit = gen_unsigned(g, 4u << gen_below(g, 3));
  GenScope loop = gen_open_while(g, GEN_FORM(g, TYPE_U32, "(lt a b)", stride, limit), false);
  Node *sum = gen_let(g, gen_load(g, array, gen_thread_in_block(g)));
  GenScope outer = gen_open_if(g, of_thread(g, "(ge a b)", stride));
  gen_assign(g, sum, joined(g, array, gen_load(g, array, of_thread(g, "(sub a b)", stride))));
  gen_close(g, outer);
  gen_barrier(g);
  store_own(g, array, sum);
  gen_barrier(g);
  gen_assign(g, stride, GEN_FORM(g, TYPE_U32, "(shl a 1)", stride));
  gen_close(g, loop);
  read_partner(g, array);
}

static void exchange_in_warp(Gen *g, unsigned array) {
  store_own(g, array, some_value(g, array));
  gen_add(g, node_with(g->kernel, NODE_BARRIER, TYPE_VOID, 0, gen_unsigned(g, UINT32_MAX), NULL));
  const char *form = gen_chance(g, 0.5) ? "(xor a (and ? 31))" : "(xor a k)";
  gen_live(g, gen_load(g, array, of_thread(g, form, NULL)));
}

static Node *poll(Gen *g, Collective kind) {
  Node *node = node_with(g->kernel, NODE_COLLECTIVE, collective_info[kind].result, 0,
                         gen_condition(g), NULL);
  node->collective = kind;
  return node;
}

static void count_votes(Gen *g, unsigned array G_GNUC_UNUSED) {
  Node *votes = gen_let(g, poll(g, gen_between(g, COLLECTIVE_BLOCK_COUNT, COLLECTIVE_BLOCK_ANY)));
  gen_live(g, node_cast(g->kernel, votes, TYPE_I32));
}

static Node *same_in_block(Gen *g, unsigned array) {
  switch (gen_below(g, 3)) {
  case 0:
    return gen_let(g, poll(g, COLLECTIVE_BLOCK_COUNT));
  case 1:
    return gen_let(g, gen_load(g, array, gen_unsigned(g, 1)));
  default:
    return node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_BLOCK_IDX);
  }
}

// A phase in a branch or a loop that is the same for the whole block.
static void nest(Gen *g, unsigned array) {
  Node *same = same_in_block(g, array), *trip;
  gen_barrier(g);
  GenScope outer;
  if (gen_chance(g, 0.5))
    outer = gen_open_if(g, GEN_FORM(g, TYPE_U32, "(ne (and a 3) 1)", same));
  else
    outer = gen_open_count(g, GEN_FORM(g, TYPE_U32, "(add (and a 1) 1)", same), &trip);
  g->loops = 0; // A random break would miss a barrier.
  add_phase(g, array);
  gen_close(g, outer);
}

static void add_phase(Gen *g, unsigned array) {
  static void (*const makers[])(Gen *, unsigned) = {exchange,         broadcast,   reduce, scan,
                                                    exchange_in_warp, count_votes, nest};
  const double weights[] = {3, 2.5, 1, 0.7, 1.2, 0.8, 1.5 * (g->nesting < 2)};
  makers[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g, array);
  if (gen_chance(g, 0.5))
    gen_statement(g);
  gen_barrier(g);
}

void family_shared(Gen *g) {
  gen_plain_start(g);
  if (gen_chance(g, 0.5))
    g->kernel->program->flags = PROGRAM_ALIGNED;
  g->own = gen_param(g, TYPE_U32, block_size(g));
  unsigned arrays[2], count = gen_between(g, 1, 2);
  for (unsigned i = 0; i < count; i++) {
    arrays[i] = kernel_add_storage(g->kernel, STORAGE_SHARED, gen_type(g, ~0u), block_size(g));
    store_own(g, arrays[i], some_value(g, arrays[i]));
  }
  gen_barrier(g);
  do
    add_phase(g, arrays[gen_below(g, count)]);
  while (gen_wants_more(g));
  gen_finish(g);
}
