// Kernels with wmma. Fragments are opaque, so matrices come from a warp's tiles and go back to one.
#include "generators/families/tensor_gen.h"

#define TILE_BYTES 2048
#define MOST_SUMS 2

typedef struct {
  Share a[2], b[2]; // By whether they are loaded by columns. They start with no count.
  Share sums[MOST_SUMS];
  unsigned sum_count;
  unsigned factor_tile, sum_tile;
  TensorKind wanted;
  unsigned wanted_layouts;
} Wmma;

static bool is_wanted(TensorGen *t, const TensorRow *what) {
  const Wmma *wmma = t->own;
  const TensorRow *product = &t->product;
  if (what->kind != wmma->wanted || what->m != product->m || what->k != product->k ||
      (what->flags & ~(unsigned)TENSOR_SATURATES) != wmma->wanted_layouts)
    return false;
  if (what->kind == TENSOR_WMMA)
    return what->a == product->a && what->sum == product->sum;
  if (what->kind == TENSOR_WMMA_LOAD_A || what->kind == TENSOR_WMMA_LOAD_B)
    return what->a == product->a;
  return what->sum == product->sum;
}

static const Intrinsic *row_for(TensorGen *t, TensorKind kind, unsigned layouts) {
  Wmma *wmma = t->own;
  wmma->wanted = kind;
  wmma->wanted_layouts = layouts;
  TensorRow what;
  return tensor_pick(t, is_wanted, &what);
}

// The address and the stride of so many lines of that length.
static void add_place(TensorGen *t, GPtrArray *operands, unsigned tile, TensorElement element,
                      unsigned lines, unsigned length) {
  Gen *g = t->g;
  unsigned bytes = tensor_elements[element].bits / 8;
  unsigned least = MAX(length * bytes / WMMA_LINE_ALIGNMENT, 1); // These three count such units.
  unsigned room = TILE_BYTES / WMMA_LINE_ALIGNMENT;
  unsigned stride = gen_between(g, least, MIN(room / lines, least + 2));
  Node *start = tensor_uniform_below(t, room - (lines - 1) * stride - least + 1);
  Node *unit = gen_unsigned(g, WMMA_LINE_ALIGNMENT / type_bytes(tensor_elements[element].type));
  Node *index = tensor_in_tile(t, tile, GEN_FORM(g, TYPE_U32, "(mul a b)", start, unit));
  g_ptr_array_add(operands, intrinsic_element(g->kernel, tile, index));
  g_ptr_array_add(operands,
                  gen_param_or_constant(g, 0.3, TYPE_U32, stride * WMMA_LINE_ALIGNMENT / bytes));
}

// For a matrix of so many rows and columns.
static void add_matrix(TensorGen *t, GPtrArray *operands, bool is_sum, unsigned rows,
                       unsigned columns, bool by_columns) {
  const Wmma *wmma = t->own;
  unsigned tile = is_sum ? wmma->sum_tile : wmma->factor_tile;
  TensorElement element = is_sum ? t->product.sum : t->product.a;
  if (by_columns)
    add_place(t, operands, tile, element, columns, rows);
  else
    add_place(t, operands, tile, element, rows, columns);
}

// Declares the fragment if it is new.
static void emit_into(TensorGen *t, const Intrinsic *intrinsic, GPtrArray *operands, Share *share) {
  if (!share->count)
    *share = tensor_declare(t, intrinsic->results[0].type, intrinsic->result_count);
  tensor_emit(t, intrinsic, operands, share);
}

static void load_factor(TensorGen *t, TensorKind kind, bool by_columns) {
  Wmma *wmma = t->own;
  const TensorRow *product = &t->product;
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  Share *share = &wmma->a[by_columns];
  if (kind == TENSOR_WMMA_LOAD_A) {
    add_matrix(t, operands, false, product->m, product->k, by_columns);
  } else {
    add_matrix(t, operands, false, product->k, product->n, by_columns);
    share = &wmma->b[by_columns];
  }
  emit_into(t, row_for(t, kind, by_columns * TENSOR_A_BY_COLUMNS), operands, share);
}

// A register of equal elements, which is the same in all lanes.
static Node *scalar(TensorGen *t, double number) {
  TensorElement sum = t->product.sum;
  Value word = tensor_encode(sum, number);
  if (sum == TENSOR_F16)
    word |= word << 16;
  return gen_param_or_constant(t->g, 0.4, tensor_elements[sum].type, word);
}

static void start_sums(TensorGen *t, Share *sums) {
  Gen *g = t->g;
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  if (gen_chance(g, 0.5)) {
    g_ptr_array_add(operands, scalar(t, gen_chance(g, 0.6) ? 0 : gen_below(g, 9)));
    emit_into(t, row_for(t, TENSOR_WMMA_FILL, 0), operands, sums);
    return;
  }
  bool by_columns = gen_chance(g, 0.5);
  add_matrix(t, operands, true, t->product.m, t->product.n, by_columns);
  emit_into(t, row_for(t, TENSOR_WMMA_LOAD_C, by_columns * TENSOR_A_BY_COLUMNS), operands, sums);
}

