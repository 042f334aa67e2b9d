// Shuffles, votes, matches and reductions, under full and partial masks and nested divergence.
// Every mask is right by construction, as no repair could mend one. Masks and the branches around
// collectives come straight from inputs and lane numbers, never from random arithmetic: a mask that
// a compiler gets wrong can stall the whole GPU.
#include "generators/families/gen.h"

// The lanes that are at the same place in the kernel.
typedef struct {
  Node *mask, *lane;
  unsigned width; // If they are whole aligned tiles: a tile's size. Or else 0.
  bool alone;     // No other lane of the warp comes here with them.
} Team;

static void team_statement(Gen *g, const Team *team);

static Node *collective(Gen *g, const Team *team, Collective kind, Node *value) {
  Node *node = node_with(g->kernel, NODE_COLLECTIVE, collective_result(kind, value->type), 0,
                         node_copy(g->kernel, team->mask), node_copy(g->kernel, value), NULL);
  node->collective = kind;
  return node;
}

static Node *shuffled(Gen *g, const Team *team, Collective kind, Node *value, Node *lane,
                      unsigned width) {
  Node *node = collective(g, team, kind, value);
  node_append(g->kernel, node, node_copy(g->kernel, lane));
  node->halvings = (Value)__builtin_ctz(WARP_SIZE / width);
  return node;
}

// Also constants and parameters, which compilers know to be the same in every lane.
static Node *brought(Gen *g, unsigned types) {
  Type type = gen_type(g, types);
  if (gen_chance(g, 0.08))
    return gen_form(g, type, 0, "#", NULL);
  return gen_expression(g, type, gen_below(g, 3));
}

static unsigned some_width(Gen *g, const Team *team) {
  unsigned width = team->width;
  if (!gen_chance(g, 0.7))
    width >>= gen_between(g, 1, 3);
  return MAX(width, 2);
}

static void add_shuffle(Gen *g, const Team *team) {
  // a is the mask, and b the lane. Each is a member.
  static const char *const members[] = {"(sub (ffs.i32 a) 1)", "(sub 31 (clz.i32 a))", "b",
                                        "(select (ne (and (shr a (and x 31)) 1) 0) (and x 31) b)"};
  Node *value = brought(g, TYPES_NUMBER);
  if (!team->width) {
    const char *form = GEN_PICK(g, members);
    Node *lane = GEN_FORM(g, TYPE_U32, form, team->mask, team->lane);
    gen_live(g, shuffled(g, team, COLLECTIVE_SHUFFLE, value, lane, WARP_SIZE));
    return;
  }
  unsigned width = some_width(g, team);
  Collective kind = gen_below(g, COLLECTIVE_BUTTERFLY + 1);
  unsigned span = team->width;
  if (kind != COLLECTIVE_BUTTERFLY)
    span = gen_chance(g, 0.8) ? width : WARP_SIZE;
  Node *lane;
  if (gen_chance(g, 0.65))
    lane = gen_unsigned(g, gen_below(g, span));
  else
    lane = GEN_FORM(g, TYPE_U32, "(and ? a)", gen_unsigned(g, span - 1));
  gen_live(g, shuffled(g, team, kind, value, lane, width));
}

static void add_vote(Gen *g, const Team *team) {
  // a is the ballot, and b the lane.
  static const char *const uses[] = {"(popc (and a (sub (shl 1 b) 1)))",
                                     "(and (shr a b) 1)",
                                     "(ffs.i32 a)",
                                     "(eq|ne a 0)",
                                     "(eq a -1)",
                                     "(popc a)",
                                     "(clz.i32 (not a))"};
  Collective kind = gen_between(g, COLLECTIVE_BALLOT, COLLECTIVE_ANY);
  if (gen_chance(g, 0.3))
    kind = COLLECTIVE_BALLOT;
  Node *vote = gen_let(g, collective(g, team, kind, gen_condition(g)));
  const char *use = "a";
  if (kind == COLLECTIVE_BALLOT && gen_chance(g, 0.6))
    use = GEN_PICK(g, uses);
  gen_live(g, node_cast(g->kernel, GEN_FORM(g, TYPE_U32, use, vote, team->lane), TYPE_U32));
}

static void add_reduction(Gen *g, const Team *team) {
  Collective kind =
      gen_between(g, team->alone ? COLLECTIVE_MATCH_ANY : COLLECTIVE_ADD, COLLECTIVE_XOR);
  gen_live(g, collective(g, team, kind, brought(g, collective_info[kind].types)));
}

// A reduction or a scan, as a loop of shuffles.
static void add_ladder(Gen *g, const Team *team) {
  Node *sum = gen_live(g, brought(g, TYPES_NUMBER)), *step = gen_let(g, gen_unsigned(g, 1));
  unsigned width = some_width(g, team);
  Collective kind = gen_between(g, COLLECTIVE_UP, COLLECTIVE_BUTTERFLY);
  GenScope loop =
      gen_open_while(g, GEN_FORM(g, TYPE_U32, "(lt a b)", step, gen_unsigned(g, width)), false);
  Node *other = gen_let(g, shuffled(g, team, kind, sum, step, width));
  Node *inside =
      GEN_FORM(g, TYPE_U32, "(ge (and a b) c)", team->lane, gen_unsigned(g, width - 1), step);
  const char *form = kind == COLLECTIVE_UP ? "(select c (add|min|max a b) a)" : "(add|min|max a b)";
  gen_assign(g, sum, GEN_FORM(g, sum->type, form, sum, other, inside));
  gen_assign(g, step, GEN_FORM(g, TYPE_U32, "(shl a 1)", step));
  gen_close(g, loop);
}

