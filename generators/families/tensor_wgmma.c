// Kernels with wgmma: products that wait for themselves, or pipelines of them with other code in
// between. All read one tile, which is written once, through random descriptors.
#include "generators/families/tensor_gen.h"

#define TILE_BYTES 16384
#define MOST_SUMS 2

typedef struct {
  unsigned n;
  Share share;
} Sums;

typedef struct {
  Sums sums[MOST_SUMS];
  unsigned sum_count;
  unsigned tile;
  TensorRow wanted; // Its kind, its n, and whether A is in registers.
  Share held_a;     // In a pipeline, an A that lasts through it. Or it has no count.
} Wgmma;

static bool is_wanted(TensorGen *t, const TensorRow *what) {
  const TensorRow *wanted = &((const Wgmma *)t->own)->wanted;
  return what->kind == wanted->kind && what->n == wanted->n && what->a == t->product.a &&
         what->sum == t->product.sum && (what->flags & TENSOR_A_IN_REGISTERS) == wanted->flags;
}

static Sums *some_sums(TensorGen *t) {
  Wgmma *wgmma = t->own;
  return &wgmma->sums[gen_below(t->g, wgmma->sum_count)];
}

// The operands for a matrix in the tile, with so many lines along m or n.
static void add_matrix(TensorGen *t, GPtrArray *operands, unsigned lines) {
  Gen *g = t->g;
  const Wgmma *wgmma = t->own;
  unsigned mode = gen_below(g, G_N_ELEMENTS(wgmma_widths));
  unsigned width = wgmma_widths[mode];
  unsigned pattern = 8 * width;
  bool may_transpose = tensor_elements[t->product.a].bits == 16 && 2 * lines % width == 0;
  bool transposes = may_transpose && gen_chance(g, 0.4);
  // How many patterns there are at each of the two offsets, and how many apart they lie.
  unsigned by_stride = lines / 8;
  unsigned by_leading = 1 + (width == WGMMA_CHUNK_BYTES);
  if (transposes && width > WGMMA_CHUNK_BYTES) {
    by_stride = 2;
    by_leading = 2 * lines / width;
  }
  unsigned stride = 1;
  unsigned leading = by_stride;
  if (gen_chance(g, 0.5)) {
    leading = gen_between(g, 1, 2);
    stride = MIN(by_leading * leading, 2);
  }
  unsigned span = (by_stride - 1) * stride + (by_leading - 1) * leading + 1;
  Node *first = tensor_uniform_below(t, MIN(TILE_BYTES / pattern - span + 1, 8));
  Node *start = GEN_FORM(g, TYPE_U32, "(mul a b)", first, gen_unsigned(g, pattern / 4));
  unsigned leading_bytes = leading * pattern;
  if (!transposes && width > WGMMA_CHUNK_BYTES) {
    leading_bytes = WGMMA_CHUNK_BYTES;
    Node *along = tensor_uniform_below(t, width / WGMMA_K_BYTES);
    start = GEN_FORM(g, TYPE_U32, "(add a (mul b 8))", start, along);
  }
  g_ptr_array_add(operands, intrinsic_element(g->kernel, wgmma->tile, start));
  g_ptr_array_add(operands, gen_unsigned(g, leading_bytes / WGMMA_CHUNK_BYTES << 16));
  g_ptr_array_add(
      operands,
      gen_param_or_constant(g, 0.15, TYPE_U32, mode << 30 | stride * pattern / WGMMA_CHUNK_BYTES));
  g_ptr_array_add(operands, gen_unsigned(g, transposes));
}

static Share some_a(TensorGen *t) {
  Share a = tensor_declare(t, TYPE_U32, WGMMA_A_REGISTERS);
  for (unsigned i = 0; i < WGMMA_A_REGISTERS; i++) {
    if (i > 0 && gen_chance(t->g, 0.3))
      gen_assign(t->g, a.registers[i], node_copy(t->g->kernel, a.registers[i - 1]));
    else
      gen_assign(t->g, a.registers[i], tensor_small(t, t->product.a, NULL));
  }
  return a;
}

// `a` is NULL if that is in the tile.
static void add_product(TensorGen *t, TensorKind kind, const Sums *sums, const Share *a) {
  Gen *g = t->g;
  Wgmma *wgmma = t->own;
  wgmma->wanted = (TensorRow){.kind = kind, .n = sums->n, .flags = a ? TENSOR_A_IN_REGISTERS : 0};
  TensorRow what;
  const Intrinsic *intrinsic = tensor_pick(t, is_wanted, &what);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  tensor_name(t, operands, &sums->share);
  if (a)
    tensor_name(t, operands, a);
  else
    add_matrix(t, operands, WGMMA_ROWS);
  add_matrix(t, operands, sums->n);
  bool always_adds = (what.flags & TENSOR_NEGATES) || gen_chance(g, 0.6);
  g_ptr_array_add(operands, always_adds ? gen_unsigned(g, 1) : tensor_uniform_below(t, 3));
  // The updated variables are the first operands.
  gen_add(g,
          intrinsic_node(g->kernel, intrinsic, (Node **)operands->pdata, (Node **)operands->pdata));
}

static void touch_sums(TensorGen *t, const Sums *sums) {
  tensor_touch(t, t->product.sum, &sums->share);
  if (gen_chance(t->g, 0.5))
    gen_live(t->g, node_copy(t->g->kernel, sums->share.registers[0]));
}

