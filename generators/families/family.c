// The table of families, and the path from a seed to a well-defined kernel.
#include "generators/families/gen.h"
#include "generators/lower/lower.h"

// Name, share of the default mix, and whether seeds 2n and 2n + 1 are twins.
// clang-format off
#define FAMILIES(ROW) \
  ROW(arith, 17, false) ROW(object, 6, false) ROW(loop, 10, false) ROW(binning, 2, false) \
  ROW(index, 3, true) ROW(printf, 2, true) ROW(float, 12, false) ROW(control, 6, false) \
  ROW(memory, 6, false) ROW(warp, 6, false) ROW(shared, 3, false) ROW(atomic, 2, false) \
  ROW(types, 4, false) ROW(large, 0.2, false) ROW(tensor, 4, false) ROW(fetch, 3, false) \
  ROW(async, 3, false) ROW(constant, 5, false) ROW(uniform, 6, false)
// clang-format on

// CUDA's headers take as long to read as a dozen kernels take to compile. So the kernels of `types`
// come in runs of so many seeds, and most batches have none.
#define TYPES_RUN 16
#define RICH_PERIOD 41 // Of the other families' seeds, one in so many may have rich types.

struct Family {
  const char *name;
  void (*build)(Gen *g);
  double weight;
  bool twins;
};

#define ENTRY(name, weight, twins) {#name, family_##name, weight, twins},
#define NAME(name, weight, twins) #name,
static const Family families[] = {FAMILIES(ENTRY)};

const char *const *family_names(void) {
  static const char *const names[] = {FAMILIES(NAME) NULL};
  return names;
}

const Family *family_find(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
    if (!g_ascii_strcasecmp(families[i].name, name))
      return &families[i];
  return NULL;
}

static const Family *draw_family(const char *stream, uint64_t seed, const double *weights) {
  Gen g;
  gen_begin(&g, stream, seed, NULL);
  const Family *family = &families[gen_weighted(&g, weights, G_N_ELEMENTS(families))];
  kernel_free(gen_end(&g));
  return family;
}

// By pairs of seeds, so that twins stay together.
static const Family *choose(uint64_t seed, const FamilySettings *settings) {
  double weights[G_N_ELEMENTS(families)] = {0};
  const char *const *names = settings->families;
  if (!names)
    names = family_names();
  for (; *names; names++) {
    const Family *named = family_find(*names);
    g_assert(named);
    weights[named - families] += named->weight;
  }
  const Family *types = family_find("types");
  if (draw_family("run", seed / TYPES_RUN, weights) == types)
    return types;
  weights[types - families] = 0;
  return draw_family("", seed / 2, weights);
}

// Takes the draft. NULL if it is past repair.
static Generated *finish(Kernel *draft) {
  kernel_prune(draft);
  // A draft keeps all that it ever held, which in a large one is many times its size.
  Kernel *kernel = kernel_copy(draft);
  kernel_free(draft);
  const char *problem = kernel_check(kernel);
  if (problem)
    g_error("the %s family made a wrong tree: %s", kernel->family, problem);
  return interp_repair(kernel);
}

Generated *family_generate(uint64_t seed, const FamilySettings *settings) {
  const Family *family = choose(seed, settings);
  Generated *generated = NULL;
  for (uint64_t attempt = 0; !generated; attempt++) {
    Gen g;
    gen_begin(&g, family->name, (seed >> family->twins) + attempt * 0x9e3779b97f4a7c15, settings);
    g.twin = family->twins && seed % 2;
    g.may_be_rich = seed % RICH_PERIOD == RICH_PERIOD - 1;
    family->build(&g);
    generated = finish(gen_end(&g));
  }
  lower_choose_styles(generated->kernel, seed);
  return generated;
}

static Value draw_count(Gen *g, Type type) {
  if (gen_chance(g, 0.8))
    return gen_below(g, 70);
  return gen_value(g, type);
}

