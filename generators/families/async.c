// Asynchronous copies and the barriers that go with them. A kernel is a few episodes among random
// statements: pipelines, exchanges within teams of warps, bulk stores, and exchanges in a cluster.
#include "generators/families/async_gen.h"

static unsigned block_size(const Gen *g) { return g->kernel->block[0]; }

Type async_element_type(Gen *g) { return gen_type(g, TYPES_INT | TYPES(I16) | TYPES(U16)); }

void async_work(Gen *g) {
  if (!gen_chance(g, 0.4))
    return;
  unsigned loops = g->loops, nesting = g->nesting;
  g->loops = 0;
  g->nesting = MIN(nesting, 2);
  gen_statement(g);
  g->loops = loops;
  g->nesting = nesting;
}

void async_take_in(Gen *g, Node *value) {
  static const char *const forms[] = {"(add (mul a 3) b)", "(add a b)", "(xor (add a a) b)",
                                      "(add a (xor b ?))"};
  const AsyncGen *async = g->own;
  const char *form = GEN_PICK(g, forms);
  if (type_bits(value->type) == 64)
    value = GEN_FORM(g, TYPE_U64, "(xor a (shr a 32))", value);
  gen_assign(g, async->sum, ASYNC_FORM(g, form, async->sum, value));
}

Node *async_index(Gen *g, unsigned count) {
  static const char *const forms[] = {"(rem a b)",         "(rem (add a k) b)", "(rem (xor a k) b)",
                                      "(rem (mul a 5) b)", "(rem ? b)",         "(rem # b)"};
  const char *form = GEN_PICK(g, forms);
  return ASYNC_FORM(g, form, gen_thread_in_block(g), gen_unsigned(g, count));
}

GenScope async_open_threads(Gen *g, unsigned first, unsigned count) {
  if (count == block_size(g))
    return gen_open(g, g->block);
  const char *form = "(lt (sub a b) c)";
  if (count == 1)
    form = "(eq a b)";
  else if (first == 0)
    form = "(lt a c)";
  else if (first + count == block_size(g))
    form = "(ge a b)";
  return gen_open_if(g, ASYNC_FORM(g, form, gen_thread_in_block(g), gen_unsigned(g, first),
                                   gen_unsigned(g, count)));
}

unsigned async_mbarriers(Gen *g, unsigned count, unsigned arrivals) {
  unsigned ref = kernel_add_storage(g->kernel, STORAGE_SHARED, TYPE_U64, count);
  bool by_one = gen_chance(g, 0.5);
  GenScope outer = async_open_threads(g, 0, by_one ? 1 : count);
  for (unsigned i = 0; i < count && (by_one || i == 0); i++) {
    Node *index = by_one ? gen_unsigned(g, i) : gen_thread_in_block(g);
    ASYNC_ADD(g, "mbarrier.init", intrinsic_element(g->kernel, ref, index),
              gen_unsigned(g, arrivals));
  }
  gen_close(g, outer);
  return ref;
}

void async_named_barrier(Gen *g, bool waits, Node *number, unsigned threads) {
  ASYNC_ADD(g, waits ? "bar.sync" : "bar.arrive", number, gen_unsigned(g, threads / WARP_SIZE - 1),
            gen_unsigned(g, gen_below(g, 2)));
}

// A loop of a few trips, or a plain block.
static GenScope open_rounds(Gen *g) {
  if (gen_chance(g, 0.4))
    return gen_open(g, g->block);
  unsigned trips = gen_between(g, 2, 3);
  Node *counter;
  return gen_open_count(g, gen_param_or_constant(g, 0.5, TYPE_U32, trips), &counter);
}

static Node *some_value(Gen *g, Type type) {
  const AsyncGen *async = g->own;
  Type wide = type_promoted(type, TYPE_U32);
  return node_cast(g->kernel, gen_form(g, wide, g->depth, "(xor a ?)", &async->sum), type);
}

static unsigned add_shared(Gen *g, Type type) {
  return kernel_add_storage(g->kernel, STORAGE_SHARED, type, block_size(g));
}

// Teams

