// Kernels with mma.sync. Its layouts are specified, so factors come from anywhere: expressions,
// constants, ldmatrix, other lanes, and earlier sums.
#include "generators/families/tensor_gen.h"

#define TILE_REGISTERS 256
#define ROW_REGISTERS 4 // A row for ldmatrix and stmatrix.
#define MOST_SUMS 3
#define KEPT_FACTORS 6

typedef struct {
  TensorRow product; // The first with these sums.
  Share share;
} Sums;

typedef struct {
  Sums sums[MOST_SUMS];
  unsigned sum_count;
  const Sums *current;
  Share factors; // Which live through the whole kernel.
  bool has_tiles;
  unsigned tile, scratch; // The first holds factors, and the second anything.
} Mma;

// Float factors are all of one element. Integer ones have one width, with or without a sign.
static bool suits_sums(TensorGen *t, const TensorRow *what) {
  const Mma *mma = t->own;
  if (what->kind != TENSOR_MMA || what->sum != t->product.sum)
    return false;
  if (mma->current && what->m != mma->current->product.m)
    return false;
  unsigned bits = tensor_elements[what->a].bits;
  if (tensor_is_float(what->a))
    return what->a == t->product.a;
  return bits == tensor_elements[t->product.a].bits;
}

// Moving matrices

// The start of a row for each lane. They are all different, unless `may_repeat`.
static Node *some_rows(TensorGen *t, unsigned tile, bool may_repeat) {
  // a is the lane, and b the same in all.
  static const char *const forms[] = {"(add a b)",
                                      "(xor a b)",
                                      "(add (mul a 2) b)",
                                      "(add (mul a (or # 1)) b)",
                                      "(xor (mul a 2) (and (shr a 2) 1))",
                                      "(add (add (mul (and a 15) 2) (shr a 4)) b)",
                                      "(add (and a 7) b)",
                                      "(add ? b)"};
  Gen *g = t->g;
  const char *form = forms[gen_below(g, G_N_ELEMENTS(forms) - (may_repeat ? 0 : 2))];
  unsigned rows = TILE_REGISTERS / ROW_REGISTERS;
  Node *row = GEN_FORM(g, TYPE_U32, form, t->lane, tensor_uniform_below(t, rows));
  Node *place = GEN_FORM(g, TYPE_U32, "(mul (and a b) 4)", row, gen_unsigned(g, rows - 1));
  return intrinsic_element(g->kernel, tile, tensor_in_tile(t, tile, place));
}

static const Intrinsic *mover(TensorGen *t, const char *name, bool may_transpose) {
  unsigned count = 1U << gen_below(t->g, 3);
  bool transposes = may_transpose && gen_chance(t->g, 0.4);
  return intrinsic_get("%s.x%u%s", name, count, transposes ? ".trans" : "");
}

// Transposing splits a register into halves.
static bool has_halves(const TensorGen *t) { return tensor_elements[t->product.a].bits <= 16; }

static Share load_matrices(TensorGen *t, unsigned tile, bool may_transpose) {
  const Intrinsic *intrinsic = mover(t, "ldmatrix", may_transpose);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  g_ptr_array_add(operands, some_rows(t, tile, true));
  Share loaded = tensor_declare(t, TYPE_U32, intrinsic->result_count);
  tensor_emit(t, intrinsic, operands, &loaded);
  return loaded;
}

static Node *transposed(TensorGen *t, Node *word) {
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  g_ptr_array_add(operands, word);
  Share moved = tensor_declare(t, TYPE_U32, 1);
  tensor_emit(t, intrinsic_get("movmatrix"), operands, &moved);
  return moved.registers[0];
}

// Factors

static Node *some_of(TensorGen *t, const Share *share) {
  return node_copy(t->g->kernel, share->registers[gen_below(t->g, share->count)]);
}

static Node *some_sum(TensorGen *t) {
  const Mma *mma = t->own;
  return some_of(t, &mma->sums[gen_below(t->g, mma->sum_count)].share);
}

