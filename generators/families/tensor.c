// Tensor cores: a kernel multiplies with mma, wmma or wgmma, in loops and among scalar code. This
// file has what the three share.
#include "generators/families/tensor_gen.h"

#define MAX_DEPTH 3

const Intrinsic *tensor_pick(TensorGen *t, bool (*wanted)(TensorGen *t, const TensorRow *what),
                             TensorRow *what) {
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (unsigned i = 0; i < intrinsic_count(); i++) {
    TensorRow candidate;
    if (tensor_row(intrinsic_at(i), &candidate) && wanted(t, &candidate))
      g_ptr_array_add(rows, (Intrinsic *)intrinsic_at(i));
  }
  g_assert(rows->len > 0);
  const Intrinsic *chosen = rows->pdata[gen_below(t->g, rows->len)];
  tensor_row(chosen, what);
  return chosen;
}

// Values

// The same in each element of a register.
static Node *repeated(TensorGen *t, TensorElement element, Value code) {
  Value word = 0;
  for (unsigned at = 0; at < 32; at += tensor_elements[element].bits)
    word |= code << at;
  return gen_unsigned(t->g, word);
}

// Keeps each element's sign, and the bits in which 2, 3, 4 and 6 differ, or in which 0 and 2 do.
static Node *masked(TensorGen *t, TensorElement element, Node *bits) {
  Gen *g = t->g;
  Value two = tensor_encode(element, 2);
  bool stays_low = t->product.sum == TENSOR_F16 || element == TENSOR_E4M3;
  if (gen_chance(g, stays_low ? 0.6 : 0.15))
    return GEN_FORM(g, TYPE_U32, "(and a b)", bits,
                    repeated(t, element, tensor_encode(element, -2)));
  Value varying = tensor_encode(element, stays_low ? -3 : -6) ^ two;
  return GEN_FORM(g, TYPE_U32, "(or (and a b) c)", bits, repeated(t, element, varying),
                  repeated(t, element, two));
}

static Node *converted(TensorGen *t, TensorElement element, Node *bits) {
  static const char *const forms[TENSOR_ELEMENTS] = {[TENSOR_F16] = "(f16x2_rn.f32 a b)",
                                                     [TENSOR_BF16] = "(bf16x2_rn.f32 a b)",
                                                     [TENSOR_TF32] = "(bits.f32 a)",
                                                     [TENSOR_F32] = "a",
                                                     [TENSOR_F64] = "a"};
  Gen *g = t->g;
  Node *word = gen_let(g, bits);
  Node *low = GEN_FORM(g, TYPE_I32, "(sub (and a 7) 3)", word);
  Node *high = GEN_FORM(g, TYPE_I32, "(sub (and (shr a k) 3) 1)", word);
  return GEN_FORM(g, tensor_elements[element].type, forms[element], low, high);
}

// Random expressions are often the same in all lanes, or nearly.
static Node *random_bits(TensorGen *t) {
  Gen *g = t->g;
  if (gen_chance(g, 0.4))
    return gen_expression(g, TYPE_U32, g->depth);
  return GEN_FORM(g, TYPE_U32, "(xor ? (mul (add a #) 0x9e3779b1))", gen_thread(g));
}

Node *tensor_small(TensorGen *t, TensorElement element, Node *bits) {
  if (!bits)
    bits = random_bits(t);
  if (element == TENSOR_S32)
    return GEN_FORM(t->g, TYPE_I32, "(shr a 8)", bits);
  if (!tensor_is_float(element))
    return bits;
  bool is_packed = tensor_elements[element].type == TYPE_U32;
  if (element == TENSOR_E4M3 || (is_packed && gen_chance(t->g, 0.7)))
    return masked(t, element, bits);
  return converted(t, element, bits);
}

Node *tensor_start(TensorGen *t, TensorElement element) {
  Gen *g = t->g;
  if (element == TENSOR_F16) // Never -0.
    return GEN_FORM(g, TYPE_U32, "(or (and a 0x86008600) 0x40004000)", random_bits(t));
  return tensor_small(t, element, NULL);
}

