// The instructions with which a warp moves and multiplies matrices. Each lane holds a part of each
// matrix in its registers, its fragment. matrix.c has the arithmetic.
#include "ptx/interp/matrix.h"
#include "ptx/interp/warp.h"

// A product takes about as long as this share of an instruction.
enum { PRODUCTS_IN_A_STEP = 8 };

static bool is_whole(Warp *warp, guint32 lanes) {
  if (lanes == G_MAXUINT32)
    return true;
  const PtxStatement *statement = warp_op(warp, lanes)->statement;
  machine_stop(warp->threads->machine, PTX_RUN_UNSUPPORTED, statement->line,
               "PTX defines %s only for a whole warp", statement->instruction.name);
  return false;
}

// Matrices of 8 × 8 halves. Lanes 8m to 8m + 7 have the addresses of the rows of matrix m. Lane i
// holds halves 2 × (i % 4) and the next of row i / 4, or with .trans those of that column.

enum { MATRIX_SIDE = 8, HALF_BYTES = 2 };

static bool find_half(Warp *warp, unsigned lane, unsigned matrix, unsigned half, Target *target) {
  const Op *op = warp->threads[lane].waits_at;
  unsigned row = lane / 4;
  unsigned column = lane % 4 * 2 + half;
  if (op->form->has[WORD_TRANS]) {
    row = column;
    column = lane / 4;
  }
  Thread *owner = &warp->threads[matrix * MATRIX_SIDE + row];
  Value address = access_address(owner, owner->waits_at->sources);
  if (!memory_find(owner, op, op->form->space, address, MATRIX_SIDE * HALF_BYTES,
                   op->result_count == 0, target))
    return false;
  target->offset += column * HALF_BYTES;
  target->size = HALF_BYTES;
  return true;
}

// Loads the lane's part of a matrix into *pair, or stores it from there.
static bool move_pair(Warp *warp, unsigned lane, unsigned matrix, Value *pair) {
  Thread *thread = &warp->threads[lane];
  for (unsigned half = 0; half < 2; half++) {
    Target target;
    if (!find_half(warp, lane, matrix, half, &target))
      return false;
    Value part = value_slice(*pair, 16 * half, 16);
    if (thread->waits_at->result_count == 0) {
      access_store(thread, thread->waits_at, &target, &part, 1);
      continue;
    }
    access_load(thread, thread->waits_at, &target, &part, 1);
    value_insert(pair, part, 16 * half, 16);
  }
  return true;
}

static void move_matrices_of_all(Warp *warp, guint32 lanes) {
  const Op *op = warp_op(warp, lanes);
  if (!is_whole(warp, lanes))
    return;
  // A result may take the place of an address, so none is given until all are loaded.
  Value pairs[WARP_SIZE][4] = {0};
  warp_synchronise(warp, lanes);
  FOR_LANES(lane, lanes) {
    for (unsigned matrix = 0; matrix < op->form->vector; matrix++) {
      if (op->result_count == 0)
        pairs[lane][matrix] = warp_source(warp, lane, 1 + matrix);
      if (!move_pair(warp, lane, matrix, &pairs[lane][matrix]))
        return;
    }
  }
  warp_synchronise(warp, lanes);
  FOR_LANES(lane, lanes) {
    for (unsigned matrix = 0; matrix < op->result_count; matrix++)
      warp_give(warp, lane, matrix, pairs[lane][matrix]);
  }
}

static void move_matrices(Thread *thread, const Op *op) {
  warp_meet(thread, op, G_MAXUINT32, move_matrices_of_all);
}

static void transpose_for_all(Warp *warp, guint32 lanes) {
  if (!is_whole(warp, lanes))
    return;
  Value pairs[WARP_SIZE] = {0};
  FOR_LANES(lane, lanes) {
    for (unsigned half = 0; half < 2; half++) {
      unsigned row = lane % 4 * 2 + half;
      unsigned column = lane / 4;
      Value pair = warp_source(warp, row * 4 + column / 2, 0);
      value_insert(&pairs[lane], value_slice(pair, column % 2 * 16, 16), 16 * half, 16);
    }
  }
  FOR_LANES(lane, lanes) { warp_give(warp, lane, 0, pairs[lane]); }
}

static void transpose(Thread *thread, const Op *op) {
  warp_meet(thread, op, G_MAXUINT32, transpose_for_all);
}

// Layouts. Each says where in the matrix, counted by rows, a lane's element `index` is.

