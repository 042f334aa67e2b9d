// Loops as optimisers want to find them: values carried from trip to trip, induction variables,
// products and addresses that follow from those, and conditions that the loop does not change.
// Trip counts and operands come from constants, from what is uniform, or from each thread's data.
#include "generators/families/gen.h"

#define MAX_CARRIED 3
#define MAX_TRIPS 10
#define MAX_STRIDE 5
#define SPARE_STORAGE 40 // Left for inputs, outputs and the zeros that break patterns.

typedef struct {
  Node *carried[MAX_CARRIED];
  unsigned carried_count;
  Node *invariant; // A condition.
  Node *factor;    // Of the carried values' type.
  Node *induction; // As it is at the start of a trip.
  Node *trip;      // 0, 1, 2 and so on, below MAX_TRIPS.
} Loop;

static bool may_add_storage(const Gen *g) {
  return !g->in_function && g->kernel->storage_count < KERNEL_MAX_STORAGE - SPARE_STORAGE;
}

// A value of which compilers can tell how far it is uniform.
static Node *graded_value(Gen *g, Type type) {
  enum { CONSTANT, PARAMETER, OF_BLOCK, OF_WARP, OF_THREAD, GRADES };
  double outer = !g->in_function;
  const double weights[GRADES] = {1.5, 3.0 * may_add_storage(g), outer, 0.7 * outer, 3};
  Node *block = node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_BLOCK_IDX);
  switch (gen_weighted(g, weights, GRADES)) {
  case CONSTANT:
    return gen_literal(g, type);
  case PARAMETER:
    return gen_param(g, type, gen_constant(g, type));
  case OF_BLOCK:
    return GEN_FORM(g, type, "(add a #)", block);
  case OF_WARP:
    return GEN_FORM(g, type, "(add (shr.u32 a 5) #)", gen_thread_in_block(g));
  default:
    return gen_expression(g, type, 1);
  }
}

// Below MAX_TRIPS, and small in a nest.
static Node *trip_count(Gen *g, Type type) {
  static const char *const outer[] = {"(and a 7)", "(add (and a 7) 1)", "(add (and a 3) 2)",
                                      "(min.U a 8)"};
  Node *source = graded_value(g, type);
  if (source->kind == NODE_CONST)
    return node_const(g->kernel, type, gen_between(g, 2, g->loops ? 3 : 6));
  const char *form = g->loops ? "(and a 3)" : GEN_PICK(g, outer);
  return gen_let(g, GEN_FORM(g, type, form, source));
}

// Heads

static Value odd_step(Gen *g) {
  static const Value steps[] = {1, 1, 1, 3, 5, 7, 33};
  return GEN_PICK(g, steps);
}

// Up to a limit, at times across the place where the sign or the upper half changes.
static GenScope open_upward(Gen *g, Loop *loop) {
  static const Value crossings[TYPE_COUNT] = {
      [TYPE_U32] = 1u << 31, [TYPE_I64] = 1ull << 32, [TYPE_U64] = 1ull << 63};
  Type type = gen_type(g, TYPES_INT);
  Value first = gen_below(g, 2);
  if (gen_chance(g, 0.3))
    first = crossings[type] - gen_between(g, 1, 5);
  Node *start = node_const(g->kernel, type, first);
  Value step = odd_step(g);
  Node *stride = node_const(g->kernel, type, step << gen_chance(g, 0.2));
  Node *count = trip_count(g, type);
  Node *limit = gen_let(g, GEN_FORM(g, type, "(add (mul a b) c)", count, stride, start));
  return gen_open_for(g, start, limit, stride, &loop->induction);
}

// A `while` or a `do` over a variable that moves on first, so that `continue` cannot skip that.
static GenScope open_walk(Gen *g, Loop *loop, Node *variable, Node *test, Node *step) {
  GenScope outer = gen_open_while(g, test, gen_chance(g, 0.4));
  loop->induction = gen_let(g, node_copy(g->kernel, variable));
  gen_assign(g, variable, GEN_FORM(g, step->type, "(add a b)", variable, step));
  return outer;
}

static GenScope open_downward(Gen *g, Loop *loop) {
  Type type = type_signed(gen_type(g, TYPES_INT));
  Node *step = node_const(g->kernel, type, -odd_step(g));
  Node *count = trip_count(g, type);
  Node *left = gen_let(g, GEN_FORM(g, type, "(mul a (neg b))", count, step));
  const char *test = gen_chance(g, 0.5) ? "(gt a 0)" : "(ge a 0)";
  return open_walk(g, loop, left, GEN_FORM(g, type, test, left), step);
}

