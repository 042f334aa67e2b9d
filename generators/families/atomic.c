// Atomics on global and shared bins, under divergence. Each array of bins takes one kind of update
// and no thread sees an old value, so the order cannot matter.
#include "generators/families/gen.h"

#define MAX_ARRAYS 4

typedef struct {
  unsigned ref;
  Atomic kind;
  Value limit; // For ATOMIC_INC and ATOMIC_DEC.
} Bins;

typedef struct {
  Bins all[MAX_ARRAYS];
  unsigned count;
} Histograms;

// A value that is the same in all lanes, or a bin that is, lets a compiler do one update for a
// warp.
static Node *operand(Gen *g, Type type) {
  static const char *const forms[] = {"1", "#", "?", "?", "(and ? 15)", "(shl.U 1 (and.u32 ? M))"};
  unsigned depth = gen_between(g, 1, 3);
  return gen_form(g, type, depth, GEN_PICK(g, forms), NULL);
}

static void update(Gen *g, const Bins *bins, const Node *index, Node *value) {
  if (!atomic_info[bins->kind].row)
    value = gen_unsigned(g, bins->limit);
  Node *node = gen_store(g, bins->ref, index, value);
  node->kind = NODE_ATOMIC;
  node->atomic = bins->kind;
}

static void atomic_statement(Gen *g) {
  static const char *const indices[] = {"(and # a)", "(and # a)",         "(and ? a)",
                                        "(and ? a)", "(and (shr b 5) a)", "(and b a)"};
  if (g->in_function) {
    gen_statement(g);
    return;
  }
  const Histograms *h = g->own;
  const Bins *bins = &h->all[gen_below(g, h->count)];
  const Storage *s = &g->kernel->storage[bins->ref];
  const char *form = GEN_PICK(g, indices);
  Node *index = GEN_FORM(g, TYPE_U32, form, gen_unsigned(g, s->count - 1), gen_thread(g));
  update(g, bins, index, operand(g, s->type));
}

static Bins add_bins(Gen *g, Atomic kind, Type type, unsigned count, bool shared) {
  Bins bins = {.kind = kind, .limit = gen_between(g, 1, 255)};
  if (shared)
    bins.ref = kernel_add_storage(g->kernel, STORAGE_SHARED, type, count);
  else
    bins.ref = gen_array(g, STORAGE_OUTPUT, type, count);
  return bins;
}

// Each of the first threads of a block clears one bin, or else passes it on.
static void visit_shared(Gen *g, const Histograms *h, bool clears) {
  bool any = false;
  for (const Bins *bins = h->all; bins < h->all + h->count; bins++) {
    const Storage *s = &g->kernel->storage[bins->ref];
    if (s->kind != STORAGE_SHARED)
      continue;
    if (!clears && !any)
      gen_barrier(g);
    any = true;
    Node *own = gen_thread_in_block(g);
    GenScope outer =
        gen_open_if(g, GEN_FORM(g, TYPE_U32, "(lt a b)", own, gen_unsigned(g, s->count)));
    if (clears) {
      gen_store(g, bins->ref, own, gen_form(g, s->type, 1, gen_chance(g, 0.5) ? "#" : "?", NULL));
    } else if (atomic_info[bins->kind].row && gen_chance(g, 0.5)) {
      const Bins total = add_bins(g, bins->kind, s->type, s->count, false);
      update(g, &total, own, gen_load(g, bins->ref, own));
    } else {
      gen_output(g, gen_load(g, bins->ref, own));
    }
    gen_close(g, outer);
  }
  if (clears && any)
    gen_barrier(g);
}

void family_atomic(Gen *g) {
  static const double weights[ATOMIC_COUNT] = {5, 1.5, 1.5, 1.5, 0.7, 1, 2, 0.6, 0.4};
  static const unsigned sizes[] = {1, 4, 16, 32};
  gen_plain_start(g);
  gen_scale_size(g, 3, 4);
  Histograms h = {.count = gen_between(g, 2, MAX_ARRAYS)};
  for (unsigned i = 0; i < h.count; i++) {
    Atomic kind = gen_weighted(g, weights, ATOMIC_COUNT);
    Type type = gen_type(g, atomic_info[kind].types);
    unsigned size = GEN_PICK(g, sizes);
    h.all[i] = add_bins(g, kind, type, size, gen_chance(g, 0.4));
  }
  visit_shared(g, &h, true);
  g->own = &h;
  g->own_statement = atomic_statement;
  g->own_rate = 0.4;
  while (gen_wants_more(g))
    gen_statement(g);
  atomic_statement(g);
  visit_shared(g, &h, false);
  gen_finish(g);
}