static Node *bits_of_sum(TensorGen *t) {
  Node *sum = some_sum(t);
  if (type_is_float(sum->type))
    sum = node_cast(t->g->kernel, sum, TYPE_I32);
  return node_cast(t->g->kernel, sum, TYPE_U32);
}

static Node *constant_factor(TensorGen *t) {
  Gen *g = t->g;
  TensorElement element = t->product.a;
  Value word = 0;
  bool is_zero = gen_chance(g, 0.3);
  for (unsigned i = 0; i < tensor_packed(element) && !is_zero; i++)
    word |= tensor_encode(element, (double)gen_below(g, 6) - 2)
            << i * tensor_elements[element].bits;
  Type type = tensor_elements[element].type;
  return gen_param_or_constant(g, 0.3, type, word);
}

static Node *shuffled(TensorGen *t, Node *value) {
  Gen *g = t->g;
  Node *node = node_with(g->kernel, NODE_COLLECTIVE, value->type, 0, gen_unsigned(g, UINT32_MAX),
                         value, gen_unsigned(g, gen_below(g, WARP_SIZE)), NULL);
  node->collective = gen_below(g, COLLECTIVE_BUTTERFLY + 1);
  return gen_let(g, node);
}

static Node *some_factor(TensorGen *t) {
  enum { KEPT, FRESH, CONSTANT, FROM_SUM, SHUFFLED, TRANSPOSED, SELECTED };
  Gen *g = t->g;
  const Mma *mma = t->own;
  const double weights[] = {6, 1.5, 1.2, 1, 0.4, 0.4 * has_halves(t), 0.5};
  switch (gen_weighted(g, weights, G_N_ELEMENTS(weights))) {
  case FRESH:
    return tensor_small(t, t->product.a, NULL);
  case CONSTANT:
    return constant_factor(t);
  case FROM_SUM:
    return tensor_small(t, t->product.a, bits_of_sum(t));
  case SHUFFLED:
    return shuffled(t, some_of(t, &mma->factors));
  case TRANSPOSED:
    return transposed(t, some_of(t, &mma->factors));
  case SELECTED: {
    Node *kept = some_of(t, &mma->factors);
    return GEN_FORM(g, kept->type, "(select ? a 0)", kept);
  }
  default:
    return some_of(t, &mma->factors);
  }
}

static void add_factors(TensorGen *t, GPtrArray *operands, unsigned count) {
  const Mma *mma = t->own;
  while (operands->len < count) {
    if (!mma->has_tiles || gen_chance(t->g, 0.7)) {
      g_ptr_array_add(operands, some_factor(t));
      continue;
    }
    const Share loaded = load_matrices(t, mma->tile, has_halves(t));
    unsigned start = gen_chance(t->g, 0.7) ? 0 : gen_below(t->g, loaded.count);
    for (unsigned i = 0; i < loaded.count && operands->len < count; i++)
      g_ptr_array_add(operands, loaded.registers[(start + i) % loaded.count]);
  }
}

// Statements

// With terms of both signs, a sum that could saturate midway is not defined.
static Node *addend(TensorGen *t, const TensorRow *what, Node *sum) {
  if (!(what->flags & TENSOR_SATURATES))
    return sum;
  if (tensor_elements[what->a].is_signed || tensor_elements[what->b].is_signed)
    return GEN_FORM(t->g, TYPE_I32, "(shr a 1)", sum);
  return GEN_FORM(t->g, TYPE_I32, "(or (and a H) 0x7ff80000)", sum);
}