// A variable of any width wraps around until it meets its end. An odd step cannot meet it early.
static GenScope open_wrapping(Gen *g, Loop *loop) {
  Type type = gen_type(g, TYPES_NARROW | TYPES_INT);
  Type work = type_unsigned(type_promoted(type, TYPE_U32));
  Value stride = odd_step(g);
  Node *step = node_const(g->kernel, work, gen_chance(g, 0.4) ? -stride : stride);
  Node *at = gen_let(g, node_cast(g->kernel, graded_value(g, work), type));
  Node *count = trip_count(g, work);
  Node *end = GEN_FORM(g, work, "(add (mul (add a 1) b) c)", count, step, at);
  end = gen_let(g, node_cast(g->kernel, end, type));
  return open_walk(g, loop, at, GEN_FORM(g, work, "(ne a b)", at, end), step);
}

// Parts of a body

static Node *any_carried(Gen *g, const Loop *loop) {
  return loop->carried[gen_below(g, loop->carried_count)];
}

// In the form, a is a carried value, b is `operand`, c the factor and d the trip.
static void update(Gen *g, const Loop *loop, const char *form, Node *operand) {
  Node *value = any_carried(g, loop);
  Node *args[] = {value, operand, loop->factor, loop->trip};
  gen_assign(g, value, gen_form(g, loop->factor->type, 2, form, args));
}

static void accumulate(Gen *g, const Loop *loop) {
  static const char *const forms[] = {
      "(add|sub|min|max a ?)", "(add (mul a c) ?)", "(add|sub a c)", "(add|sub|mul a b)",
      "(select (lt ? b) a b)", "(sub c a)",         "(neg a)"};
  const char *form = GEN_PICK(g, forms);
  update(g, loop, form, any_carried(g, loop));
}

// Each takes the value of the next, and the last is made from the first.
static void rotate(Gen *g, const Loop *loop) {
  Node *first = gen_let(g, node_copy(g->kernel, loop->carried[0]));
  unsigned last = loop->carried_count - 1;
  for (unsigned i = 0; i < last; i++)
    gen_assign(g, loop->carried[i], node_copy(g->kernel, loop->carried[i + 1]));
  const char *form = gen_chance(g, 0.3) ? "a" : "(add|sub|min|max a ?)";
  gen_assign(g, loop->carried[last], GEN_FORM(g, loop->factor->type, form, first));
}

static void scale_induction(Gen *g, const Loop *loop) {
  static const char *const forms[] = {"(add|sub|max a (mul b c))",
                                      "(add a (add (mul b #) #))",
                                      "(add|min a (mul b b))",
                                      "(mul (add b #) c)",
                                      "(add|sub a b)",
                                      "(add a (mul (sub c d) #))"};
  static const char *const of_integers[] = {"(add|xor a (shl b k))", "(xor a (shr (mul b c) k))",
                                            "(add a (mulhi b c))", "(add a (rem.U b 3))"};
  const char *form = GEN_PICK(g, forms);
  if (type_is_integer(loop->factor->type) && gen_chance(g, 0.4))
    form = GEN_PICK(g, of_integers);
  update(g, loop, form, loop->induction);
}

static void read_along(Gen *g, const Loop *loop) {
  // a is the trip, b the stride and c a start below 16.
  static const char *const indices[] = {"(add (mul a b) c)", "(mul a b)", "(add a c)",
                                        "(add (mul (sub 9 a) b) c)"};
  Type type = gen_type(g, TYPES_INT), element = gen_type(g, ~0u);
  unsigned array = gen_array(g, STORAGE_INPUT, element, MAX_TRIPS * MAX_STRIDE + 16);
  Node *stride = gen_unsigned(g, gen_between(g, 1, MAX_STRIDE));
  Node *start = GEN_FORM(g, TYPE_U32, "(and a 15)", gen_thread(g));
  const char *form = GEN_PICK(g, indices);
  Node *index = GEN_FORM(g, type, form, loop->trip, stride, start);
  update(g, loop, "(add|sub|min|max a b)", gen_let(g, gen_load(g, array, index)));
}

static void write_along(Gen *g, const Loop *loop) {
  Node *value = any_carried(g, loop);
  unsigned threads = kernel_threads(g->kernel);
  unsigned array = kernel_add_storage(g->kernel, STORAGE_OUTPUT, value->type, MAX_TRIPS * threads);
  bool by_rows = gen_chance(g, 0.5);
  Type type = gen_type(g, TYPES_INT);
  Node *index = GEN_FORM(g, type, by_rows ? "(add (mul b c) a)" : "(add (mul a c) b)", loop->trip,
                         gen_thread(g), gen_unsigned(g, by_rows ? MAX_TRIPS : threads));
  gen_store(g, array, index, node_copy(g->kernel, value));
}

