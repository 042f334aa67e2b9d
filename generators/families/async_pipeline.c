// A pipeline. Producers put tile j of an input into stage j % stages, some tiles ahead of the
// consumers that read it. Each of these is drawn by itself:
//
//   who produces     all threads, or some warps while the others consume
//   how              loads and stores, cp.async, or bulk copies
//   a stage is full  by groups of copies and __syncthreads, by an mbarrier, or by a named barrier
//   it is free again by __syncthreads, an mbarrier, or a named barrier
//   the loop         with a prologue or with conditions; stages by division or by counting
#include "generators/families/async_gen.h"

#define MAX_STAGES 4
#define MAX_TILE_BYTES 2048

typedef enum { LOADER_PLAIN, LOADER_ASYNC, LOADER_BULK } Loader;
typedef enum { SIGNAL_BLOCK, SIGNAL_MBARRIER, SIGNAL_NAMED } SignalKind;

typedef struct {
  unsigned first, count;
} Threads;

typedef struct {
  SignalKind kind;
  unsigned ref; // The array of mbarriers, or the first named barrier.
  bool by_warp; // One lane arrives for its warp.
} Signal;

// A side's place in the ring: variables if it counts, and else NULL.
typedef struct {
  Node *stage, *phase;
} Cursor;

typedef struct {
  Gen *g;
  Threads producers, consumers;
  Loader loader;
  Signal full, empty;
  bool arrives_later; // The copies themselves arrive at `full`.
  unsigned stages, ahead;
  Node *trips;
  unsigned input, ring;
  unsigned unit, pieces, tile; // Elements in a copy, copies by each producer, elements in a tile.
  Cursor writing, reading;
} Pipeline;

static bool is_newest(const Gen *g) { return ((const AsyncGen *)g->own)->newest; }

static Node *number(const Pipeline *p, unsigned value) { return gen_unsigned(p->g, value); }

static unsigned element_bytes(const Pipeline *p) {
  return type_bytes(p->g->kernel->storage[p->ring].type);
}

// Stages and phases

static Cursor new_cursor(Gen *g) {
  Cursor cursor = {0};
  if (gen_chance(g, 0.5)) {
    cursor.stage = gen_let(g, gen_unsigned(g, 0));
    cursor.phase = gen_let(g, gen_unsigned(g, 0));
  }
  return cursor;
}

static Cursor cursor_at(const Pipeline *p, Cursor counted, Node *tile) {
  if (counted.stage)
    return counted;
  Node *stage = gen_let(p->g, ASYNC_FORM(p->g, "(rem a b)", tile, number(p, p->stages)));
  return (Cursor){stage, ASYNC_FORM(p->g, "(and (div a b) 1)", tile, number(p, p->stages))};
}

static void advance(const Pipeline *p, Cursor counted) {
  Gen *g = p->g;
  if (!counted.stage)
    return;
  gen_assign(g, counted.stage, ASYNC_FORM(g, "(add a 1)", counted.stage));
  GenScope outer = gen_open_if(g, ASYNC_FORM(g, "(eq a b)", counted.stage, number(p, p->stages)));
  gen_assign(g, counted.stage, number(p, 0));
  gen_assign(g, counted.phase, ASYNC_FORM(g, "(xor a 1)", counted.phase));
  gen_close(g, outer);
}

// Signals

static Node *mbarrier(const Pipeline *p, const Signal *signal, Cursor at) {
  return intrinsic_element(p->g->kernel, signal->ref, node_copy(p->g->kernel, at.stage));
}

static void meet_by_name(const Pipeline *p, const Signal *signal, Cursor at, bool waits) {
  async_named_barrier(p->g, waits, ASYNC_FORM(p->g, "(add a b)", at.stage, number(p, signal->ref)),
                      p->producers.count + p->consumers.count);
}

