// Kernels in which many whole expressions and conditions are the same in every thread of a block.
// ptxas keeps such values in registers that a warp shares, and has other instructions for them.
#include "generators/families/gen.h"

#define MAX_PARAMS 10

static Node *block_number(Gen *g) {
  static const unsigned builtins[] = {BUILTIN_BLOCK_IDX, BUILTIN_BLOCK_IDX, BUILTIN_BLOCK_DIM,
                                      BUILTIN_GRID_DIM};
  return node_new(g->kernel, NODE_BUILTIN, TYPE_U32, GEN_PICK(g, builtins));
}

static Node *some_param(Gen *g, Type type) {
  g_autofree double *weights = g_new0(double, g->kernel->storage_count + 1);
  unsigned count = 0;
  for (unsigned ref = 0; ref < g->kernel->storage_count; ref++) {
    const Storage *storage = &g->kernel->storage[ref];
    if (storage->kind != STORAGE_PARAM)
      continue;
    weights[ref] = type_is_float(storage->type) == type_is_float(type) ? 1 : 0.05;
    count++;
  }
  if (gen_below(g, MAX_PARAMS) >= count)
    return gen_param(g, type, gen_value(g, type));
  unsigned ref = gen_weighted(g, weights, g->kernel->storage_count);
  return node_new(g->kernel, NODE_PARAM, g->kernel->storage[ref].type, ref);
}

Node *gen_uniform_leaf(Gen *g, Type type) {
  if (gen_chance(g, 0.1))
    return node_cast(g->kernel, block_number(g), type);
  return node_cast(g->kernel, some_param(g, type), type);
}

void family_uniform(Gen *g) {
  static const double rates[] = {0.15, 0.3, 0.6};
  static void (*const shapes[])(Gen *) = {family_arith, family_arith, family_arith,
                                          family_float, family_loop,  family_control};
  g->special_leaves = LEAVES_UNIFORM;
  g->special_rate = GEN_PICK(g, rates);
  GEN_PICK(g, shapes)(g);
}