static void branch_on(Gen *g, const Loop *loop, Node *condition) {
  GenScope outer = gen_open_if(g, condition);
  accumulate(g, loop);
  gen_close(g, outer);
  if (gen_chance(g, 0.5))
    return;
  outer = gen_open_else(g);
  scale_induction(g, loop);
  gen_close(g, outer);
}

static void branch_on_invariant(Gen *g, const Loop *loop) {
  branch_on(g, loop, node_copy(g->kernel, loop->invariant));
}

static void branch_on_trip(Gen *g, const Loop *loop) {
  static const char *const tests[] = {"(eq|ne a 0)", "(eq (and a 1) 0)", "(lt|ge a 2)",
                                      "(eq a (and ? 3))"};
  const char *form = GEN_PICK(g, tests);
  branch_on(g, loop, GEN_FORM(g, TYPE_U32, form, loop->trip));
}

static void leave_early(Gen *g, const Loop *loop) {
  NodeKind kind = gen_chance(g, 0.7) ? NODE_BREAK : NODE_CONTINUE;
  Node *condition = node_copy(g->kernel, loop->invariant);
  if (gen_chance(g, 0.85))
    condition = GEN_FORM(g, loop->factor->type, "(lt|gt|eq a ?)", any_carried(g, loop));
  gen_jump(g, kind, condition);
  accumulate(g, loop);
}

static void nest(Gen *g, const Loop *loop G_GNUC_UNUSED) { gen_loop(g); }

static void anything(Gen *g, const Loop *loop G_GNUC_UNUSED) { gen_statement(g); }

static void add_part(Gen *g, const Loop *loop) {
  static void (*const makers[])(Gen *, const Loop *) = {
      accumulate,          rotate,         scale_induction, read_along, write_along,
      branch_on_invariant, branch_on_trip, leave_early,     nest,       anything};
  double memory = may_add_storage(g), outermost = g->loops == 1;
  const double weights[] = {3,
                            2.0 * (loop->carried_count > 1),
                            3,
                            1.5 * memory,
                            0.4 * memory * outermost,
                            1,
                            1,
                            1.5,
                            0.6 * outermost,
                            2};
  makers[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g, loop);
}

// The loop

static void start_carried(Gen *g, Loop *loop) {
  Type type = gen_type(g, ~0u), work = type_promoted(type, TYPE_I32);
  loop->carried_count = gen_between(g, 1, MAX_CARRIED);
  for (unsigned i = 0; i < loop->carried_count; i++)
    loop->carried[i] = gen_live(g, node_cast(g->kernel, graded_value(g, work), type));
  loop->factor = gen_let(g, graded_value(g, work));
}

void gen_loop(Gen *g) {
  static GenScope (*const heads[])(Gen *, Loop *) = {open_upward, open_upward, open_downward,
                                                     open_wrapping};
  static const unsigned unrolls[] = {0, 0, 1, 1, 2, 3, 4};
  Loop loop = {0};
  start_carried(g, &loop);
  Node *tested = graded_value(g, TYPE_U32);
  loop.invariant = gen_let(g, GEN_FORM(g, TYPE_U32, "(eq|ne (and a 2) 0)", tested));
  Node *trips = gen_let(g, gen_unsigned(g, 0)), *around = g->block;
  GenScope outer = GEN_PICK(g, heads)(g, &loop);
  around->kids[around->count - 1]->unroll = GEN_PICK(g, unrolls);
  loop.trip = gen_let(g, node_copy(g->kernel, trips));
  gen_assign(g, trips, GEN_FORM(g, TYPE_U32, "(add a 1)", trips));
  for (unsigned count = gen_between(g, 2, 4 - g->loops / 2); count > 0; count--)
    add_part(g, &loop);
  gen_close(g, outer);
  if (gen_chance(g, 0.3))
    gen_live(g, trips);
}

void family_loop(Gen *g) {
  gen_plain_start(g);
  gen_meet_rich(g);
  g->weights[GROUP_PTX] = gen_below(g, 3);
  do {
    gen_loop(g);
    if (gen_chance(g, 0.5))
      gen_statement(g);
  } while (gen_wants_more(g));
  gen_finish(g);
}