Node *tensor_uniform_below(TensorGen *t, unsigned limit) {
  Gen *g = t->g;
  Node *number = gen_param_or_constant(g, 0.25, TYPE_U32, gen_below(g, limit));
  if (limit == 1 || !t->counter_count || gen_chance(g, 0.3))
    return number;
  Node *counter = t->counters[gen_below(g, t->counter_count)];
  return GEN_FORM(g, TYPE_U32, "(rem (add a b) c)", counter, number, gen_unsigned(g, limit));
}

// Variables

Share tensor_declare(TensorGen *t, Type type, unsigned count) {
  Kernel *kernel = t->g->kernel;
  Share share = {.count = count};
  for (unsigned i = 0; i < count; i++)
    share.registers[i] = node_new(kernel, NODE_VAR, type, kernel->variable_count++);
  return share;
}

Share tensor_sums(TensorGen *t, TensorElement element, unsigned count, bool visible) {
  Gen *g = t->g;
  Type type = tensor_elements[element].type;
  Share sums = tensor_declare(t, type, count);
  double zero_rate = gen_chance(g, 0.4) ? 1 : 0.2;
  for (unsigned i = 0; i < count; i++) {
    if (gen_chance(g, zero_rate))
      gen_assign(g, sums.registers[i], node_const(g->kernel, type, 0));
    else if (i >= 4)
      gen_assign(g, sums.registers[i], node_copy(g->kernel, sums.registers[gen_below(g, 4)]));
    else
      gen_assign(g, sums.registers[i], tensor_start(t, element));
    const Variable variable = {.ref = sums.registers[i]->ref, .type = type, .stored = true};
    if (visible)
      g_array_append_val(g->scope, variable);
  }
  return sums;
}

// None of these makes -0, or more than doubles a sum. a and b are sums, and c is small.
static Node *touched(TensorGen *t, TensorElement element, Node *own, Node *other) {
  static const char *const for_halves[] = {"b",
                                           "c",
                                           "(f16x2_sub c a)",
                                           "(select ? a b)",
                                           "(and a 0x7fff7fff)",
                                           "(or (shl a 16) (shr b 16))"};
  static const char *const for_others[] = {"b",
                                           "c",
                                           "(add|sub a c)",
                                           "(sub 0 a)",
                                           "(max|min a c)",
                                           "(select ? a b)",
                                           "(select (lt a b) c a)",
                                           "(sub a b)"};
  Gen *g = t->g;
  const char *form = element == TENSOR_F16 ? GEN_PICK(g, for_halves) : GEN_PICK(g, for_others);
  return GEN_FORM(g, own->type, form, own, other, tensor_start(t, element));
}

void tensor_touch(TensorGen *t, TensorElement element, const Share *sums) {
  Gen *g = t->g;
  bool diverges = gen_chance(g, 0.3);
  GenScope outer = {0};
  if (diverges)
    outer = gen_open_if(g, gen_condition(g));
  for (unsigned count = gen_between(g, 1, 3); count > 0; count--) {
    Node *own = sums->registers[gen_below(g, sums->count)];
    Node *other = sums->registers[gen_below(g, sums->count)];
    gen_assign(g, own, touched(t, element, own, other));
  }
  if (diverges)
    gen_close(g, outer);
}

void tensor_name(TensorGen *t, GPtrArray *operands, const Share *share) {
  for (unsigned i = 0; i < share->count; i++)
    g_ptr_array_add(operands, node_copy(t->g->kernel, share->registers[i]));
}

void tensor_emit(TensorGen *t, const Intrinsic *intrinsic, GPtrArray *operands,
                 const Share *results) {
  g_assert(operands->len == intrinsic->operand_count);
  gen_add(t->g, intrinsic_node(t->g->kernel, intrinsic, (Node **)operands->pdata,
                               results ? results->registers : NULL));
}

// Tiles

static unsigned warps_in_block(const TensorGen *t) { return t->g->kernel->block[0] / WARP_SIZE; }

unsigned tensor_tile_count(const TensorGen *t, unsigned tile) {
  return t->g->kernel->storage[tile].count / warps_in_block(t);
}

Node *tensor_in_tile(TensorGen *t, unsigned tile, Node *index) {
  Node *count = gen_unsigned(t->g, tensor_tile_count(t, tile));
  return GEN_FORM(t->g, TYPE_U32, "(add (mul a b) c)", t->warp, count, index);
}

