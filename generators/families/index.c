// Index arithmetic over a 1-D to 3-D domain: grid-stride loops, neighbours chosen without
// branches, and vector stores. Twins differ in whether unrelated work is live at the same time.
#include "generators/families/gen.h"

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 4,     [GROUP_MULTIPLY] = 3, [GROUP_DIVIDE] = 0.5,
    [GROUP_BITWISE] = 1, [GROUP_SHIFT] = 1.5,  [GROUP_SELECT] = 1.5,
    [GROUP_ORDER] = 1.5, [GROUP_CAST] = 2,     [GROUP_FLOAT] = 3,
};

// a is blockIdx, b blockDim and c threadIdx.
static const char *const coordinates[] = {
    "(add.u32 (mul.u32 a b) c)",
    "(add (mul a b) c)",
    "(add c (mul24.u32 b a))",
    "(add.i32 (mul.i32 b a) c)",
};

// a is a coordinate, b the extent and c a distance, no larger. Each stays inside the domain.
static const char *const neighbours[] = {
    "(select (lt (add a c) b) (add a c) (sub (add a c) b))",
    "(rem (sub (add a b) c) b)",
    "(add (mul (add a c) (lt (add a c) b)) (mul (sub b 1) (sub 1 (lt (add a c) b))))",
    "(add (sub a c) (mul b (lt a c)))",
    "(add (sub a c) (and b (shr.S (sub a c) M)))",
    "(min (add a c) (sub b 1))",
    "(max.S (sub a c) 0)",
    "(min (abs.S (sub a c)) (sub b 1))",
    "(sub (sub b 1) a)",
    "(and (sub a c) (neg (ge a c)))",
    "(rem.U ? b)",
};

typedef struct {
  unsigned axes, cells;
  Type type;
  Node *at[3], *extent[3];
} Domain;

static Node *builtin(Gen *g, Builtin first, unsigned axis) {
  return node_new(g->kernel, NODE_BUILTIN, TYPE_U32, first + axis);
}

static void choose_launch(Gen *g, unsigned axes) {
  Kernel *kernel = g->kernel;
  while (kernel_threads(kernel) < 256) {
    unsigned axis = gen_below(g, axes);
    unsigned *size = gen_chance(g, 0.3) ? &kernel->grid[axis] : &kernel->block[axis];
    if (size != &kernel->block[2] || *size < 32)
      *size += gen_between(g, 1, *size);
  }
}

// Opens a grid-stride loop or a bounds check along the axis.
static GenScope open_axis(Gen *g, Domain *d, unsigned axis) {
  unsigned span = g->kernel->grid[axis] * g->kernel->block[axis];
  bool strides = gen_chance(g, 0.8 / d->axes);
  unsigned extent = gen_between(g, span - span / 4, strides ? span + span / 2 + 1 : span);
  d->cells *= extent;
  d->extent[axis] = gen_param_or_constant(g, 0.7, d->type, extent);
  Node *block = builtin(g, BUILTIN_BLOCK_DIM, axis);
  const char *form = GEN_PICK(g, coordinates);
  Node *start = GEN_FORM(g, d->type, form, builtin(g, BUILTIN_BLOCK_IDX, axis), block,
                         builtin(g, BUILTIN_THREAD_IDX, axis));
  if (strides) {
    Node *step = GEN_FORM(g, d->type, "(mul.u32 a b)", builtin(g, BUILTIN_GRID_DIM, axis), block);
    return gen_open_for(g, start, node_copy(g->kernel, d->extent[axis]), step, &d->at[axis]);
  }
  d->at[axis] = gen_let(g, start);
  return gen_open_if(g, GEN_FORM(g, d->type, "(lt a b)", d->at[axis], d->extent[axis]));
}

// The number of the cell at `at`, worked out in a type of its own.
static Node *linear(Gen *g, const Domain *d, Node *const *at) {
  Type type = gen_chance(g, 0.7) ? d->type : gen_type(g, TYPES_INT);
  Node *index = node_copy(g->kernel, at[d->axes - 1]);
  for (unsigned axis = d->axes - 1; axis-- > 0;)
    index = GEN_FORM(g, type, "(add (mul a b) c)", index, d->extent[axis], at[axis]);
  return gen_let(g, index);
}

static Node *neighbour(Gen *g, const Domain *d) {
  Node *at[3] = {0};
  unsigned moved = gen_below(g, d->axes);
  for (unsigned axis = 0; axis < d->axes; axis++) {
    at[axis] = d->at[axis];
    if (axis != moved && gen_chance(g, 0.6))
      continue;
    const char *form = GEN_PICK(g, neighbours);
    Node *one = node_const(g->kernel, d->type, 1);
    at[axis] = gen_let(g, GEN_FORM(g, d->type, form, at[axis], d->extent[axis], one));
  }
  return linear(g, d, at);
}

static void store_vector(Gen *g, const Domain *d, Node *cell, Type type, bool of_neighbours) {
  unsigned ref = kernel_add_storage(g->kernel, STORAGE_OUTPUT, type, d->cells);
  unsigned width = type_bits(type) == 64 || gen_chance(g, 0.3) ? 2 : 4;
  g->kernel->storage[ref].width = width;
  Node *store = node_with(g->kernel, NODE_STORE, TYPE_VOID, ref, node_copy(g->kernel, cell), NULL);
  for (unsigned i = 0; i < width; i++) {
    Node *value = of_neighbours ? neighbour(g, d) : gen_expression(g, type, 2);
    node_append(g->kernel, store, node_cast(g->kernel, value, type));
  }
  gen_add(g, store);
}

static void visit_cell(Gen *g, const Domain *d) {
  Node *cell = linear(g, d, d->at);
  unsigned field = gen_array(g, STORAGE_INPUT, gen_type(g, ~0u), d->cells);
  gen_let(g, gen_load(g, field, node_copy(g->kernel, cell)));
  for (unsigned count = gen_below(g, 3); count > 0; count--)
    gen_live(g, gen_load(g, field, neighbour(g, d)));
  GenScope outer = gen_open_optional(g);
  store_vector(g, d, cell, gen_type(g, TYPES_FLOAT | TYPES(I32)), false);
  gen_close(g, outer);
  store_vector(g, d, cell, gen_type(g, TYPES_INT), true);
  if (gen_chance(g, 0.4))
    store_vector(g, d, cell, gen_type(g, ~0u), false);
  if (gen_chance(g, 0.5))
    gen_statement(g);
}

void family_index(Gen *g) {
  static const TypeChance types[] = {{TYPES_64, 0.6}, {TYPES_NARROW, 0.3}, {0}};
  gen_mix(g, weights, TYPES(F32), types);
  g->target_ops = g->settings->min_ops;
  Domain d = {.axes = gen_between(g, 1, 3), .cells = 1};
  d.type = gen_type(g, TYPES_INT);
  choose_launch(g, d.axes);
  gen_input(g, gen_type(g, ~0u), gen_value);
  GenScope scopes[3] = {0};
  for (unsigned axis = d.axes; axis-- > 0;)
    scopes[axis] = open_axis(g, &d, axis);
  visit_cell(g, &d);
  for (unsigned axis = 0; axis < d.axes; axis++)
    gen_close(g, scopes[axis]);
  gen_finish(g);
}