// Lanes are in groups of four. A register of A or B holds neighbours along k.
static unsigned place_for_mma(const Fragment *fragment, unsigned lane, unsigned index) {
  unsigned group = lane / 4;
  unsigned member = lane % 4;
  if (fragment->role >= MATRIX_C)
    return (group + index / 2 * 8) * fragment->columns + member * 2 + index % 2;
  unsigned packed = fragment->packed;
  unsigned which = index / packed;
  unsigned along = member * packed + index % packed;
  if (fragment->role == MATRIX_B)
    return (which * 4 * packed + along) * fragment->columns + group;
  unsigned bands = fragment->rows / 8;
  return (group + which % bands * 8) * fragment->columns + which / bands * 4 * packed + along;
}

// PTX promises only that like fragments are laid out alike, so the second layout mixes each kind in
// its own way. Sizes are powers of two, and a fragment of f16 may hold an element several times.
static unsigned place_for_wmma(const Fragment *fragment, unsigned lane, unsigned index,
                               bool is_second) {
  unsigned size = fragment->rows * fragment->columns;
  unsigned slot = lane * fragment->registers * fragment->packed + index;
  if (!is_second)
    return slot % size;
  unsigned kind = fragment->type->bits * 8 + MIN(fragment->role, MATRIX_C) * 2;
  if (fragment->role < MATRIX_C)
    kind += fragment->by_columns;
  unsigned mixed = (slot * (2 * kind + 3) + kind + 1) % size;
  return mixed ^ mixed >> 3;
}

static unsigned place_of(Warp *warp, const Fragment *fragment, unsigned lane, unsigned index) {
  if (!fragment->is_opaque)
    return place_for_mma(fragment, lane, index);
  Machine *machine = warp->threads->machine;
  if (!machine->layout_line)
    machine->layout_line = warp->threads->waits_at->statement->line;
  return place_for_wmma(fragment, lane, index, machine->second_layout);
}

// The matrix whose fragments are the sources from *source on, which moves past them.
static Value *gather(Warp *warp, const Fragment *fragment, unsigned *source) {
  Value *matrix = g_new(Value, (size_t)fragment->rows * fragment->columns);
  unsigned bits = fragment->type->bits;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
    for (unsigned i = 0; i < fragment->registers * fragment->packed; i++) {
      Value whole = warp_source(warp, lane, *source + i / fragment->packed);
      whole.marks &= ~(unsigned)MARK_PRODUCT;
      matrix[place_of(warp, fragment, lane, i)] =
          value_slice(whole, i % fragment->packed * bits, bits);
    }
  }
  *source += fragment->registers;
  return matrix;
}

// Makes the matrix the results.
static void scatter(Warp *warp, const Fragment *fragment, const Value *matrix) {
  unsigned bits = fragment->type->bits;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
    for (unsigned which = 0; which < fragment->registers; which++) {
      Value whole = {0};
      for (unsigned i = 0; i < fragment->packed; i++) {
        unsigned place = place_of(warp, fragment, lane, which * fragment->packed + i);
        value_insert(&whole, matrix[place], i * bits, bits);
      }
      warp_give(warp, lane, which, whole);
    }
  }
}

static void multiply_for_all(Warp *warp, guint32 lanes) {
  if (!is_whole(warp, lanes))
    return;
  const Op *op = warp_op(warp, lanes);
  const Form *form = op->form;
  unsigned products = form->shape.m * form->shape.n * form->shape.k;
  if (!schedule_count(warp->threads->machine, products / PRODUCTS_IN_A_STEP, op))
    return;
  Fragment fragments[MATRIX_ROLES];
  for (MatrixRole role = 0; role < MATRIX_ROLES; role++)
    fragments[role] = matrix_fragment(form, role);
  unsigned source = 0;
  g_autofree Value *a = gather(warp, &fragments[MATRIX_A], &source);
  g_autofree Value *b = gather(warp, &fragments[MATRIX_B], &source);
  g_autofree Value *c = gather(warp, &fragments[MATRIX_C], &source);
  g_autofree Value *d = matrix_multiply(form, a, b, c);
  scatter(warp, &fragments[MATRIX_D], d);
}

static void multiply(Thread *thread, const Op *op) {
  warp_meet(thread, op, G_MAXUINT32, multiply_for_all);
}

// Loads or stores the element at this place. All lanes give the same address and stride, and they
// take turns, since PTX does not say which lane touches what.
static bool move_element(Warp *warp, const Fragment *fragment, unsigned place, Value *element) {
  Thread *thread = &warp->threads[place % WARP_SIZE];
  const Op *op = thread->waits_at;
  bool stores = fragment->role == MATRIX_D;
  unsigned line = place / fragment->columns;
  unsigned along = place % fragment->columns;
  Value stride = value_exact(fragment->columns);
  if (fragment->by_columns) {
    line = place % fragment->columns;
    along = place / fragment->columns;
    stride = value_exact(fragment->rows);
  }
  if (op->source_count + op->result_count > 1 + fragment->registers)
    stride = thread_read(thread, &op->sources[op->source_count - 1]);
  unsigned size = fragment->type->bits / 8;
  Value address = access_address(thread, op->sources);
  address.bits += (line * stride.bits + along) * size;
  value_depend(&address, &stride);
  Target target;
  if (!memory_find(thread, op, op->form->space, address, size, stores, &target))
    return false;
  if (stores)
    access_store(thread, op, &target, element, 1);
  else
    access_load(thread, op, &target, element, 1);
  return true;
}

