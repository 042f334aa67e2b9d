// wgmma, with which four warps multiply matrices in shared memory while they do other things.
//
// A product's operands are its sums, then A, then B, and last whether it adds to the sums. A is
// four registers or a matrix in memory. Such a matrix takes an address, the two words of its
// descriptor without that address, and whether it is transposed.
//
// A "wgmma" row has its own fence, commit and wait. An "async" one stands in a pipeline:
//
//   wgmma.fence v1 v2          from here on, nothing else may name v1 or v2
//   wgmma.async v1 v2 ...      any number, of one shape
//   wgmma.commit
//   wgmma.wait v1 v2, n        frees them if at least n later groups have been committed
//
// A front end may copy any register at any time, which PTX forbids there, so pipelines are only for
// builds that have none.
#include "generators/lang/tensor.h"

#define MATRIX_OPERANDS 4
#define CORE_ROWS 8
#define WIDEST_SWIZZLE 128
#define OFFSET_MASK 0x3fffU
#define PROXY_FENCE "wgmma.proxy_fence"

// clang knows sm_90a from version 18.
static const OpNeeds needs = {.sm = 90, .specific = true, .clang = 18, .cuda = 1200};

// Shared memory

// Whether the statement may write the array. Another topic's intrinsic that points into it may.
static bool may_write(const Node *node, unsigned ref) {
  TensorRow what;
  if (tensor_row(intrinsic_of(node), &what) && what.kind >= TENSOR_WGMMA)
    return false;
  bool writes = node->ref == ref && (node_writes_storage(node) || node->kind == NODE_ELEMENT);
  for (unsigned i = 0; i < node->count && !writes; i++)
    writes = may_write(node->kids[i], ref);
  return writes;
}

static bool holds(const Node *node, const Node *wanted) {
  bool found = node == wanted;
  for (unsigned i = 0; i < node->count && !found; i++)
    found = holds(node->kids[i], wanted);
  return found;
}

// wgmma reads through the async proxy, and goes on reading after it is issued. So the body must
// have, in this order: all writes to the array, a proxy fence, a barrier, and the product.
static bool is_published(const Kernel *kernel, unsigned ref, const Node *product) {
  enum { WRITTEN, FENCED, PUBLISHED, READ } stage = WRITTEN;
  const Intrinsic *fence = intrinsic_find(PROXY_FENCE);
  const Node *body = kernel_body(kernel);
  for (unsigned i = 0; i < body->count; i++) {
    const Node *statement = body->kids[i];
    if (may_write(statement, ref)) {
      if (stage == READ)
        return false;
      stage = WRITTEN;
    }
    if (stage == WRITTEN && intrinsic_of(statement) == fence)
      stage = FENCED;
    if (stage == FENCED && statement->kind == NODE_BARRIER && !statement->count)
      stage = PUBLISHED;
    if (stage == PUBLISHED && holds(statement, product))
      stage = READ;
  }
  return stage == READ;
}

typedef struct {
  IntrinsicAddress start;
  Value leading, stride; // In bytes.
  Value width; // Of a swizzled row in bytes, or WGMMA_CHUNK_BYTES if there is no swizzling.
  bool is_transposed;
} Descriptor;

// Only the forms that are in common use: the base offset is 0, and all offsets are whole patterns.
static Descriptor read_descriptor(IntrinsicCall *x, unsigned operand) {
  tensor_uniform(x, operand);
  Value low = tensor_uniform(x, operand + 1);
  Value high = tensor_uniform(x, operand + 2);
  const Descriptor d = {intrinsic_address(x, operand, x->first),
                        (low >> 16 & OFFSET_MASK) * WGMMA_CHUNK_BYTES,
                        (high & OFFSET_MASK) * WGMMA_CHUNK_BYTES, wgmma_widths[high >> 30],
                        tensor_uniform(x, operand + 3) != 0};
  Value pattern = CORE_ROWS * d.width;
  intrinsic_require(x, !(low & ~(OFFSET_MASK << 16)) && !(high & ~(OFFSET_MASK | 3U << 30)));
  intrinsic_require(x, d.stride > 0 && d.stride % pattern == 0);
  if (d.is_transposed || d.width == WGMMA_CHUNK_BYTES) {
    intrinsic_require(x, d.leading > 0 && d.leading % pattern == 0);
    intrinsic_require_aligned(x, d.start, (unsigned)pattern);
  } else { // The leading offset is unused, and the start may move along the first row.
    intrinsic_require(x, d.leading == WGMMA_CHUNK_BYTES && d.start.byte % pattern < d.width);
    intrinsic_require_aligned(x, d.start, WGMMA_K_BYTES);
  }
  return d;
}