static void arrive_by_warp(const Pipeline *p, const Signal *signal, Cursor at) {
  Gen *g = p->g;
  gen_add(g, node_with(g->kernel, NODE_BARRIER, TYPE_VOID, 0, number(p, UINT32_MAX), NULL));
  GenScope outer = gen_open_if(g, ASYNC_FORM(g, "(eq (and a 31) k)", gen_thread_in_block(g)));
  if (is_newest(g))
    ASYNC_ADD(g, "mbarrier.arrive.count", mbarrier(p, signal, at), number(p, WARP_SIZE));
  else
    ASYNC_ADD(g, "mbarrier.arrive", mbarrier(p, signal, at));
  gen_close(g, outer);
}

static void send(const Pipeline *p, const Signal *signal, Cursor at) {
  if (signal->kind == SIGNAL_NAMED)
    meet_by_name(p, signal, at, false);
  else if (signal->kind == SIGNAL_MBARRIER && signal->by_warp)
    arrive_by_warp(p, signal, at);
  else if (signal->kind == SIGNAL_MBARRIER)
    ASYNC_ADD(p->g, "mbarrier.arrive", mbarrier(p, signal, at));
}

static void await(const Pipeline *p, const Signal *signal, Cursor at, Node *parity) {
  if (signal->kind == SIGNAL_NAMED)
    meet_by_name(p, signal, at, true);
  if (signal->kind != SIGNAL_MBARRIER)
    return;
  bool tries = is_newest(p->g) && gen_chance(p->g, 0.7);
  ASYNC_ADD(p->g, tries ? "mbarrier.try_wait" : "mbarrier.test_wait", mbarrier(p, signal, at),
            parity);
}

// Producers

typedef struct {
  Node *to, *from; // Indices of the first element.
} Piece;

// `offset` counts elements of the tile. Each block's tiles start 16 bytes after the last block's.
static Piece piece_at(const Pipeline *p, Node *tile, Cursor at, Node *offset) {
  Gen *g = p->g;
  Node *block = node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_BLOCK_IDX);
  Node *start =
      ASYNC_FORM(g, "(add (mul a b) c)", block, number(p, BULK_UNIT / element_bytes(p)), offset);
  Piece piece = {ASYNC_FORM(g, "(add (mul a b) c)", at.stage, number(p, p->tile), offset), NULL};
  piece.from = ASYNC_FORM(g, "(add (mul a b) c)", tile, number(p, p->tile), start);
  return piece;
}

static void copy_async(const Pipeline *p, Piece piece) {
  enum { SIZED = 2, IGNORED };
  static const char *const sources[] = {"", "", [SIZED] = ".sized", [IGNORED] = ".ignored"};
  static const char *const sizes[] = {"(mul (and ? 1) a)", "(min (and ? 31) a)",
                                      "(rem # (add a 1))"};
  Gen *g = p->g;
  unsigned size = p->unit * element_bytes(p), source = gen_below(g, G_N_ELEMENTS(sources));
  const char *cache = size == 16 && gen_chance(g, 0.6) ? "cg" : "ca";
  Node *operands[4] = {intrinsic_element(g->kernel, p->ring, piece.to),
                       intrinsic_element(g->kernel, p->input, piece.from)};
  const Intrinsic *intrinsic = intrinsic_get("cp.async.%s.%u%s", cache, size, sources[source]);
  if (source == SIZED) {
    const char *form = GEN_PICK(g, sizes);
    operands[2] = ASYNC_FORM(g, form, number(p, size));
  }
  if (source == IGNORED)
    operands[2] = node_cast(g->kernel, gen_condition(g), TYPE_U32);
  operands[intrinsic->operand_count - 1] = number(p, gen_chance(g, 0.6) ? 0 : gen_below(g, 4));
  gen_intrinsic(g, intrinsic, operands);
}

static void copy_plainly(const Pipeline *p, Piece piece) {
  for (unsigned i = 0; i < p->unit; i++) {
    Node *load = gen_load(p->g, p->input, node_copy(p->g->kernel, piece.from));
    load->offset = i;
    gen_store(p->g, p->ring, piece.to, load)->offset = i;
  }
}