static Value draw_byte(Gen *g, Type type) { return draw_count(g, type) & 255; }

// No float of any width in these bits has all of its exponent set. Were one a NaN, a cast that
// keeps the bits would be repaired away.
static Value draw_no_nan(Gen *g, Type type) { return gen_value(g, type) & ~0x2020202020202020ull; }

// From random bits, except for floats, which may not be made so from a NaN's.
static Node *rich_operand_input(Gen *g, Type type) {
  if (type_lane(type) == TYPE_F32) {
    Node *first = gen_input(g, TYPE_F32, gen_value);
    Node *lanes[OP_MAX_OPERANDS] = {first, gen_input(g, TYPE_F32, gen_value)};
    return gen_let(g, node_op(g->kernel, op_get("make", type), lanes));
  }
  if (!type_is_wide(type))
    return gen_let(g, node_cast(g->kernel, gen_input(g, type_carrier(type), gen_value), type));
  Node *high = gen_input(g, TYPE_U64, gen_value);
  return gen_let(g, node_join(g->kernel, high, gen_input(g, TYPE_U64, gen_value), type));
}

static Node *operand_input(Gen *g, const Op *op, unsigned operand) {
  Type type = op->operands[operand];
  if (type_is_rich(type) && type_holds_floats(type) && op == op_cast(type, type_carrier(type)))
    return gen_let(g, node_cast(g->kernel, gen_input(g, op->result, draw_no_nan), type));
  if (type_is_rich(type))
    return rich_operand_input(g, type);
  if (type_lane(op->result) == TYPE_F32 && type_is_rich(op->result) && type == TYPE_U64)
    return gen_input(g, type, draw_no_nan);
  if (type == TYPE_BOOL)
    return GEN_FORM(g, TYPE_U32, "(lt a 100)", gen_input(g, TYPE_U8, gen_value));
  if (op_role(op, operand) != 'n')
    return gen_input(g, type, gen_value);
  if (op->arity > 2 && op->row->ptx) // The position or length of a bit-field.
    return gen_input(g, type, draw_byte);
  return gen_input(g, type, draw_count);
}

// `constant` is the operand that is one, or the arity for none.
static Node *apply_to_inputs(Gen *g, const Op *op, Node *const *inputs, unsigned constant) {
  Node *operands[OP_MAX_OPERANDS] = {0};
  for (unsigned i = 0; i < op->arity; i++)
    if (i == constant)
      operands[i] = gen_operand_constant(g, op, i);
    else
      operands[i] = node_copy(g->kernel, inputs[i]);
  Node *node = node_op(g->kernel, op, operands);
  gen_output(g, node);
  return node;
}

Generated *family_conformance(const Op *op, uint64_t seed, Conformance extent) {
  bool with_styles = extent == CONFORM_STYLES;
  Gen g;
  gen_begin(&g, op->name, seed, NULL);
  g.kernel->block[0] = KERNEL_MAX_THREADS;
  if (with_styles) { // Smaller blocks leave each thread enough registers.
    g.kernel->grid[0] = 4;
    g.kernel->block[0] /= 4;
  }
  Node *inputs[OP_MAX_OPERANDS] = {0};
  for (unsigned i = 0; i < op->arity; i++)
    inputs[i] = operand_input(&g, op, i);
  apply_to_inputs(&g, op, inputs, op->arity);
  for (unsigned round = 1; extent > CONFORM_INPUTS && round <= 3 * op->arity; round++) {
    Node *node = apply_to_inputs(&g, op, inputs, round % op->arity);
    if (with_styles)
      styles_add(&node->styles, STYLE_IMMEDIATE);
  }
  const Styles styles = lower_op_styles(op);
  for (unsigned i = 0; with_styles && i < styles_count(&styles); i++)
    for (unsigned constant = 0; constant <= op->arity; constant++)
      styles_add(&apply_to_inputs(&g, op, inputs, constant)->styles, styles_at(&styles, i));
  return finish(gen_end(&g));
}
