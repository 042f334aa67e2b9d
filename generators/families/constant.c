// Integer and float kernels in which many whole expressions are made of constants, as they are in
// real code after inlining and unrolling. A compiler works those out with code of its own, which
// must agree with the GPU on every instruction.
#include "generators/families/gen.h"

void family_constant(Gen *g) {
  static const double rates[] = {0.15, 0.3, 0.6};
  g->special_leaves = LEAVES_CONSTANT;
  g->special_rate = GEN_PICK(g, rates);
  if (gen_chance(g, 0.55))
    family_arith(g);
  else
    family_float(g);
}
