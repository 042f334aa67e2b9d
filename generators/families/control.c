// Divergent control flow: switches that fall through, while and do loops, unrolled loops, and
// break, continue, goto and return out of them.
#include "generators/families/gen.h"

#define MAX_LOOPS 2

// Each is a small number, or near one.
static const char *const selectors[] = {
    "(and ? 7)",   "(and ? 3)", "(rem.U ? 6)", "(sub (and ? 7) 1)", "(shr.U ? (sub.u32 B 3))",
    "(min.U ? 9)", "?"};

static const char *const rare[] = {"(eq (and ? 7) 5)", "(eq ? ?)", "(and.bool (lt ? ?) (gt ? #))",
                                   "(lt.U ? 3)"};

// How a loop's variable, a, starts, is tested and moves on. Each ends in a few trips.
static const struct {
  const char *start, *test, *step;
} walks[] = {
    {"(and ? 3)", "(gt.S a 0)", "(sub a 1)"},
    {"(add (and ? 3) 1)", "(ne a 0)", "(sub a 1)"},
    {"(and ? 0x89)", "(ne a 0)", "(and a (sub a 1))"},
    {"(and ? 0xfff)", "(gt a 2)", "(shr a 3)"},
    {"(and ? 7)", "(le a 8)", "(add a 3)"},
    {"(or (and ? 7) 1)", "(lt a 16)", "(shl a 1)"},
    {"(and ? 7)", "(ge.S a 0)", "(sub a 2)"},
    {"(sub H (and ? 3))", "(ne a L)", "(add.U a 1)"},
    {"(and ? 255)", "(ge a 10)", "(div a 10)"},
};

static void fill_case(Gen *g, Node *one, const Node *result) {
  GenScope outer = gen_open(g, one);
  if (result)
    gen_assign(g, result, gen_literal(g, result->type));
  else if (gen_chance(g, 0.8))
    gen_statement(g);
  gen_close(g, outer);
  if (gen_chance(g, 0.7))
    node_append(g->kernel, one->kids[0], node_new(g->kernel, NODE_BREAK, TYPE_VOID, 0));
}

// A switch of constants becomes a table or a sum, and a long one a computed jump.
static void add_switch(Gen *g) {
  Type type = gen_type(g, TYPES_INT);
  Node *result = NULL; // If there is one, each case only sets it to a constant.
  if (gen_chance(g, 0.25))
    result = gen_live(g, gen_leaf(g, gen_type(g, ~0u)));
  Node *selector = gen_form(g, type, 2, GEN_PICK(g, selectors), NULL);
  Node *node = gen_add(g, node_with(g->kernel, NODE_SWITCH, TYPE_VOID, 0, selector, NULL));
  unsigned count = gen_between(g, 2, g->nesting && !result ? 4 : 8);
  unsigned otherwise = gen_below(g, count + 2);
  Value value = gen_chance(g, 0.2) ? (Value)-1 : gen_below(g, 2);
  for (unsigned i = 0; i < count; i++) {
    Node *one = node_new(g->kernel, NODE_CASE, TYPE_VOID, 0);
    one->is_default = i == otherwise;
    if (!one->is_default)
      one->value = type_wrap(type, value);
    unsigned widest_gap = i + 2 == count ? 130 : 3;
    if (gen_chance(g, 0.85))
      value++;
    else
      value += gen_between(g, 2, widest_gap);
    fill_case(g, one, result);
    node_insert(g->kernel, node, gen_chance(g, 0.7) ? node->count : 1, one);
  }
}

// The variable moves on first, so that `continue` cannot skip that.
static void add_while(Gen *g) {
  Type type = gen_type(g, TYPES_INT);
  unsigned walk = gen_below(g, G_N_ELEMENTS(walks));
  Node *at = gen_let(g, gen_form(g, type, 2, walks[walk].start, NULL));
  Node *test = GEN_FORM(g, type, walks[walk].test, at);
  if (gen_chance(g, 0.25))
    test = node_apply(g->kernel, "and", test, gen_condition(g));
  GenScope outer = gen_open_while(g, test, gen_chance(g, 0.4));
  gen_assign(g, at, GEN_FORM(g, type, walks[walk].step, at));
  gen_fill(g, outer);
}

static void add_unrolled(Gen *g) {
  static const unsigned unrolls[] = {KERNEL_UNROLL_ALL, 2, 3, 4};
  Type type = gen_type(g, TYPES_INT);
  unsigned unroll = GEN_PICK(g, unrolls);
  bool fixed = unroll == KERNEL_UNROLL_ALL;
  bool from_zero = fixed || gen_chance(g, 0.5);
  Node *start = gen_form(g, type, 1, from_zero ? "0" : "(and ? 3)", NULL), *limit, *counter;
  if (fixed)
    limit = node_const(g->kernel, type, gen_between(g, 2, 4));
  else
    limit = gen_let(g, gen_form(g, type, 2, "(add (and ? 3) 2)", NULL));
  Node *around = g->block;
  gen_fill(g, gen_open_for(g, start, limit, node_const(g->kernel, type, 1), &counter));
  around->kids[around->count - 1]->unroll = unroll;
}

static void add_goto(Gen *g) {
  GenScope outer = gen_open_if(g, gen_condition(g));
  if (gen_chance(g, 0.4))
    gen_statement(g);
  gen_add(g, node_new(g->kernel, NODE_GOTO, TYPE_VOID, gen_below(g, g->labels)));
  gen_close(g, outer);
}

static void add_label(Gen *g) {
  GenScope outer = gen_open(g, gen_add(g, node_new(g->kernel, NODE_LABEL, TYPE_VOID, g->labels)));
  g->labels++;
  g->nesting--; // It adds no branch of its own.
  if (gen_chance(g, 0.5))
    gen_statement(g);
  else
    add_goto(g);
  gen_statement(g);
  if (gen_chance(g, 0.5))
    add_goto(g);
  g->nesting++;
  gen_fill(g, outer);
}

static void add_return(Gen *g) {
  Type type = gen_type(g, TYPES_INT);
  GenScope outer = gen_open_if(g, gen_form(g, type, 1, GEN_PICK(g, rare), NULL));
  gen_output(g, gen_expression(g, type, 1));
  gen_add(g, node_new(g->kernel, NODE_RETURN, TYPE_VOID, 0));
  gen_close(g, outer);
}

static void add_exit(Gen *g) {
  gen_loop_exit(g);
  gen_statement(g);
}

static void control_statement(Gen *g) {
  static void (*const makers[])(Gen *) = {add_switch, add_while,  add_unrolled, add_label,
                                          add_goto,   add_return, add_exit};
  double room = g->nesting < 3 && gen_wants_more(g), loops = room * (g->loops < MAX_LOOPS);
  const double weights[] = {2 * room,
                            2 * loops,
                            loops,
                            room * (g->labels < 2),
                            3.0 * (g->labels > 0),
                            0.4 * !g->in_function,
                            2.0 * (g->loops > 0)};
  if (room || g->labels || g->loops)
    makers[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g);
  else
    gen_statement(g);
}

void family_control(Gen *g) {
  gen_plain_start(g);
  gen_meet_rich(g);
  if (gen_chance(g, 0.15))
    g->kernel->program->flags = gen_between(g, 1, 2); // PROGRAM_BLOCKS
  for (unsigned count = gen_between(g, 2, 4); count > 0; count--)
    gen_live(g, gen_leaf(g, gen_type(g, ~0u)));
  g->own_statement = control_statement;
  g->own_rate = 0.4;
  control_statement(g);
  gen_finish(g);
}