typedef struct {
  unsigned size;
  Node *number;   // The thread's team.
  unsigned first; // Of their named barriers, or 0 if they have mbarriers.
  unsigned mbarriers;
} Teams;

static void meet(Gen *g, const Teams *teams) {
  if (teams->first)
    async_named_barrier(g, true,
                        ASYNC_FORM(g, "(add a b)", teams->number, gen_unsigned(g, teams->first)),
                        teams->size);
  else
    ASYNC_ADD(g, "mbarrier.arrive_and_wait",
              intrinsic_element(g->kernel, teams->mbarriers, node_copy(g->kernel, teams->number)));
}

static void exchange_in_teams(Gen *g) {
  AsyncGen *async = g->own;
  unsigned count = 1u << gen_below(g, 3);
  Teams teams = {.size = block_size(g) / count};
  teams.number =
      gen_let(g, ASYNC_FORM(g, "(div a b)", gen_thread_in_block(g), gen_unsigned(g, teams.size)));
  bool has_names = async->next_named + count <= NAMED_BARRIER_LAST + 1;
  if (has_names && teams.size >= WARP_SIZE && gen_chance(g, 0.6)) {
    teams.first = async->next_named;
    async->next_named += count;
  } else {
    teams.mbarriers = async_mbarriers(g, count, teams.size);
    gen_barrier(g);
  }
  Type type = async_element_type(g);
  unsigned array = add_shared(g, type);
  unsigned busy = gen_between(g, 1, count);
  GenScope some = async_open_threads(g, 0, busy * teams.size);
  GenScope rounds = open_rounds(g);
  gen_store(g, array, gen_thread_in_block(g), some_value(g, type));
  async_work(g);
  meet(g, &teams);
  for (unsigned reads = gen_between(g, 1, 2); reads > 0; reads--) {
    Node *partner = ASYNC_FORM(g, "(add (mul a b) c)", teams.number, gen_unsigned(g, teams.size),
                               async_index(g, teams.size));
    async_take_in(g, gen_let(g, gen_load(g, array, partner)));
  }
  async_work(g);
  meet(g, &teams);
  gen_close(g, rounds);
  gen_close(g, some);
}

// Bulk stores

// The block fills one of `stages` buffers in each round, and one thread sends it out.
static void store_in_bulk(Gen *g) {
  Kernel *kernel = g->kernel;
  Type type = async_element_type(g);
  unsigned stages = gen_between(g, 1, 3), trips = gen_between(g, 1, 4);
  unsigned sender = gen_below(g, block_size(g));
  unsigned array = kernel_add_storage(kernel, STORAGE_SHARED, type, stages * block_size(g));
  unsigned output =
      kernel_add_storage(kernel, STORAGE_OUTPUT, type, trips * kernel_threads(kernel));
  Node *round, *size = gen_unsigned(g, block_size(g));
  GenScope loop = gen_open_count(g, gen_param_or_constant(g, 0.5, TYPE_U32, trips), &round);
  Node *stage =
      gen_let(g, ASYNC_FORM(g, "(mul (rem a b) c)", round, gen_unsigned(g, stages), size));
  Node *own = ASYNC_FORM(g, "(add a b)", stage, gen_thread_in_block(g));
  gen_store(g, array, own, some_value(g, type));
  ASYNC_ADD(g, "fence.proxy.async", NULL);
  gen_barrier(g);
  GenScope one = async_open_threads(g, sender, 1);
  Node *place =
      ASYNC_FORM(g, "(add (mul a b) (sub c d))", round, gen_unsigned(g, kernel_threads(kernel)),
                 gen_thread(g), gen_unsigned(g, sender));
  ASYNC_ADD(g, "cp.async.bulk.store", intrinsic_element(kernel, output, place),
            intrinsic_element(kernel, array, node_copy(kernel, stage)),
            gen_unsigned(g, (Value)block_size(g) * type_bytes(type)));
  ASYNC_ADD(g, "cp.async.bulk.commit_group", NULL);
  async_work(g);
  ASYNC_ADD(g, "cp.async.bulk.wait_group", gen_unsigned(g, gen_below(g, stages)));
  gen_close(g, one);
  async_work(g);
  gen_barrier(g);
  gen_close(g, loop);
  ASYNC_ADD(g, "cp.async.bulk.wait_group", gen_unsigned(g, 0));
}