static void fill(Gen *g, const Team *team, GenScope outer) {
  g->loops = 0; // A random break would leave the mask behind.
  for (unsigned count = gen_between(g, 1, 2); count > 0; count--)
    team_statement(g, team);
  if (gen_chance(g, 0.5))
    gen_statement(g);
  gen_close(g, outer);
}

static Value draw_key(Gen *g, G_GNUC_UNUSED Type type) { return gen_below(g, 4); }

static Value draw_rank(Gen *g, G_GNUC_UNUSED Type type) { return gen_below(g, 2 * WARP_SIZE); }

// True in any share of the lanes, by an input or by their numbers.
static Node *lane_condition(Gen *g, const Team *team) {
  Node *rank = team->lane;
  unsigned ranks = WARP_SIZE;
  if (gen_chance(g, 0.7)) {
    rank = gen_input(g, TYPE_U32, draw_rank);
    ranks *= 2;
  }
  Node *limit = gen_param_or_constant(g, 0.3, TYPE_U32, gen_between(g, 1, ranks - 1));
  const char *form = gen_chance(g, 0.8) ? "(lt|ge a b)" : "(eq|ne a b)";
  return GEN_FORM(g, TYPE_U32, form, rank, limit);
}

static void add_branch(Gen *g, const Team *team) {
  Node *condition = gen_let(g, lane_condition(g, team));
  Team part = {gen_let(g, collective(g, team, COLLECTIVE_BALLOT, condition)), team->lane, 0, true};
  fill(g, &part, gen_open_if(g, condition));
  if (gen_chance(g, 0.4))
    return;
  GenScope outer = gen_open_else(g);
  part.mask = gen_let(g, GEN_FORM(g, TYPE_U32, "(and a (not b))", team->mask, part.mask));
  fill(g, &part, outer);
}

// The whole team goes one way.
static void add_uniform_branch(Gen *g, const Team *team) {
  Collective kind = gen_between(g, COLLECTIVE_ALL, COLLECTIVE_ANY);
  fill(g, team, gen_open_if(g, gen_let(g, collective(g, team, kind, lane_condition(g, team)))));
}

// Lanes drop out of the loop one trip after another.
static void add_thinning_loop(Gen *g, const Team *team) {
  Node *trips = gen_input(g, TYPE_U32, draw_key), *trip;
  Team rest = {gen_let(g, node_copy(g->kernel, team->mask)), team->lane, 0, true};
  GenScope outer = gen_open_count(g, gen_unsigned(g, 4), &trip);
  Node *stays = gen_let(g, GEN_FORM(g, TYPE_U32, "(lt a b)", trip, trips));
  gen_assign(g, rest.mask, collective(g, &rest, COLLECTIVE_BALLOT, stays));
  gen_jump(g, NODE_BREAK, node_apply(g->kernel, "not", stays, NULL));
  fill(g, &rest, outer);
}

// The whole warp splits into tiles, of which one or all go on.
static void add_tiles(Gen *g, const Team *team) {
  unsigned width = 4u << gen_below(g, 3), first = width * gen_below(g, WARP_SIZE / width);
  Node *ones = gen_unsigned(g, (1u << width) - 1), *high = gen_unsigned(g, WARP_SIZE - width);
  Team tile = {gen_unsigned(g, ones->value << first), team->lane, width, gen_chance(g, 0.5)};
  if (tile.alone) {
    fill(g, &tile,
         gen_open_if(g, GEN_FORM(g, TYPE_U32, "(eq (and a b) c)", team->lane, high,
                                 gen_unsigned(g, first))));
    return;
  }
  tile.mask = gen_let(g, GEN_FORM(g, TYPE_U32, "(shl a (and b c))", ones, team->lane, high));
  fill(g, &tile, gen_open(g, g->block));
}

// Lanes with the same key work together.
static void add_peers(Gen *g, const Team *team) {
  Node *key = gen_input(g, TYPE_U32, draw_key);
  Team peers = {gen_let(g, collective(g, team, COLLECTIVE_MATCH_ANY, key)), team->lane, 0, false};
  fill(g, &peers, gen_open(g, g->block));
}

static void add_syncwarp(Gen *g, const Team *team) {
  gen_add(g,
          node_with(g->kernel, NODE_BARRIER, TYPE_VOID, 0, node_copy(g->kernel, team->mask), NULL));
}

static void team_statement(Gen *g, const Team *team) {
  static void (*const makers[])(Gen *, const Team *) = {
      add_shuffle, add_vote,           add_reduction,     add_ladder, add_syncwarp,
      add_branch,  add_uniform_branch, add_thinning_loop, add_peers,  add_tiles};
  double room = team->alone && g->nesting < 2;
  const double weights[] = {
      4,          2.5 * team->alone, 2.5,        0.7 * (team->width > 0),          0.3, 1.5 * room,
      0.5 * room, 0.5 * room,        0.3 * room, room * (team->width == WARP_SIZE)};
  makers[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g, team);
}

void family_warp(Gen *g) {
  gen_plain_start(g);
  gen_scale_size(g, 3, 4);
  Node *lane = gen_let(g, GEN_FORM(g, TYPE_U32, "(and a 31)", gen_thread_in_block(g)));
  const Team warp = {gen_unsigned(g, UINT32_MAX), lane, WARP_SIZE, true};
  do {
    if (gen_chance(g, 0.4))
      gen_statement(g);
    team_statement(g, &warp);
  } while (gen_wants_more(g));
  gen_finish(g);
}
