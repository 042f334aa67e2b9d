// Thousands of operations on dozens of variables that all stay live, so that registers run out.
// Loops are unrolled in full, and half of the kernels have their registers capped.
#include "generators/families/gen.h"

#define THREADS 64 // The interpreter's time grows with them.

static const double weights[GROUP_COUNT] = {
    [GROUP_ADD] = 4,    [GROUP_MULTIPLY] = 1.5, [GROUP_DIVIDE] = 0.03, [GROUP_BITWISE] = 3,
    [GROUP_SHIFT] = 2,  [GROUP_SELECT] = 1,     [GROUP_ORDER] = 1,     [GROUP_BITS] = 0.5,
    [GROUP_CAST] = 1.5, [GROUP_FLOAT] = 2,      [GROUP_FUSED] = 0.3,   [GROUP_PTX] = 0.4,
};

static void update_some(Gen *g, unsigned most) {
  for (unsigned count = gen_between(g, 2, most); count > 0; count--)
    gen_update(g);
}

static void unrolled_loop(Gen *g) {
  static const unsigned unrolls[] = {KERNEL_UNROLL_ALL, KERNEL_UNROLL_ALL, 2, 4};
  Node *around = g->block, *counter;
  GenScope outer = gen_open_count(g, gen_unsigned(g, gen_between(g, 3, 9)), &counter);
  around->kids[around->count - 1]->unroll = GEN_PICK(g, unrolls);
  update_some(g, 5);
  gen_close(g, outer);
}

static void branch(Gen *g) {
  GenScope outer = gen_open_if(g, gen_condition(g));
  update_some(g, 6);
  gen_close(g, outer);
}

static void straight_run(Gen *g) { update_some(g, 10); }

void family_large(Gen *g) {
  static const TypeChance types[] = {{TYPES_NARROW, 0.4}, {TYPES_64, 0.5}, {TYPES_FLOAT, 0.3}, {0}};
  static void (*const makers[])(Gen *) = {straight_run, unrolled_loop, branch, gen_statement};
  static const double rates[G_N_ELEMENTS(makers)] = {5, 1, 1.5, 3};
  gen_mix(g, weights, 0, types);
  if (!g->settings->depth)
    g->depth = gen_between(g, 2, 3);
  gen_scale_size(g, 22, 1);
  g->kernel->block[0] = THREADS;
  if (gen_chance(g, 0.5))
    g->kernel->program->flags = gen_between(g, 1, 2); // PROGRAM_BLOCKS
  gen_arguments(g);
  for (unsigned count = g->target_ops / gen_between(g, 15, 50) + 1; count > 0; count--) {
    Type type = gen_type(g, ~0u);
    Node *start = gen_chance(g, 0.5) ? gen_input(g, type, gen_value) : gen_expression(g, type, 1);
    gen_live(g, start);
  }
  while (gen_wants_more(g))
    makers[gen_weighted(g, rates, G_N_ELEMENTS(rates))](g);
  gen_finish(g);
}