static void add_product(TensorGen *t) {
  Gen *g = t->g;
  Mma *mma = t->own;
  const Sums *sums = mma->current = &mma->sums[gen_below(g, mma->sum_count)];
  TensorRow what;
  const Intrinsic *intrinsic = tensor_pick(t, suits_sums, &what);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  add_factors(t, operands, intrinsic->operand_count - intrinsic->result_count);
  double mixing = gen_chance(g, 0.25) ? 0.6 : 0;
  bool is_fresh = gen_chance(g, 0.2);
  bool from_zero = is_fresh && gen_chance(g, 0.5);
  for (unsigned i = 0; i < sums->share.count; i++) {
    Node *sum = node_copy(g->kernel, sums->share.registers[i]);
    if (from_zero)
      sum = node_const(g->kernel, sum->type, 0);
    else if (gen_chance(g, mixing))
      sum = some_sum(t);
    g_ptr_array_add(operands, addend(t, &what, sum));
  }
  if (!is_fresh) {
    tensor_emit(t, intrinsic, operands, &sums->share);
    return;
  }
  const Share fresh = tensor_declare(t, intrinsic->results[0].type, intrinsic->result_count);
  tensor_emit(t, intrinsic, operands, &fresh);
  for (unsigned i = 0; i < fresh.count; i++)
    if (i == 0 || gen_chance(g, 0.6)) // The others are dead.
      gen_live(g, fresh.registers[i]);
}

static void touch_sums(TensorGen *t) {
  const Mma *mma = t->own;
  tensor_touch(t, t->product.sum, &mma->sums[gen_below(t->g, mma->sum_count)].share);
}

static void change_factors(TensorGen *t) {
  const Mma *mma = t->own;
  g_autoptr(GPtrArray) values = g_ptr_array_new();
  add_factors(t, values, gen_between(t->g, 1, 4));
  unsigned first = gen_below(t->g, KEPT_FACTORS);
  for (unsigned i = 0; i < values->len; i++)
    gen_assign(t->g, mma->factors.registers[(first + i) % KEPT_FACTORS], values->pdata[i]);
}

static void change_tile(TensorGen *t) {
  const Mma *mma = t->own;
  tensor_write_tile(t, mma->tile, t->product.a);
}

// Sums or anything else go through the scratch tile.
static void store_and_load(TensorGen *t) {
  Gen *g = t->g;
  const Mma *mma = t->own;
  const Intrinsic *intrinsic = mover(t, "stmatrix", true);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  g_ptr_array_add(operands, some_rows(t, mma->scratch, false));
  while (operands->len < intrinsic->operand_count)
    g_ptr_array_add(operands, gen_chance(g, 0.6) ? bits_of_sum(t) : gen_expression(g, TYPE_U32, 1));
  tensor_sync_warp(t);
  tensor_emit(t, intrinsic, operands, NULL);
  tensor_sync_warp(t);
  if (gen_chance(g, 0.5)) {
    tensor_read_tile(t, mma->scratch);
    return;
  }
  const Share loaded = load_matrices(t, mma->scratch, true);
  for (unsigned i = 0; i < loaded.count; i++)
    gen_live(g, loaded.registers[i]);
}

static void add_statement(TensorGen *t) {
  static TensorStatement *const makers[] = {add_product, touch_sums, change_factors, change_tile,
                                            store_and_load};
  const Mma *mma = t->own;
  const double weights[] = {7, 1.5, 1, 0.5 * mma->has_tiles, 0.8 * mma->has_tiles};
  makers[gen_weighted(t->g, weights, G_N_ELEMENTS(weights))](t);
}

void tensor_mma_kernel(TensorGen *t) {
  Gen *g = t->g;
  Mma mma = {.has_tiles = t->product.a != TENSOR_F64 && gen_chance(g, 0.6)};
  t->own = &mma;
  if (mma.has_tiles) {
    mma.tile = tensor_tile(t, t->product.a, TILE_REGISTERS, true);
    mma.scratch = tensor_tile(t, TENSOR_U8, TILE_REGISTERS, true);
    gen_barrier(g);
  }
  mma.factors.count = KEPT_FACTORS;
  for (unsigned i = 0; i < KEPT_FACTORS; i++)
    mma.factors.registers[i] = gen_let(g, tensor_small(t, t->product.a, NULL));
  for (unsigned count = gen_between(g, 1, MOST_SUMS); mma.sum_count < count; mma.sum_count++) {
    Sums *sums = &mma.sums[mma.sum_count];
    const Intrinsic *intrinsic = tensor_pick(t, suits_sums, &sums->product);
    sums->share = tensor_sums(t, t->product.sum, intrinsic->result_count, true);
  }
  tensor_statements(t, add_statement, AGREE_WARP, 2, 5);
  add_product(t);
  t->own = NULL;
}