unsigned tensor_tile(TensorGen *t, TensorElement element, unsigned count, bool by_warps) {
  Gen *g = t->g;
  if (by_warps)
    count *= warps_in_block(t);
  unsigned tile =
      kernel_add_storage(g->kernel, STORAGE_SHARED, tensor_elements[element].type, count);
  Node *trip;
  GenScope loop = gen_open_count(g, gen_unsigned(g, count / g->kernel->block[0]), &trip);
  Node *place = GEN_FORM(g, TYPE_U32, "(add (mul a 32) b)", trip, t->lane);
  Node *index = gen_let(g, tensor_in_tile(t, tile, place));
  Node *mixed = gen_let(g, GEN_FORM(g, TYPE_U32, "(mul (add a #) 0x9e3779b1)", index));
  Node *bits = GEN_FORM(g, TYPE_U32, "(xor ? (xor a (shr a 13)))", mixed);
  gen_store(g, tile, index, tensor_small(t, element, bits));
  gen_close(g, loop);
  return tile;
}

void tensor_sync_warp(TensorGen *t) {
  Gen *g = t->g;
  gen_add(g, node_with(g->kernel, NODE_BARRIER, TYPE_VOID, 0, gen_unsigned(g, UINT32_MAX), NULL));
}

void tensor_write_tile(TensorGen *t, unsigned tile, TensorElement element) {
  Gen *g = t->g;
  Node *line = tensor_uniform_below(t, tensor_tile_count(t, tile) / WARP_SIZE);
  Node *place = GEN_FORM(g, TYPE_U32, "(add (mul a 32) (xor b k))", line, t->lane);
  Node *index = tensor_in_tile(t, tile, place);
  Node *value = tensor_small(t, element, NULL);
  tensor_sync_warp(t);
  gen_store(g, tile, index, value);
  tensor_sync_warp(t);
}

void tensor_read_tile(TensorGen *t, unsigned tile) {
  Gen *g = t->g;
  Node *last = gen_unsigned(g, tensor_tile_count(t, tile) - 1);
  Node *place = GEN_FORM(g, TYPE_U32, "(and (add (mul a k) #) b)", t->lane, last);
  gen_live(g, gen_load(g, tile, tensor_in_tile(t, tile, place)));
}

// Control

// A number that those who must agree do agree on.
static Node *agreed(TensorGen *t, Agreement agreement) {
  Gen *g = t->g;
  if (agreement == AGREE_GRID || gen_chance(g, 0.5)) {
    if (t->counter_count && gen_chance(g, 0.6))
      return node_copy(g->kernel, t->counters[gen_below(g, t->counter_count)]);
    return gen_param(g, TYPE_U32, gen_below(g, 4));
  }
  if (agreement == AGREE_WARPGROUP)
    return GEN_FORM(g, TYPE_U32, "(shr a 7)", gen_thread(g));
  if (gen_chance(g, 0.7))
    return node_copy(g->kernel, t->warp);
  return node_new(g->kernel, NODE_BUILTIN, TYPE_U32, BUILTIN_BLOCK_IDX);
}

static void fill(TensorGen *t, TensorStatement *make, Agreement agreement, GenScope outer) {
  t->g->loops = 0; // A random break would leave some lanes behind.
  t->depth++;
  tensor_statements(t, make, agreement, 1, 3);
  t->depth--;
  gen_close(t->g, outer);
}

static void add_loop(TensorGen *t, TensorStatement *make, Agreement agreement) {
  Gen *g = t->g;
  Node *trips;
  if (gen_chance(g, 0.3))
    trips = GEN_FORM(g, TYPE_U32, "(and a 3)", agreed(t, agreement));
  else
    trips = gen_param_or_constant(g, 0.5, TYPE_U32, gen_between(g, 2, 4));
  GenScope outer = gen_open_count(g, trips, &t->counters[t->counter_count]);
  t->counter_count++;
  fill(t, make, agreement, outer);
  t->counter_count--;
}

