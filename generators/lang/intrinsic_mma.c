// mma.sync, and the instructions that move its matrices: ldmatrix, stmatrix and movmatrix. CUDA has
// no names for them, so they are inline assembly.
#include "generators/lang/tensor.h"

#define SIDE 8 // Of a matrix of halves that is moved.
#define ROW_BYTES 16

// clang knows PTX 7.8 and sm_90 from version 16.
static OpNeeds needs_for(unsigned sm, bool is_recent) {
  if (is_recent)
    return (OpNeeds){.sm = sm, .clang = 16, .cuda = 1108};
  return (OpNeeds){.sm = sm};
}

static void multiply(IntrinsicCall *x) {
  const TensorRow what = tensor_row_called(x);
  const TensorLayout sum = {what.sum, what.m, what.n, true};
  unsigned first_b = tensor_registers(what.a, what.m * what.k, WARP_SIZE);
  unsigned first_c = x->intrinsic->operand_count - x->intrinsic->result_count;
  g_autofree double *a = tensor_gather(x, &(TensorLayout){what.a, what.m, what.k, false}, 0);
  g_autofree double *b = tensor_gather(x, &(TensorLayout){what.b, what.n, what.k, false}, first_b);
  g_autofree double *sums = tensor_gather(x, &sum, first_c);
  tensor_multiply(x, &what, a, b, sums);
  tensor_scatter(x, &sum, sums);
}

static void add_product(const TensorRow *what, unsigned sm) {
  unsigned a = tensor_registers(what->a, what->m * what->k, WARP_SIZE);
  unsigned b = tensor_registers(what->b, what->n * what->k, WARP_SIZE);
  unsigned d = tensor_registers(what->sum, what->m * what->n, WARP_SIZE);
  const char *sum = tensor_elements[what->sum].name;
  const char *shape = tensor_shape(what);
  const char *types =
      intrinsic_text("%s%s.%s.%s.%s", what->flags & TENSOR_SATURATES ? "satfinite." : "", sum,
                     tensor_elements[what->a].name, tensor_elements[what->b].name, sum);
  if (what->a == TENSOR_B1)
    types = intrinsic_text("%s.%s.popc", types, what->flags & TENSOR_XOR ? "xor" : "and");
  tensor_add(what, (IntrinsicRow){.name = intrinsic_text("mma.%s.%s", shape, types),
                                  .label = "mma",
                                  .results = tensor_slots(what->sum, d),
                                  .operands = intrinsic_text("%s %s", tensor_slots(what->a, a + b),
                                                             tensor_slots(what->sum, d)),
                                  .party = PARTY_WARP,
                                  .pure = true,
                                  .needs = needs_for(sm, sm == 90),
                                  .evaluate = multiply,
                                  .ptx = intrinsic_text(
                                      "mma.sync.aligned.%s.row.col.%s {%s}, {%s}, {%s}, {%s};",
                                      shape, types, intrinsic_list(0, d), intrinsic_list(d, a),
                                      intrinsic_list(d + a, b), intrinsic_list(d + a + b, d))});
}

// The signed element is given, and its unsigned twin follows it.
static void add_integer_products(TensorRow what, unsigned sm) {
  TensorElement with_sign = what.a;
  for (unsigned choice = 0; choice < 8; choice++) {
    what.a = with_sign + (choice & 1);
    what.b = with_sign + (choice >> 1 & 1);
    what.flags = (choice >> 2) * TENSOR_SATURATES;
    add_product(&what, sm);
  }
}

static void add_products(void) {
  // clang-format off
  static const struct {
    unsigned m, k;
    TensorElement factor, sum;
    unsigned sm;
  } shapes[] = {
    {16, 8, TENSOR_F16, TENSOR_F16, 75}, {16, 16, TENSOR_F16, TENSOR_F16, 80},
    {16, 8, TENSOR_F16, TENSOR_F32, 75}, {16, 16, TENSOR_F16, TENSOR_F32, 80},
    {16, 8, TENSOR_BF16, TENSOR_F32, 80}, {16, 16, TENSOR_BF16, TENSOR_F32, 80},
    {16, 4, TENSOR_TF32, TENSOR_F32, 80}, {16, 8, TENSOR_TF32, TENSOR_F32, 80},
    {8, 4, TENSOR_F64, TENSOR_F64, 80}, {16, 4, TENSOR_F64, TENSOR_F64, 90},
    {16, 8, TENSOR_F64, TENSOR_F64, 90}, {16, 16, TENSOR_F64, TENSOR_F64, 90},
    {8, 16, TENSOR_S8, TENSOR_S32, 75}, {16, 16, TENSOR_S8, TENSOR_S32, 80}, {16, 32, TENSOR_S8, TENSOR_S32, 80},
    {8, 32, TENSOR_S4, TENSOR_S32, 75}, {16, 32, TENSOR_S4, TENSOR_S32, 80}, {16, 64, TENSOR_S4, TENSOR_S32, 80},
    {8, 128, TENSOR_B1, TENSOR_S32, 80}, {16, 128, TENSOR_B1, TENSOR_S32, 80}, {16, 256, TENSOR_B1, TENSOR_S32, 80},
  };
  // clang-format on
  for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
    TensorElement factor = shapes[i].factor;
    TensorRow what = {TENSOR_MMA, shapes[i].m, 8, shapes[i].k, factor, factor, shapes[i].sum, 0};
    if (factor == TENSOR_S8 || factor == TENSOR_S4)
      add_integer_products(what, shapes[i].sm);
    else
      add_product(&what, shapes[i].sm);
    what.flags = TENSOR_XOR;
    if (factor == TENSOR_B1)
      add_product(&what, shapes[i].sm);
  }
}