static void copy_piece(const Pipeline *p, Piece piece) {
  Gen *g = p->g;
  if (p->loader == LOADER_PLAIN) {
    copy_plainly(p, piece);
  } else if (gen_chance(g, 0.85)) {
    copy_async(p, piece);
  } else { // As at the edge of a matrix, some threads copy in another way.
    GenScope outer = gen_open_if(g, gen_condition(g));
    copy_async(p, (Piece){node_copy(g->kernel, piece.to), node_copy(g->kernel, piece.from)});
    gen_close(g, outer);
    outer = gen_open_else(g);
    copy_plainly(p, piece);
    gen_close(g, outer);
  }
}

static void copy_by_threads(const Pipeline *p, Node *tile, Cursor at) {
  static const char *const layouts[] = {"(mul (add (mul a c) b) d)",
                                        "(mul (add (mul a c) (xor b k)) d)"};
  Gen *g = p->g;
  Node *own = gen_thread_in_block(g);
  if (p->producers.first)
    own = ASYNC_FORM(g, "(sub a b)", own, number(p, p->producers.first));
  for (unsigned i = 0; i < p->pieces; i++) {
    const char *layout = GEN_PICK(g, layouts);
    Node *offset = gen_let(g, ASYNC_FORM(g, layout, number(p, i), own,
                                         number(p, p->producers.count), number(p, p->unit)));
    copy_piece(p, piece_at(p, tile, at, offset));
  }
}

static void copy_in_bulk(const Pipeline *p, Node *tile, Cursor at) {
  Gen *g = p->g;
  unsigned share = p->tile / p->pieces, expects_at = gen_below(g, p->pieces + 1);
  for (unsigned i = 0; i <= p->pieces; i++) {
    if (i == expects_at)
      ASYNC_ADD(g, "mbarrier.arrive.expect_tx", mbarrier(p, &p->full, at),
                number(p, p->tile * element_bytes(p)));
    if (i == p->pieces)
      break;
    Piece piece = piece_at(p, tile, at, number(p, i * share));
    ASYNC_ADD(g, "cp.async.bulk.load", intrinsic_element(g->kernel, p->ring, piece.to),
              intrinsic_element(g->kernel, p->input, piece.from),
              number(p, share * element_bytes(p)), mbarrier(p, &p->full, at));
  }
}

static void wait_for_own_copies(Gen *g) {
  if (gen_chance(g, 0.5)) {
    ASYNC_ADD(g, "cp.async.wait_all", NULL);
    return;
  }
  ASYNC_ADD(g, "cp.async.commit_group", NULL);
  ASYNC_ADD(g, "cp.async.wait_group", gen_unsigned(g, 0));
}

static void fill(const Pipeline *p, Node *tile, Cursor at) {
  if (p->loader == LOADER_BULK) {
    copy_in_bulk(p, tile, at);
    return;
  }
  copy_by_threads(p, tile, at);
  async_work(p->g);
  if (p->arrives_later)
    ASYNC_ADD(p->g, "cp.async.mbarrier.arrive", mbarrier(p, &p->full, at));
  else if (p->loader == LOADER_ASYNC && p->full.kind != SIGNAL_BLOCK)
    wait_for_own_copies(p->g);
  send(p, &p->full, at);
}

// A group is committed even past the last tile, so that the count of groups ahead stays the same.
static void produce(const Pipeline *p, Node *tile) {
  Gen *g = p->g;
  GenScope threads = async_open_threads(g, p->producers.first, p->producers.count);
  GenScope inside = gen_open_if(g, ASYNC_FORM(g, "(lt a b)", tile, p->trips));
  Cursor at = cursor_at(p, p->writing, tile);
  GenScope reused = p->empty.kind == SIGNAL_NAMED
                        ? gen_open_if(g, ASYNC_FORM(g, "(ge a b)", tile, number(p, p->stages)))
                        : gen_open(g, g->block);
  await(p, &p->empty, at, ASYNC_FORM(g, "(xor a 1)", at.phase));
  gen_close(g, reused);
  fill(p, tile, at);
  advance(p, p->writing);
  gen_close(g, inside);
  if (p->loader == LOADER_ASYNC && p->full.kind == SIGNAL_BLOCK)
    ASYNC_ADD(g, "cp.async.commit_group", NULL);
  gen_close(g, threads);
}