// Memory holds rows of `width` bytes, in groups of eight. They run along k, or if the matrix is
// transposed along m or n, which `line` counts.
static IntrinsicAddress address_of(const Descriptor *d, Value line, Value k, Value bytes) {
  Value row = line;
  Value along = k * bytes;
  Value between_groups = d->stride;
  Value between_widths = d->leading;
  if (d->is_transposed) {
    row = k;
    along = line * bytes;
  }
  if (d->is_transposed && d->width == WGMMA_CHUNK_BYTES) {
    between_groups = d->leading;
    between_widths = d->stride;
  }
  IntrinsicAddress at = d->start;
  at.byte += row / CORE_ROWS * between_groups + row % CORE_ROWS * d->width;
  at.byte += along / d->width * between_widths + along % d->width;
  at.byte ^= at.byte / WIDEST_SWIZZLE * WGMMA_CHUNK_BYTES % d->width;
  return at;
}

static double *load_matrix(IntrinsicCall *x, unsigned operand, TensorElement element,
                           unsigned lines) {
  const Descriptor d = read_descriptor(x, operand);
  unsigned bytes = tensor_elements[element].bits / 8;
  unsigned depth = WGMMA_K_BYTES / bytes;
  intrinsic_require(x, is_published(x->kernel, d.start.ref, x->node));
  intrinsic_require(x, !d.is_transposed || (Value)lines * bytes % d.width == 0);
  double *matrix = g_new0(double, (size_t)lines *depth);
  for (unsigned i = 0; i < lines * depth; i++) {
    IntrinsicAddress at = address_of(&d, i / depth, i % depth, bytes);
    matrix[i] = tensor_decode(x, element, intrinsic_load(x, at, x->first, bytes));
  }
  return matrix;
}

// Pipelines. All warpgroups of the grid go through them together, so they have one state.

typedef struct {
  bool is_held;   // Between a fence and the wait that frees it.
  bool is_fenced; // No product has used it since the last fence.
  unsigned group; // That of the last product that used it, from 1. Or 0.
  unsigned place; // What those products took it for, or 0.
} Held;

typedef struct {
  Held variables[KERNEL_MAX_VARIABLES];
  unsigned committed;
  unsigned arrived; // Threads that have run the current statement.
} Pipeline;

static Pipeline *pipeline_of(IntrinsicCall *x) {
  static const char key = 0;
  return intrinsic_state(x, &key, sizeof(Pipeline), NULL);
}

static Held *held(IntrinsicCall *x, unsigned operand) {
  return &pipeline_of(x)->variables[x->node->kids[operand]->ref];
}

// Returns whether this party is the first, which changes the state.
static bool arrive(IntrinsicCall *x) {
  pipeline_of(x)->arrived += x->count;
  return x->first == 0;
}

static void require_all_arrived(IntrinsicCall *x) {
  Pipeline *pipeline = pipeline_of(x);
  if (pipeline->arrived)
    intrinsic_require(x, pipeline->arrived == kernel_threads(x->kernel));
  pipeline->arrived = 0;
}

static void keep_values(IntrinsicCall *x, unsigned first) {
  for (unsigned i = first; i < x->intrinsic->result_count; i++)
    memcpy(x->results[i] + x->first, x->operands[i] + x->first, x->count * sizeof(Value));
}

static void fence(IntrinsicCall *x) {
  keep_values(x, 0);
  x->in_flight = true;
  if (!arrive(x))
    return;
  for (unsigned i = 0; i < x->intrinsic->result_count; i++) {
    held(x, i)->is_held = true;
    held(x, i)->is_fenced = true;
  }
}

static void commit(IntrinsicCall *x) {
  if (arrive(x))
    pipeline_of(x)->committed++;
}

static void wait_for_group(IntrinsicCall *x) {
  keep_values(x, 0);
  if (!arrive(x))
    return;
  unsigned count = x->intrinsic->result_count;
  Value pending = x->operands[count][x->first];
  for (unsigned i = 0; i < count; i++)
    x->in_flight |= held(x, i)->group && held(x, i)->group + pending > pipeline_of(x)->committed;
  for (unsigned i = 0; i < count && !x->in_flight; i++)
    *held(x, i) = (Held){0};
}