static void add_plain_statement(TensorGen *t) {
  const Sums *sums = some_sums(t);
  if (gen_chance(t->g, 0.25))
    touch_sums(t, sums);
  if (gen_chance(t->g, 0.6)) {
    add_product(t, TENSOR_WGMMA, sums, NULL);
    return;
  }
  const Share a = some_a(t);
  add_product(t, TENSOR_WGMMA, sums, &a);
}

// Pipelines. Before and after each statement in one, all sums are held.

static void add_step(TensorGen *t, const char *step, const Share *share, Node *pending) {
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  tensor_name(t, operands, share);
  if (pending)
    g_ptr_array_add(operands, pending);
  const char *type = type_info[share->registers[0]->type].name;
  tensor_emit(t, intrinsic_get("wgmma.%s.%sx%u", step, type, share->count), operands, share);
}

static void add_fence(TensorGen *t, const Share *share) { add_step(t, "fence", share, NULL); }

static void add_wait(TensorGen *t, const Share *share, unsigned pending) {
  add_step(t, "wait", share, gen_unsigned(t->g, pending));
}

static void add_commit(TensorGen *t) {
  gen_add(t->g, intrinsic_node(t->g->kernel, intrinsic_get("wgmma.commit"), NULL, NULL));
}

static void issue(TensorGen *t) {
  const Wgmma *wgmma = t->own;
  const Sums *sums = some_sums(t);
  if (wgmma->held_a.count && gen_chance(t->g, 0.5)) {
    add_fence(t, &wgmma->held_a);
    add_product(t, TENSOR_WGMMA_ASYNC, sums, &wgmma->held_a);
  } else {
    add_product(t, TENSOR_WGMMA_ASYNC, sums, NULL);
  }
  if (gen_chance(t->g, 0.4))
    add_commit(t);
}

static void issue_with_new_a(TensorGen *t) {
  const Share a = some_a(t);
  add_fence(t, &a);
  add_product(t, TENSOR_WGMMA_ASYNC, some_sums(t), &a);
  add_commit(t);
  if (gen_chance(t->g, 0.4))
    gen_statement(t->g);
  add_wait(t, &a, 0);
}

// Leaves the last groups running.
static void wait_for_earlier(TensorGen *t) {
  const Sums *sums = some_sums(t);
  add_commit(t);
  add_wait(t, &sums->share, gen_between(t->g, 1, 2));
  add_fence(t, &sums->share);
}

// Works on one set of sums, while a later product may be writing another.
static void use_sums(TensorGen *t) {
  const Sums *used = some_sums(t);
  const Sums *other = some_sums(t);
  add_commit(t);
  if (other != used) {
    add_product(t, TENSOR_WGMMA_ASYNC, other, NULL);
    add_commit(t);
  }
  add_wait(t, &used->share, other != used);
  touch_sums(t, used);
  add_fence(t, &used->share);
}

static void add_pipeline_statement(TensorGen *t) {
  static TensorStatement *const makers[] = {issue, issue_with_new_a, wait_for_earlier, use_sums};
  static const double weights[] = {6, 1, 1, 1.5};
  makers[gen_weighted(t->g, weights, G_N_ELEMENTS(weights))](t);
}

static void add_pipeline(TensorGen *t) {
  Wgmma *wgmma = t->own;
  wgmma->held_a.count = 0;
  if (gen_chance(t->g, 0.3))
    wgmma->held_a = some_a(t);
  for (unsigned i = 0; i < wgmma->sum_count; i++)
    add_fence(t, &wgmma->sums[i].share);
  issue(t);
  tensor_statements(t, add_pipeline_statement, AGREE_GRID, 1, 3);
  add_commit(t);
  for (unsigned i = 0; i < wgmma->sum_count; i++)
    add_wait(t, &wgmma->sums[i].share, 0);
  if (wgmma->held_a.count)
    add_wait(t, &wgmma->held_a, 0);
}

void tensor_wgmma_kernel(TensorGen *t) {
  static const unsigned wgmma_widths[] = {8, 8, 8, 16, 16, 24, 32, 64};
  Gen *g = t->g;
  Wgmma wgmma = {.sum_count = gen_between(g, 1, MOST_SUMS)};
  t->own = &wgmma;
  wgmma.tile = tensor_tile(t, t->product.a, TILE_BYTES / 4, false);
  gen_add(g, intrinsic_node(g->kernel, intrinsic_get("wgmma.proxy_fence"), NULL, NULL));
  gen_barrier(g);
  for (unsigned i = 0; i < wgmma.sum_count; i++) {
    unsigned n = GEN_PICK(g, wgmma_widths);
    unsigned count = tensor_registers(t->product.sum, WGMMA_ROWS * n, WARPGROUP_SIZE);
    wgmma.sums[i] = (Sums){n, tensor_sums(t, t->product.sum, count, false)};
  }
  if (gen_chance(g, 0.5))
    tensor_statements(t, add_plain_statement, AGREE_WARPGROUP, 1, 4);
  else
    tensor_statements(t, add_pipeline, AGREE_GRID, 1, 1);
  for (unsigned i = 0; i < wgmma.sum_count; i++)
    for (unsigned j = 0; j < wgmma.sums[i].share.count; j++)
      gen_output(g, node_copy(g->kernel, wgmma.sums[i].share.registers[j]));
  t->own = NULL;
}