static void store_sums(TensorGen *t, const Share *sums) {
  const Wmma *wmma = t->own;
  bool by_columns = gen_chance(t->g, 0.5);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  tensor_name(t, operands, sums);
  add_matrix(t, operands, true, t->product.m, t->product.n, by_columns);
  tensor_sync_warp(t);
  tensor_emit(t, row_for(t, TENSOR_WMMA_STORE, by_columns * TENSOR_A_BY_COLUMNS), operands, NULL);
  tensor_sync_warp(t);
  tensor_read_tile(t, wmma->sum_tile);
}

// Statements

static Share *some_sums(TensorGen *t) {
  Wmma *wmma = t->own;
  return &wmma->sums[gen_below(t->g, wmma->sum_count)];
}

static void add_product(TensorGen *t) {
  Gen *g = t->g;
  const Wmma *wmma = t->own;
  bool a_by_columns = gen_chance(g, 0.4);
  bool b_by_columns = gen_chance(g, 0.6);
  if (gen_chance(g, 0.5))
    load_factor(t, TENSOR_WMMA_LOAD_A, a_by_columns);
  if (gen_chance(g, 0.5))
    load_factor(t, TENSOR_WMMA_LOAD_B, b_by_columns);
  const Share *sums = some_sums(t);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  tensor_name(t, operands, &wmma->a[a_by_columns]);
  tensor_name(t, operands, &wmma->b[b_by_columns]);
  tensor_name(t, operands, gen_chance(g, 0.8) ? sums : some_sums(t));
  unsigned layouts = a_by_columns * TENSOR_A_BY_COLUMNS | b_by_columns * TENSOR_B_BY_COLUMNS;
  tensor_emit(t, row_for(t, TENSOR_WMMA, layouts), operands, sums);
}

static void take_maximum(TensorGen *t) {
  const Share *sums = some_sums(t);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  tensor_name(t, operands, sums);
  g_ptr_array_add(operands, scalar(t, -(double)gen_between(t->g, 1, 20)));
  tensor_emit(t, row_for(t, TENSOR_WMMA_MAX, 0), operands, sums);
}

static void restart_some_sums(TensorGen *t) { start_sums(t, some_sums(t)); }

static void store_some_sums(TensorGen *t) { store_sums(t, some_sums(t)); }

static void change_tile(TensorGen *t) {
  const Wmma *wmma = t->own;
  tensor_write_tile(t, wmma->factor_tile, t->product.a);
}

static void add_statement(TensorGen *t) {
  static TensorStatement *const makers[] = {add_product, take_maximum, restart_some_sums,
                                            store_some_sums, change_tile};
  const double weights[] = {7, t->product.sum != TENSOR_F16, 0.5, 1.2, 0.8};
  makers[gen_weighted(t->g, weights, G_N_ELEMENTS(weights))](t);
}

static unsigned add_tile(TensorGen *t, TensorElement element) {
  return tensor_tile(t, element, TILE_BYTES / type_bytes(tensor_elements[element].type), true);
}

// A hash of the warp's whole tile of sums.
static void write_out(TensorGen *t) {
  Gen *g = t->g;
  const Wmma *wmma = t->own;
  Node *hash = gen_live(g, gen_unsigned(g, 0));
  Node *trip;
  GenScope loop =
      gen_open_count(g, gen_unsigned(g, tensor_tile_count(t, wmma->sum_tile) / WARP_SIZE), &trip);
  Node *place = GEN_FORM(g, TYPE_U32, "(add (mul a 32) b)", trip, t->lane);
  Node *sum = gen_load(g, wmma->sum_tile, tensor_in_tile(t, wmma->sum_tile, place));
  if (type_is_float(sum->type))
    sum = node_cast(g->kernel, sum, TYPE_I32);
  gen_assign(g, hash, GEN_FORM(g, TYPE_U32, "(add (mul a 31) b)", hash, sum));
  gen_close(g, loop);
}

void tensor_wmma_kernel(TensorGen *t) {
  Gen *g = t->g;
  Wmma wmma = {.sum_count = gen_between(g, 1, MOST_SUMS)};
  t->own = &wmma;
  wmma.factor_tile = add_tile(t, t->product.a);
  wmma.sum_tile = add_tile(t, t->product.sum);
  gen_barrier(g);
  for (unsigned by_columns = 0; by_columns < 2; by_columns++) {
    load_factor(t, TENSOR_WMMA_LOAD_A, by_columns);
    load_factor(t, TENSOR_WMMA_LOAD_B, by_columns);
  }
  for (unsigned i = 0; i < wmma.sum_count; i++)
    start_sums(t, &wmma.sums[i]);
  tensor_statements(t, add_statement, AGREE_WARP, 2, 4);
  add_product(t);
  for (unsigned i = 0; i < wmma.sum_count; i++) {
    store_sums(t, &wmma.sums[i]);
    write_out(t);
  }
  t->own = NULL;
}