// Products of one shape may follow each other on the same sums. Any other use needs a fence.
static void issue(IntrinsicCall *x, const TensorRow *what, unsigned sums) {
  for (unsigned i = 0; i < x->intrinsic->result_count; i++) {
    Held *variable = held(x, i);
    unsigned place = UINT_MAX;
    if (i < sums)
      place = (what->n * 64 + what->k) * TENSOR_MAX_REGISTERS + i;
    intrinsic_require(x, variable->is_held && (!variable->place || variable->place == place));
    intrinsic_require(x, i < sums || variable->is_fenced);
    *variable = (Held){true, false, pipeline_of(x)->committed + 1, place};
  }
}

static void multiply(IntrinsicCall *x) {
  const TensorRow what = tensor_row_called(x);
  const TensorLayout layout = {what.sum, WGMMA_ROWS, what.n, true};
  unsigned count = tensor_registers(what.sum, WGMMA_ROWS * what.n, WARPGROUP_SIZE);
  g_autofree double *a = NULL;
  if (what.flags & TENSOR_A_IN_REGISTERS)
    a = tensor_gather(x, &(TensorLayout){what.a, WGMMA_ROWS, what.k, false}, count);
  else
    a = load_matrix(x, count, what.a, WGMMA_ROWS);
  g_autofree double *b = load_matrix(x, count + MATRIX_OPERANDS, what.b, what.n);
  g_autofree double *sums = tensor_gather(x, &layout, 0);
  bool adds = tensor_uniform(x, count + 2 * MATRIX_OPERANDS);
  for (unsigned i = 0; i < WGMMA_ROWS * what.n && !adds; i++)
    sums[i] = -0.0; // Which changes no sum.
  tensor_multiply(x, &what, a, b, sums);
  tensor_scatter(x, &layout, sums);
  if (what.kind == TENSOR_WGMMA) {
    for (unsigned i = 0; i < count; i++)
      intrinsic_require(x, !held(x, i)->is_held);
    return;
  }
  keep_values(x, count);
  x->in_flight = true;
  if (arrive(x))
    issue(x, &what, count);
}

// Rows

static const char *describe(char name, unsigned first) {
  return intrinsic_text(" bfe.u32 wg_low, %%%u, 4, 14; or.b32 wg_low, wg_low, %%%u; "
                        "mov.b64 wg_%c, {wg_low, %%%u};",
                        first, first + 1, name, first + 2);
}

// What follows B's descriptor. `count` is that of the sums' registers.
static const char *last_operands(const TensorRow *what, unsigned count) {
  const char *text = "wg_adds";
  if (tensor_is_float(what->a))
    text = intrinsic_text("%s, %d, 1", text, what->flags & TENSOR_NEGATES ? -1 : 1);
  if (tensor_elements[what->a].bits != 16)
    return text;
  if (!(what->flags & TENSOR_A_IN_REGISTERS))
    text = intrinsic_text("%s, %%%u", text, count + MATRIX_OPERANDS - 1);
  return intrinsic_text("%s, %%%u", text, count + 2 * MATRIX_OPERANDS - 1);
}

static const char *product_ptx(const TensorRow *what, const char *form, unsigned count) {
  const char *start =
      intrinsic_text("{ .reg .b32 wg_low; .reg .b64 wg_a, wg_b; .reg .pred wg_adds; "
                     "setp.ne.u32 wg_adds, %%%u, 0;%s",
                     count + 2 * MATRIX_OPERANDS, describe('b', count + MATRIX_OPERANDS));
  const char *a = "wg_a";
  if (what->flags & TENSOR_A_IN_REGISTERS)
    a = intrinsic_text("{%s}", intrinsic_list(count, WGMMA_A_REGISTERS));
  else
    start = intrinsic_text("%s%s", start, describe('a', count));
  const char *product = intrinsic_text("wgmma.mma_async.sync.aligned.%s {%s}, %s, wg_b, %s;", form,
                                       intrinsic_list(0, count), a, last_operands(what, count));
  if (what->kind == TENSOR_WGMMA_ASYNC)
    return intrinsic_text("%s %s }", start, product);
  return intrinsic_text("%s wgmma.fence.sync.aligned; %s wgmma.commit_group.sync.aligned; "
                        "wgmma.wait_group.sync.aligned 0; }",
                        start, product);
}

