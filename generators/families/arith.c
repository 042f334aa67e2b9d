// Deep expressions over operators, idioms and intrinsics, under divergent branches and loops.
#include "generators/families/gen.h"

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 3,         [GROUP_MULTIPLY] = 1.3, [GROUP_DIVIDE] = 0.3,   [GROUP_BITWISE] = 2.5,
    [GROUP_SHIFT] = 2,       [GROUP_SELECT] = 1,     [GROUP_ORDER] = 2,      [GROUP_BITS] = 1,
    [GROUP_CAST] = 1.5,      [GROUP_FLOAT] = 2,      [GROUP_PACKED] = 1,     [GROUP_FUSED] = 0.8,
    [GROUP_REMAINDER] = 0.1, [GROUP_PTX] = 1.3,      [GROUP_COMPOUND] = 0.7, [GROUP_WIDE] = 0.2,
    [GROUP_EMULATED] = 0.1,
};

void family_arith(Gen *g) {
  static const TypeChance types[] = {
      {TYPES_NARROW, 0.65}, {TYPES_64, 0.45}, {TYPES_FLOAT, 0.15}, {0}};
  gen_mix(g, weights, 0, types);
  if (!(g->types & TYPES_NARROW))
    g->weights[GROUP_EMULATED] = 0;
  if (!g->settings->narrow && !g->settings->wide) // The profile that is meant to compile fast.
    g->weights[GROUP_COMPOUND] = 0;
  gen_flat_launch(g);
  gen_arguments(g);
  gen_meet_rich(g);
  if (gen_chance(g, 0.2)) {
    StorageKind kind = gen_chance(g, 0.6) ? STORAGE_CONSTANT : STORAGE_GLOBAL;
    gen_array(g, kind, gen_type(g, ~0u), 8);
  }
  gen_finish(g);
}