// Consumers

static void read_stage(const Pipeline *p, Cursor at) {
  Gen *g = p->g;
  for (unsigned reads = gen_between(g, 1, 3); reads > 0; reads--) {
    unsigned run = 1u << gen_below(g, 3);
    Node *first =
        gen_let(g, ASYNC_FORM(g, "(add (mul a b) (mul c d))", at.stage, number(p, p->tile),
                              async_index(g, p->tile / run), number(p, run)));
    for (unsigned i = 0; i < run; i++) {
      Node *load = gen_load(g, p->ring, node_copy(g->kernel, first));
      load->offset = i;
      async_take_in(g, gen_let(g, load));
    }
  }
}

static void consume(const Pipeline *p, Node *tile) {
  Gen *g = p->g;
  if (p->full.kind == SIGNAL_BLOCK) {
    if (p->loader == LOADER_ASYNC)
      ASYNC_ADD(g, "cp.async.wait_group", number(p, p->ahead));
    gen_barrier(g);
  }
  GenScope threads = async_open_threads(g, p->consumers.first, p->consumers.count);
  Cursor at = cursor_at(p, p->reading, tile);
  await(p, &p->full, at, node_copy(g->kernel, at.phase));
  read_stage(p, at);
  async_work(g);
  GenScope reused =
      p->empty.kind == SIGNAL_NAMED
          ? gen_open_if(g, ASYNC_FORM(g, "(lt (add a b) c)", tile, number(p, p->stages), p->trips))
          : gen_open(g, g->block);
  send(p, &p->empty, at);
  gen_close(g, reused);
  async_work(g);
  advance(p, p->reading);
  gen_close(g, threads);
  // With a stage to spare, the barrier that shows one to be full also frees an older one.
  bool spare = p->full.kind == SIGNAL_BLOCK && p->ahead + 1 < p->stages;
  if (p->empty.kind == SIGNAL_BLOCK && !spare)
    gen_barrier(g);
}

// The whole

static void choose_roles(Pipeline *p) {
  Gen *g = p->g;
  unsigned all = g->kernel->block[0];
  p->producers = p->consumers = (Threads){0, all};
  if (all == WARP_SIZE || gen_chance(g, 0.5))
    return;
  unsigned few = WARP_SIZE * gen_between(g, 1, MIN(2, all / WARP_SIZE - 1));
  p->producers = (Threads){0, few};
  p->consumers = (Threads){few, all - few};
  if (gen_chance(g, 0.4)) {
    p->producers.first = all - few;
    p->consumers.first = 0;
  }
}

static void choose_tiles(Pipeline *p, unsigned trips) {
  Gen *g = p->g;
  Type type = async_element_type(g);
  unsigned copied = 4u << gen_below(g, 3);
  p->pieces = gen_between(g, 1, 2);
  if (p->producers.count * copied * p->pieces > MAX_TILE_BYTES)
    p->pieces = 1;
  while (p->producers.count * copied > MAX_TILE_BYTES || (p->loader == LOADER_PLAIN && copied > 4))
    copied /= 2;
  p->unit = MAX(copied / type_bytes(type), 1);
  p->tile = p->unit * p->pieces * p->producers.count;
  unsigned past = g->kernel->grid[0] * BULK_UNIT / type_bytes(type);
  p->input = gen_array(g, STORAGE_INPUT, type, trips * p->tile + past);
  p->ring = kernel_add_storage(g->kernel, STORAGE_SHARED, type, p->stages * p->tile);
}

