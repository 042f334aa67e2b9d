// Scopes, and random statements: assignments, divergent branches, loops and calls.
#include "generators/families/gen.h"

#define MAX_NESTING 3

static Node *new_block(Gen *g) { return node_new(g->kernel, NODE_BLOCK, TYPE_VOID, 0); }

static Node *use(Gen *g, const Variable *variable) {
  return node_new(g->kernel, NODE_VAR, variable->type, variable->ref);
}

static GenScope enter(Gen *g, Node *block) {
  GenScope outer = {g->block, g->scope->len, g->loops, g->labels};
  g->block = block;
  g->nesting++;
  return outer;
}

Node *gen_add(Gen *g, Node *statement) {
  node_append(g->kernel, g->block, statement);
  return statement;
}

GenScope gen_open(Gen *g, Node *parent) {
  node_append(g->kernel, parent, new_block(g));
  return enter(g, parent->kids[parent->count - 1]);
}

GenScope gen_open_while(Gen *g, Node *condition, bool tests_last) {
  static const unsigned unrolls[] = {0, 0, 1, 1, 1, 2, 3};
  Node *node = gen_add(g, node_with(g->kernel, NODE_WHILE, TYPE_VOID, 0, condition, NULL));
  node->tests_last = tests_last;
  node->unroll = GEN_PICK(g, unrolls);
  GenScope outer = gen_open(g, node);
  g->loops++;
  return outer;
}

GenScope gen_open_if(Gen *g, Node *condition) {
  Node *node =
      node_with(g->kernel, NODE_IF, TYPE_VOID, 0, condition, new_block(g), new_block(g), NULL);
  gen_add(g, node);
  return enter(g, node->kids[1]);
}

GenScope gen_open_else(Gen *g) {
  Node *last = g->block->kids[g->block->count - 1];
  g_assert(last->kind == NODE_IF);
  return enter(g, last->kids[2]);
}

GenScope gen_open_for(Gen *g, Node *start, Node *limit, Node *step, Node **counter) {
  static const unsigned unrolls[] = {0, 0, 0, 1, 1, 2};
  Variable variable = {.ref = g->kernel->variable_count++, .type = start->type};
  Node *node = node_with(g->kernel, NODE_FOR, TYPE_VOID, variable.ref, start, limit, step,
                         new_block(g), NULL);
  node->unroll = GEN_PICK(g, unrolls);
  gen_add(g, node);
  GenScope outer = enter(g, node->kids[3]);
  g->loops++;
  g_array_append_val(g->scope, variable);
  *counter = use(g, &variable);
  return outer;
}

GenScope gen_open_count(Gen *g, Node *limit, Node **counter) {
  Node *start = node_const(g->kernel, limit->type, 0),
       *step = node_const(g->kernel, limit->type, 1);
  return gen_open_for(g, start, limit, step, counter);
}

GenScope gen_open_optional(Gen *g) {
  Node *block = new_block(g);
  block->is_optional = true;
  gen_add(g, block);
  return enter(g, block);
}

static void write_out(Gen *g, unsigned from) {
  for (unsigned i = from; i < g->scope->len && !g->in_function; i++)
    if (g_array_index(g->scope, Variable, i).stored)
      gen_output(g, use(g, &g_array_index(g->scope, Variable, i)));
}

void gen_close(Gen *g, GenScope outer) {
  write_out(g, outer.variables);
  g_array_set_size(g->scope, outer.variables);
  g->block = outer.block;
  g->loops = outer.loops;
  g->labels = outer.labels;
  g->nesting--;
}

void gen_jump(Gen *g, NodeKind kind, Node *condition) {
  GenScope outer = gen_open_if(g, condition);
  gen_add(g, node_new(g->kernel, kind, TYPE_VOID, 0));
  gen_close(g, outer);
}

void gen_loop_exit(Gen *g) {
  NodeKind kind = gen_chance(g, 0.5) ? NODE_BREAK : NODE_CONTINUE;
  gen_jump(g, kind, gen_condition(g));
}

void gen_barrier(Gen *g) { gen_add(g, node_new(g->kernel, NODE_BARRIER, TYPE_VOID, 0)); }

Node *gen_call(Gen *g, Node *const *args, unsigned count, Node *(*build)(Gen *g, Node **params)) {
  Kernel *kernel = g->kernel;
  Gen inner = *g;
  g_autoptr(GArray) scope = inner.scope = g_array_new(FALSE, FALSE, sizeof(Variable));
  inner.block = new_block(g);
  inner.in_function = true;
  inner.loops = inner.labels = 0;
  inner.nesting++;
  Node *function = node_with(kernel, NODE_FUNCTION, TYPE_VOID, 0, inner.block, NULL);
  g_autofree Node **params = g_new(Node *, count);
  for (unsigned i = 0; i < count; i++) {
    Variable variable = {kernel->variable_count++, args[i]->type, true, false};
    g_array_append_val(scope, variable);
    params[i] = use(g, &variable);
    node_append(kernel, function, use(g, &variable));
  }
  node_insert(kernel, function, 1, build(&inner, params));
  function->type = function->kids[1]->type;
  function->ref = kernel->program->count - 1;
  // With -rdc, a kernel whose registers are limited cannot call a function that needs more.
  bool limited = kernel->program->flags & PROGRAM_BLOCKS;
  if (gen_chance(g, 0.5) && !limited)
    function->flags = FUNCTION_NOINLINE;
  node_insert(kernel, kernel->program, function->ref, function);
  Node *call = node_new(kernel, NODE_CALL, function->type, function->ref);
  for (unsigned i = 0; i < count; i++)
    node_append(kernel, call, args[i]);
  return call;
}

