// The table of families, and the path from a seed to a well-defined kernel.
#include "generators/families/gen.h"

// Name, share of the default mix, and whether seeds 2n and 2n + 1 are twins.
// clang-format off
#define FAMILIES(ROW) \
  ROW(arith, 45, false) ROW(binning, 3, false) ROW(index, 4, true) ROW(printf, 2, true) \
  ROW(float, 12, false) ROW(control, 10, false) ROW(memory, 9, false) ROW(warp, 7, false) \
  ROW(shared, 4, false) ROW(atomic, 4, false)
// clang-format on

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

// By pairs of seeds, so that twins stay together.
static const Family *choose(uint64_t seed, const FamilySettings *settings) {
  double weights[G_N_ELEMENTS(families)];
  for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
    weights[i] = settings->families ? 0 : families[i].weight;
  for (const char *const *name = settings->families; name && *name; name++)
    weights[family_find(*name) - families] = family_find(*name)->weight;
  Gen g;
  gen_begin(&g, "", seed / 2, settings);
  const Family *family = &families[gen_weighted(&g, weights, G_N_ELEMENTS(weights))];
  kernel_free(gen_end(&g));
  return family;
}

// NULL if the kernel is past repair.
static Specimen *finish(Kernel *kernel) {
  kernel_prune(kernel);
  const char *problem = kernel_check(kernel);
  if (problem)
    g_error("the %s family made a wrong tree: %s", kernel->family, problem);
  return interp_repair(kernel);
}

Specimen *family_generate(uint64_t seed, const FamilySettings *settings) {
  const Family *family = choose(seed, settings);
  Specimen *specimen = NULL;
  for (uint64_t attempt = 0; !specimen; attempt++) {
    Gen g;
    gen_begin(&g, family->name, (seed >> family->twins) + attempt * 0x9e3779b97f4a7c15, settings);
    g.twin = family->twins && seed % 2;
    family->build(&g);
    specimen = finish(gen_end(&g));
  }
  return specimen;
}

static Value draw_count(Gen *g, Type type) {
  return gen_chance(g, 0.8) ? gen_below(g, 70) : gen_value(g, type);
}

static Value draw_byte(Gen *g, Type type) { return draw_count(g, type) & 255; }

Specimen *family_conformance(const Op *op, uint64_t seed) {
  Gen g;
  gen_begin(&g, op->name, seed, NULL);
  g.kernel->block[0] = KERNEL_MAX_THREADS;
  Node *inputs[OP_MAX_OPERANDS] = {0};
  for (unsigned i = 0; i < op->arity; i++) {
    Type type = op->operands[i];
    bool count = op_role(op, i) == 'n';
    inputs[i] = gen_input(&g, type == TYPE_BOOL ? TYPE_U8 : type,
                          !count                          ? gen_value
                          : op->arity > 2 && op->row->ptx ? draw_byte
                                                          : draw_count);
    if (type == TYPE_BOOL)
      inputs[i] = GEN_FORM(&g, TYPE_U32, "(lt a 100)", inputs[i]);
  }
  for (unsigned round = 0; round <= 3 * op->arity; round++) {
    Node *operands[OP_MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < op->arity; i++)
      operands[i] = round && round % op->arity == i ? gen_operand_constant(&g, op, i)
                                                    : node_copy(g.kernel, inputs[i]);
    gen_output(&g, node_op(g.kernel, op, operands));
  }
  return finish(gen_end(&g));
}