static void add_branch(TensorGen *t, TensorStatement *make, Agreement agreement) {
  static const char *const conditions[] = {"(eq|ne (and a 1) 0)", "(ne a 2)", "(lt|ge a 1)"};
  Gen *g = t->g;
  const char *form = GEN_PICK(g, conditions);
  fill(t, make, agreement, gen_open_if(g, GEN_FORM(g, TYPE_U32, form, agreed(t, agreement))));
  if (gen_chance(g, 0.4))
    fill(t, make, agreement, gen_open_else(g));
}

void tensor_statements(TensorGen *t, TensorStatement *make, Agreement agreement, unsigned least,
                       unsigned most) {
  Gen *g = t->g;
  for (unsigned count = gen_between(g, least, most); count > 0; count--) {
    double room = (double)(t->depth < MAX_DEPTH) / (1 + 2 * t->depth);
    if (gen_chance(g, 0.2))
      gen_statement(g);
    if (t->counter_count < TENSOR_MAX_COUNTERS && gen_chance(g, 0.3 * room))
      add_loop(t, make, agreement);
    else if (gen_chance(g, 0.2 * room))
      add_branch(t, make, agreement);
    else
      make(t);
  }
}

// The kernel

static bool is_allowed(const Gen *g, TensorElement element) {
  if (element == TENSOR_F64)
    return g->settings->floats && g->settings->wide;
  return g->settings->floats || !tensor_is_float(element);
}

static bool has_same_factors(TensorGen *t, const TensorRow *what) {
  return what->kind == t->product.kind && what->a == t->product.a;
}

// Each element is as likely as its weight, however many rows it has.
static void choose_product(TensorGen *t, TensorKind kind) {
  static const double usual[TENSOR_ELEMENTS] = {
      [TENSOR_F16] = 5,  [TENSOR_BF16] = 2, [TENSOR_TF32] = 2, [TENSOR_E4M3] = 1.5,
      [TENSOR_F64] = 1,  [TENSOR_S8] = 2,   [TENSOR_U8] = 1,   [TENSOR_S4] = 0.4,
      [TENSOR_U4] = 0.3, [TENSOR_B1] = 0.4};
  double weights[TENSOR_ELEMENTS] = {0};
  for (unsigned i = 0; i < intrinsic_count(); i++) {
    TensorRow what;
    if (tensor_row(intrinsic_at(i), &what) && what.kind == kind && is_allowed(t->g, what.a))
      weights[what.a] = usual[what.a];
  }
  t->product = (TensorRow){.kind = kind, .a = gen_weighted(t->g, weights, TENSOR_ELEMENTS)};
  TensorRow chosen;
  tensor_pick(t, has_same_factors, &chosen);
  t->product = chosen;
}

// With mma and wmma, at most four warps, so that each has room for its tiles. With wgmma, one or
// two warpgroups.
static void choose_block(Gen *g, TensorKind kind) {
  Kernel *kernel = g->kernel;
  unsigned threads = kernel_threads(kernel);
  unsigned least = kind == TENSOR_WGMMA ? WARPGROUP_SIZE : WARP_SIZE;
  kernel->block[0] = least << gen_below(g, 2);
  if (kind != TENSOR_WGMMA && gen_chance(g, 0.4))
    kernel->block[0] = WARPGROUP_SIZE;
  kernel->grid[0] = threads / kernel->block[0];
}

void family_tensor(Gen *g) {
  static const TensorKind kinds[] = {TENSOR_MMA, TENSOR_WMMA, TENSOR_WGMMA};
  static TensorStatement *const kernels[] = {tensor_mma_kernel, tensor_wmma_kernel,
                                             tensor_wgmma_kernel};
  static const double weights[] = {5, 2, 3};
  unsigned choice = gen_weighted(g, weights, G_N_ELEMENTS(weights));
  gen_plain_start(g);
  choose_block(g, kinds[choice]);
  TensorGen t = {.g = g};
  choose_product(&t, kinds[choice]);
  t.lane = gen_let(g, GEN_FORM(g, TYPE_U32, "(and a 31)", gen_thread_in_block(g)));
  t.warp = gen_let(g, GEN_FORM(g, TYPE_U32, "(shr a 5)", gen_thread_in_block(g)));
  kernels[choice](&t);
  gen_finish(g);
}