static void define(Gen *g) {
  Type type = gen_type(g, ~0u);
  gen_live(g, gen_expression(g, type, g->depth));
}

void gen_update(Gen *g) {
  Variable variable = {0};
  for (int attempt = 0; attempt < 8 && !variable.assignable && g->scope->len; attempt++)
    variable = g_array_index(g->scope, Variable, gen_below(g, g->scope->len));
  if (!variable.assignable) {
    define(g);
    return;
  }
  Node *old = use(g, &variable);
  if (type_is_rich(old->type)) {
    gen_rich_update(g, old);
    return;
  }
  Type type = type_promoted(old->type, TYPE_I32);
  const char *form = type_is_float(type) ? "(add|sub|mul|max a ?)" : "(add|sub|xor|min|max a ?)";
  if (g->nesting && gen_chance(g, 0.5))
    gen_assign(g, old, gen_form(g, type, g->depth + 1, "?", NULL));
  else
    gen_assign(g, old, gen_form(g, type, g->depth, form, &old));
}

void gen_fill(Gen *g, GenScope outer) {
  for (unsigned count = gen_between(g, 1, 2); count > 0; count--)
    gen_statement(g);
  gen_close(g, outer);
}

Node *gen_condition(Gen *g) { return gen_expression(g, TYPE_BOOL, gen_between(g, 1, 2)); }

static void branch(Gen *g) {
  gen_fill(g, gen_open_if(g, gen_condition(g)));
  if (gen_chance(g, 0.5))
    gen_fill(g, gen_open_else(g));
}

static void loop(Gen *g) {
  if (gen_chance(g, 0.4)) {
    gen_loop(g);
    return;
  }
  Type type = gen_type(g, TYPES_INT);
  Node *start = node_const(g->kernel, type, gen_chance(g, 0.3)), *limit, *counter;
  if (gen_chance(g, 0.3))
    limit = node_const(g->kernel, type, gen_between(g, 2, 4));
  else
    limit = gen_let(g, gen_form(g, type, 2, "(and ? 7)", NULL));
  Node *step = node_const(g->kernel, type, gen_chance(g, 0.8) ? 1 : gen_between(g, 2, 3));
  gen_fill(g, gen_open_for(g, start, limit, step, &counter));
}

static void jump(Gen *g) {
  gen_loop_exit(g);
  gen_update(g);
}

static Node *random_body(Gen *g, Node **params G_GNUC_UNUSED) {
  if (gen_chance(g, 0.5))
    gen_statement(g);
  Type type = gen_type(g, ~0u);
  return gen_expression(g, type, g->depth);
}

static void call(Gen *g) {
  Node *args[4];
  unsigned count = gen_between(g, 1, G_N_ELEMENTS(args));
  for (unsigned i = 0; i < count; i++) {
    Type type = gen_type(g, ~0u);
    args[i] = gen_expression(g, type, gen_below(g, 2));
  }
  gen_live(g, gen_call(g, args, count, random_body));
}

void gen_statement(Gen *g) {
  if (g->own_statement && g->nesting <= MAX_NESTING && gen_chance(g, g->own_rate)) {
    g->own_statement(g);
    return;
  }
  if (g->rich && gen_chance(g, g->rich_rate)) {
    gen_rich_statement(g);
    return;
  }
  static void (*const makers[])(Gen *) = {define, gen_update, branch, loop, jump, call};
  double room = g->nesting < MAX_NESTING && g->scope->len > 3;
  double weights[] = {7, 1, 1.3 * room, 0.5 * room * (g->loops < 2), g->loops > 0, 0.4 * room};
  if (g->nesting) { // Inside a branch or a loop, mostly update what outlives it.
    weights[0] = 2;
    weights[1] = 6;
  }
  makers[gen_weighted(g, weights, G_N_ELEMENTS(weights))](g);
}

static void drop_optional(Node *node) {
  if (node->kind == NODE_BLOCK && node->is_optional)
    node->count = 0;
  for (unsigned i = 0; i < node->count; i++)
    drop_optional(node->kids[i]);
}

bool gen_wants_more(const Gen *g) { return kernel_ops(g->kernel) < g->target_ops; }

void gen_finish(Gen *g) {
  while (gen_wants_more(g))
    gen_statement(g);
  write_out(g, 0);
  if (g->twin)
    drop_optional(g->kernel->program);
}