static void move_fragments_of_all(Warp *warp, guint32 lanes) {
  if (!is_whole(warp, lanes))
    return;
  const Form *form = warp_op(warp, lanes)->form;
  const Fragment fragment = matrix_fragment(form, (MatrixRole)form->row->variant);
  unsigned size = fragment.rows * fragment.columns;
  g_autofree Value *matrix = NULL;
  if (fragment.role == MATRIX_D)
    matrix = gather(warp, &fragment, &(unsigned){1});
  else
    matrix = g_new0(Value, size);
  warp_synchronise(warp, lanes);
  for (unsigned place = 0; place < size; place++)
    if (!move_element(warp, &fragment, place, &matrix[place]))
      return;
  warp_synchronise(warp, lanes);
  if (fragment.role != MATRIX_D)
    scatter(warp, &fragment, matrix);
}

static void move_fragments(Thread *thread, const Op *op) {
  warp_meet(thread, op, G_MAXUINT32, move_fragments_of_all);
}

// clang-format off
#define MATRICES "sync aligned m8n8 x1|x2|x4 trans? shared|shared::cta? b16"
#define MMA(words) ROW("mma", "sync aligned row col " words, "D=XYZ", multiply)
#define WMMA(words) ROW("wmma", "mma sync aligned " words, "D=XYZ", multiply)
#define SPACES " global|shared|shared::cta? "
#define LOAD(matrix, letter, role, words) \
  ROW("wmma", "load " matrix " sync aligned" SPACES words, letter "=An?", move_fragments, .variant = (role))
#define FACTORS(words) LOAD("a", "X", MATRIX_A, words), LOAD("b", "Y", MATRIX_B, words)
#define SUMS(words) LOAD("c", "Z", MATRIX_C, "row|col " words), \
  ROW("wmma", "store d sync aligned" SPACES "row|col " words, "ADn?", move_fragments, .variant = MATRIX_D)
#define K16 "m16n16k16|m8n32k16|m32n8k16"

const Row matrix_rows[] = {
  ROW("ldmatrix", MATRICES, "#=A", move_matrices),
  ROW("stmatrix", MATRICES, "A#", move_matrices),
  ROW("movmatrix", "sync aligned m8n8 trans b16", "n=n", transpose),
  MMA("m16n8k8|m16n8k16 f16 f16 f16 f16"),
  MMA("m16n8k8|m16n8k16 f32 f16 f16 f32"),
  MMA("m16n8k8|m16n8k16 f32 bf16 bf16 f32"),
  MMA("m16n8k4|m16n8k8 f32 tf32 tf32 f32"),
  MMA("m16n8k16|m16n8k32 f32 e4m3|e5m2 e4m3|e5m2 f32"),
  MMA("m16n8k16|m16n8k32 f16 e4m3|e5m2 e4m3|e5m2 f16"),
  MMA("m8n8k4|m16n8k4|m16n8k8|m16n8k16 " ROUNDINGS "? f64 f64 f64 f64"),
  MMA("m8n8k16|m16n8k16|m16n8k32 satfinite? s32 s8|u8 s8|u8 s32"),
  MMA("m8n8k32|m16n8k32|m16n8k64 satfinite? s32 s4|u4 s4|u4 s32"),
  MMA("m8n8k128|m16n8k128|m16n8k256 s32 b1 b1 s32 and|xor popc"),
  WMMA("row|col row|col " K16 " f16|f32 f16|f32"),
  WMMA("row|col row|col " K16 " f32 bf16 bf16 f32"),
  WMMA("row|col row|col " K16 " s32 s8 s8 s32 satfinite?"),
  WMMA("row|col row|col " K16 " s32 u8 u8 s32 satfinite?"),
  WMMA("row|col row|col m16n16k8 f32 tf32 tf32 f32"),
  WMMA("row|col row|col m8n8k4 " ROUNDINGS "? f64 f64 f64 f64"),
  FACTORS("row|col " K16 " f16|bf16|s8|u8"),
  FACTORS("row|col m16n16k8 tf32"),
  FACTORS("row|col m8n8k4 f64"),
  SUMS(K16 " f16|f32|s32"),
  SUMS("m16n16k8 f32"),
  SUMS("m8n8k4 f64"),
  {0},
};
// clang-format on