static void add_product(const TensorRow *what) {
  G_STATIC_ASSERT(WGMMA_A_REGISTERS == MATRIX_OPERANDS);
  unsigned count = tensor_registers(what->sum, WGMMA_ROWS * what->n, WARPGROUP_SIZE);
  bool is_async = what->kind == TENSOR_WGMMA_ASYNC;
  bool a_in_registers = what->flags & TENSOR_A_IN_REGISTERS;
  const char *factor = tensor_elements[what->a].name;
  const char *form = intrinsic_text("m64n%uk%u.%s%s.%s.%s", what->n, what->k,
                                    what->flags & TENSOR_SATURATES ? "satfinite." : "",
                                    tensor_elements[what->sum].name, factor, factor);
  const char *matrix = "shared u32*2 imm:0";
  if (tensor_elements[what->a].bits == 16)
    matrix = "shared u32*2 imm:0-1";
  const char *sums = tensor_slots(what->sum, count);
  IntrinsicRow row = {
      .name =
          intrinsic_text("wgmma.%s%s%s%s", is_async ? "async." : "", form,
                         a_in_registers ? ".rs" : "", what->flags & TENSOR_NEGATES ? ".neg" : ""),
      .label = "wgmma",
      .results = sums,
      .operands = intrinsic_text("%s %s %s u32", sums, a_in_registers ? "u32*4" : matrix, matrix),
      .updates = count,
      .align = CORE_ROWS * WIDEST_SWIZZLE,
      .party = PARTY_WARPGROUP,
      .pure = !is_async,
      .needs = needs,
      .evaluate = multiply,
      .finish = require_all_arrived,
      .ptx = product_ptx(what, form, count),
      .is_only_ptx = is_async};
  if (is_async && a_in_registers) { // They are held too.
    row.results = intrinsic_text("%s u32*4", sums);
    row.updates += WGMMA_A_REGISTERS;
  }
  tensor_add(what, row);
}

static void add_products(TensorElement factor, TensorElement sum, unsigned n) {
  unsigned k = 8 * WGMMA_K_BYTES / tensor_elements[factor].bits;
  unsigned option = tensor_is_float(factor) ? TENSOR_NEGATES : TENSOR_SATURATES;
  for (unsigned choice = 0; choice < 8; choice++) {
    unsigned flags = (choice & 1) * TENSOR_A_IN_REGISTERS | (choice >> 1 & 1) * option;
    add_product(
        &(TensorRow){TENSOR_WGMMA + choice / 4, WGMMA_ROWS, n, k, factor, factor, sum, flags});
  }
}

static void add_step(IntrinsicRow row) {
  row.label = "wgmma";
  row.party = PARTY_WARPGROUP;
  row.needs = needs;
  row.finish = require_all_arrived;
  row.is_only_ptx = true;
  intrinsic_add(&row);
}

static void add_fence_and_wait(TensorElement element, unsigned count) {
  const char *slots = tensor_slots(element, count);
  const char *type = type_info[tensor_elements[element].type].name;
  add_step((IntrinsicRow){.name = intrinsic_text("wgmma.fence.%sx%u", type, count),
                          .results = slots,
                          .operands = slots,
                          .updates = count,
                          .evaluate = fence,
                          .ptx = "wgmma.fence.sync.aligned;"});
  add_step((IntrinsicRow){.name = intrinsic_text("wgmma.wait.%sx%u", type, count),
                          .results = slots,
                          .operands = intrinsic_text("%s imm:0-2", slots),
                          .updates = count,
                          .evaluate = wait_for_group,
                          .ptx = intrinsic_text("wgmma.wait_group.sync.aligned %%%u;", count)});
}

static void do_nothing(IntrinsicCall *x G_GNUC_UNUSED) {}

void intrinsic_add_wgmma(void) {
  static const TensorElement types[][2] = {{TENSOR_F16, TENSOR_F16},  {TENSOR_F16, TENSOR_F32},
                                           {TENSOR_BF16, TENSOR_F32}, {TENSOR_TF32, TENSOR_F32},
                                           {TENSOR_E4M3, TENSOR_F32}, {TENSOR_S8, TENSOR_S32},
                                           {TENSOR_U8, TENSOR_S32}};
  static const TensorElement sums[] = {TENSOR_F16, TENSOR_F32, TENSOR_S32};
  static const unsigned wgmma_widths[] = {8, 16, 24, 32, 64};
  for (size_t w = 0; w < G_N_ELEMENTS(wgmma_widths); w++) {
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
      add_products(types[i][0], types[i][1], wgmma_widths[w]);
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
      add_fence_and_wait(sums[i],
                         tensor_registers(sums[i], WGMMA_ROWS * wgmma_widths[w], WARPGROUP_SIZE));
  }
  add_step((IntrinsicRow){
      .name = "wgmma.commit", .evaluate = commit, .ptx = "wgmma.commit_group.sync.aligned;"});
  intrinsic_add(&(IntrinsicRow){.name = PROXY_FENCE,
                                .label = "fence",
                                .needs = needs,
                                .evaluate = do_nothing,
                                .ptx = "fence.proxy.async;"});
}