// Clusters

static void meet_cluster(Gen *g) {
  ASYNC_ADD(g, "cluster.arrive", gen_unsigned(g, gen_below(g, 2)));
  async_work(g);
  ASYNC_ADD(g, "cluster.wait", gen_unsigned(g, gen_below(g, 2)));
}

// `any` lets several blocks choose the same one.
static Node *some_rank(Gen *g, bool any) {
  Node *last = gen_unsigned(g, kernel_cluster_blocks(g->kernel) - 1);
  Node *own = node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_BLOCK_IDX);
  if (any && gen_chance(g, 0.5))
    return ASYNC_FORM(g, "(and ? a)", last);
  return ASYNC_FORM(g, "(and (add|xor a k) b)", own, last);
}

typedef enum { REMOTE_LOAD, REMOTE_STORE, REMOTE_ADD } Remote;

static void access_remote(Gen *g, Remote remote, unsigned array) {
  static const char *const names[] = {"load", "store", "add"};
  Type type = g->kernel->storage[array].type;
  Node *index = ASYNC_FORM(g, "(xor a k)", gen_thread_in_block(g)), *operands[3];
  if (remote != REMOTE_STORE)
    index = async_index(g, block_size(g));
  operands[0] = intrinsic_element(g->kernel, array, index);
  operands[1] = some_rank(g, remote != REMOTE_STORE);
  operands[2] = some_value(g, type);
  Node *result = gen_intrinsic(
      g, intrinsic_get("cluster.%s.%s", names[remote], type_info[type].name), operands);
  if (result)
    async_take_in(g, result);
}

static void exchange_in_cluster(Gen *g) {
  Type type = gen_type(g, TYPES_UNSIGNED | TYPES(U16));
  if (type_in(TYPE_U16, g->types) && gen_chance(g, 0.3))
    type = TYPE_U16;
  unsigned array = add_shared(g, type);
  gen_store(g, array, gen_thread_in_block(g), some_value(g, type));
  meet_cluster(g);
  GenScope rounds = open_rounds(g);
  for (unsigned steps = gen_between(g, 1, 2); steps > 0; steps--) {
    Remote remote = gen_below(g, type == TYPE_U16 ? REMOTE_ADD : REMOTE_ADD + 1);
    GenScope outer = gen_chance(g, 0.3) ? gen_open_if(g, gen_condition(g)) : gen_open(g, g->block);
    access_remote(g, remote, array);
    gen_close(g, outer);
    meet_cluster(g);
  }
  gen_close(g, rounds);
  async_take_in(g, gen_let(g, gen_load(g, array, async_index(g, block_size(g)))));
}

static void choose_clusters(Gen *g) {
  Kernel *kernel = g->kernel;
  if (kernel->grid[0] == 1)
    return;
  unsigned doublings = gen_between(g, 1, g_bit_storage(kernel->grid[0]) - 1);
  kernel->program->flags |= (Value)doublings * PROGRAM_CLUSTER_UNIT;
}

void family_async(Gen *g) {
  static void (*const episodes[])(Gen *) = {async_pipeline, exchange_in_teams, store_in_bulk};
  gen_plain_start(g);
  gen_scale_size(g, 1, 2);
  AsyncGen async = {gen_chance(g, 0.5), NAMED_BARRIER_FIRST, NULL};
  async.sum = gen_let(g, gen_thread(g));
  g->own = &async;
  if (async.newest && gen_chance(g, 0.8))
    choose_clusters(g);
  bool clustered = kernel_cluster_blocks(g->kernel) > 1;
  const double weights[] = {6, 1.5, 1.5 * async.newest};
  for (unsigned count = gen_between(g, 1, 2); count > 0; count--) {
    async_work(g);
    if (clustered && count == 1)
      exchange_in_cluster(g);
    else
      episodes[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g);
  }
  gen_output(g, node_copy(g->kernel, async.sum));
  gen_finish(g);
}