// Moving. A matrix in registers is 64 halves by rows, of which lane i has numbers 2i and 2i + 1.

enum { MATRIX_COUNT, TRANSPOSES }; // The variants.

static void transpose(const Value *from, Value *to) {
  memset(to, 0, WARP_SIZE * sizeof *to);
  for (unsigned half = 0; half < SIDE * SIDE; half++) {
    unsigned mirrored = half % SIDE * SIDE + half / SIDE;
    to[mirrored / 2] |= (from[half / 2] >> half % 2 * 16 & 0xffff) << mirrored % 2 * 16;
  }
}

// Where the word of this lane lies. Lanes 8i to 8i + 7 point at the rows of matrix i.
static IntrinsicAddress word_of(IntrinsicCall *x, unsigned matrix, unsigned lane) {
  IntrinsicAddress row = intrinsic_address(x, 0, x->first + matrix * SIDE + lane / 4);
  return intrinsic_offset(row, (Value)(lane % 4) * 4);
}

// Every lane must point at a whole, aligned row: sm_75 demands it even of lanes whose rows are not
// moved.
static void require_whole_rows(IntrinsicCall *x) {
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
    IntrinsicAddress row = intrinsic_address(x, 0, x->first + lane);
    const Storage *array = &x->kernel->storage[row.ref];
    intrinsic_require_aligned(x, row, ROW_BYTES);
    intrinsic_require(x, row.byte + ROW_BYTES <= (Value)array->count * type_bytes(array->type));
  }
}

static void load_matrices(IntrinsicCall *x) {
  require_whole_rows(x);
  for (unsigned matrix = 0; matrix < x->intrinsic->result_count; matrix++) {
    Value words[WARP_SIZE];
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
      IntrinsicAddress at = word_of(x, matrix, lane);
      words[lane] = intrinsic_load(x, at, tensor_accessor(x, at), 4);
    }
    if (x->variant[TRANSPOSES])
      transpose(words, x->results[matrix] + x->first);
    else
      memcpy(x->results[matrix] + x->first, words, sizeof words);
  }
}

static void store_matrices(IntrinsicCall *x) {
  require_whole_rows(x);
  unsigned count = (unsigned)x->variant[MATRIX_COUNT];
  const Value *rows = x->operands[0] + x->first;
  for (unsigned row = 0; row < count * SIDE; row++)
    for (unsigned other = 0; other < row; other++)
      intrinsic_require(x, rows[row] != rows[other]);
  for (unsigned matrix = 0; matrix < count; matrix++) {
    Value words[WARP_SIZE];
    if (x->variant[TRANSPOSES])
      transpose(x->operands[1 + matrix] + x->first, words);
    else
      memcpy(words, x->operands[1 + matrix] + x->first, sizeof words);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
      IntrinsicAddress at = word_of(x, matrix, lane);
      intrinsic_store(x, at, tensor_accessor(x, at), 4, words[lane]);
    }
  }
}

static void move_matrix(IntrinsicCall *x) {
  transpose(x->operands[0] + x->first, x->results[0] + x->first);
}

static void add_load_and_store(unsigned count, bool transposes) {
  const char *mode = intrinsic_text("x%u%s", count, transposes ? ".trans" : "");
  intrinsic_add(&(IntrinsicRow){
      .name = intrinsic_text("ldmatrix.%s", mode),
      .label = "ldmatrix",
      .results = intrinsic_text("u32*%u", count),
      .operands = "shared",
      .party = PARTY_WARP,
      .pure = true,
      .needs = needs_for(75, false),
      .evaluate = load_matrices,
      .variant = {(int)count, transposes},
      .ptx = intrinsic_text("ldmatrix.sync.aligned.m8n8.%s.shared.b16 {%s}, [%%%u];", mode,
                            intrinsic_list(0, count), count)});
  intrinsic_add(
      &(IntrinsicRow){.name = intrinsic_text("stmatrix.%s", mode),
                      .label = "stmatrix",
                      .operands = intrinsic_text("shared u32*%u", count),
                      .party = PARTY_WARP,
                      .needs = needs_for(90, true),
                      .evaluate = store_matrices,
                      .variant = {(int)count, transposes},
                      .ptx = intrinsic_text("stmatrix.sync.aligned.m8n8.%s.shared.b16 [%%0], {%s};",
                                            mode, intrinsic_list(1, count))});
}

void intrinsic_add_mma(void) {
  add_products();
  for (unsigned count = 1; count <= 4; count *= 2) {
    add_load_and_store(count, false);
    add_load_and_store(count, true);
  }
  intrinsic_add(&(IntrinsicRow){.name = "movmatrix",
                                .results = "u32",
                                .operands = "u32",
                                .party = PARTY_WARP,
                                .pure = true,
                                .needs = needs_for(75, true),
                                .evaluate = move_matrix,
                                .ptx = "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;"});
}