// `always` is how many arrive besides `senders` threads.
static Signal new_signal(Pipeline *p, SignalKind kind, unsigned senders, unsigned always) {
  Gen *g = p->g;
  AsyncGen *async = g->own;
  Signal signal = {.kind = kind};
  if (kind == SIGNAL_NAMED && async->next_named + p->stages > NAMED_BARRIER_LAST + 1)
    signal.kind = SIGNAL_MBARRIER;
  if (signal.kind == SIGNAL_NAMED) {
    signal.ref = async->next_named;
    async->next_named += p->stages;
  }
  if (signal.kind != SIGNAL_MBARRIER)
    return signal;
  signal.by_warp = senders >= WARP_SIZE && gen_chance(g, 0.4);
  if (signal.by_warp && !async->newest)
    senders /= WARP_SIZE;
  signal.ref = async_mbarriers(g, p->stages, senders + always);
  return signal;
}

static void choose_signals(Pipeline *p) {
  Gen *g = p->g;
  bool apart = p->producers.count < g->kernel->block[0] && p->loader != LOADER_BULK;
  const double weights[] = {apart ? 0.5 : 2, 1, 1.5 * apart};
  SignalKind full = gen_weighted(g, weights, G_N_ELEMENTS(weights));
  SignalKind empty = gen_weighted(g, weights, G_N_ELEMENTS(weights));
  if (p->loader == LOADER_BULK) {
    full = SIGNAL_MBARRIER;
    p->producers.first += gen_below(g, p->producers.count);
    p->producers.count = 1;
  }
  p->arrives_later = p->loader == LOADER_ASYNC && full == SIGNAL_MBARRIER && gen_chance(g, 0.7);
  p->full = new_signal(p, full, p->producers.count, p->arrives_later * p->producers.count);
  p->empty = new_signal(p, empty, p->consumers.count, 0);
  if (p->full.kind == SIGNAL_MBARRIER || p->empty.kind == SIGNAL_MBARRIER)
    gen_barrier(g);
}

static void loop_with_prologue(const Pipeline *p) {
  Gen *g = p->g;
  Node *tile;
  if (p->ahead) {
    GenScope prologue = gen_open_count(g, number(p, p->ahead), &tile);
    produce(p, tile);
    gen_close(g, prologue);
  }
  GenScope loop = gen_open_count(g, node_copy(g->kernel, p->trips), &tile);
  produce(p, gen_let(g, ASYNC_FORM(g, "(add a b)", tile, number(p, p->ahead))));
  consume(p, tile);
  gen_close(g, loop);
}

static void loop_with_conditions(const Pipeline *p) {
  Gen *g = p->g;
  Node *tile;
  GenScope loop =
      gen_open_count(g, ASYNC_FORM(g, "(add a b)", p->trips, number(p, p->ahead)), &tile);
  produce(p, tile);
  GenScope started = gen_open_if(g, ASYNC_FORM(g, "(ge a b)", tile, number(p, p->ahead)));
  consume(p, gen_let(g, ASYNC_FORM(g, "(sub a b)", tile, number(p, p->ahead))));
  gen_close(g, started);
  gen_close(g, loop);
}

void async_pipeline(Gen *g) {
  const double loaders[] = {1, 5, 4.0 * is_newest(g)};
  Pipeline p = {.g = g, .loader = gen_weighted(g, loaders, G_N_ELEMENTS(loaders))};
  p.stages = gen_between(g, 1, MAX_STAGES);
  p.ahead = gen_below(g, p.stages);
  unsigned trips = gen_between(g, 1, 2 * p.stages + 1);
  p.trips = gen_param_or_constant(g, 0.6, TYPE_U32, trips);
  choose_roles(&p);
  choose_tiles(&p, trips);
  choose_signals(&p);
  p.writing = new_cursor(g);
  p.reading = new_cursor(g);
  if (gen_chance(g, 0.6))
    loop_with_prologue(&p);
  else
    loop_with_conditions(&p);
  // No warp may end while its copies are under way, or while a named barrier counts it.
  if (p.arrives_later || p.full.kind == SIGNAL_NAMED || p.empty.kind == SIGNAL_NAMED)
    gen_barrier(g);
}
