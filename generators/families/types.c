// 128-bit integers, small floats and vectors, kept in their own types through expressions,
// branches, loops and calls.
#include "generators/families/gen.h"

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 2,    [GROUP_MULTIPLY] = 0.6, [GROUP_BITWISE] = 1.5, [GROUP_SHIFT] = 1,
    [GROUP_SELECT] = 1, [GROUP_ORDER] = 0.6,    [GROUP_CAST] = 1.5,    [GROUP_FLOAT] = 1.5,
};

void family_types(Gen *g) {
  static const TypeChance types[] = {{TYPES(F64), 0.3}, {0}};
  gen_mix(g, weights, TYPES_NARROW | TYPES_64 | TYPES(F32), types);
  if (!g->settings->depth)
    g->depth = gen_between(g, 1, 3);
  gen_scale_size(g, 3, 4);
  gen_flat_launch(g);
  gen_arguments(g);
  gen_start_rich(g, true);
  gen_finish(g);
}
