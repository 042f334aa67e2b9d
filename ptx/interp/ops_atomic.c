// atom, red and fences. An evaluator gets the old value as `a`.
#include "ptx/interp/machine.h"

enum { MAX_PARTS = 8 };

static guint64 add(Call *x) { return x->a + x->b; }
static guint64 bit_and(Call *x) { return x->a & x->b; }
static guint64 bit_or(Call *x) { return x->a | x->b; }
static guint64 bit_xor(Call *x) { return x->a ^ x->b; }
static guint64 least(Call *x) { return (guint64)MIN(call_integer(x, 0), call_integer(x, 1)); }
static guint64 most(Call *x) { return (guint64)MAX(call_integer(x, 0), call_integer(x, 1)); }
static guint64 exchange(Call *x) { return x->b; }

static guint64 increment(Call *x) {
  if (x->a >= x->b)
    return 0;
  return x->a + 1;
}

static guint64 decrement(Call *x) {
  if (x->a == 0 || x->a > x->b)
    return x->b;
  return x->a - 1;
}

// Once a sum has been rounded, the order of the threads matters.
static guint64 add_floats(Call *x, bool flush) {
  Real sum = real_add(float_source(x, 0, flush), float_source(x, 1, flush), ROUND_EVEN);
  bool rounded = false;
  guint64 bits = float_result(x, &x->form->types[0]->format, sum, flush, &rounded);
  if (rounded) {
    x->open = G_MAXUINT64;
    x->marks |= PTX_INEXACT;
  }
  return bits;
}

static guint64 add_float(Call *x) { return add_floats(x, false); }
static guint64 add_float_flushed(Call *x) { return add_floats(x, true); }

static bool load_old(Thread *thread, const Op *op, unsigned count, Target *target, Value *old) {
  const Type *type = op->sources[1].type;
  if (!memory_find_atomic(thread, op, access_address(thread, op->sources),
                          count * type->bits * type->lanes / 8, target))
    return false;
  access_load(thread, op, target, old, count);
  return true;
}

// The word ends past its object. That is an overrun only if it changes what lies there.
static void store_overhanging(Thread *thread, const Op *op, Target target, Value old,
                              Value updated) {
  unsigned inside = (unsigned)(target.memory->size - target.offset);
  if ((guint32)(old.bits ^ updated.bits) >> 8 * inside) {
    memory_find(thread, op, op->form->space, target.address, target.size, true, &target);
    return;
  }
  Value bytes[MAX_PARTS];
  for (unsigned i = 0; i < inside; i++)
    bytes[i] = value_slice(updated, 8 * i, 8);
  target.size = inside;
  access_store(thread, op, &target, bytes, inside);
}

static void finish(Thread *thread, const Op *op, const Target *target, const Value *old,
                   const Value *updated, unsigned count) {
  if (target->offset + target->size > target->memory->size)
    store_overhanging(thread, op, *target, old[0], updated[0]);
  else
    access_store(thread, op, target, updated, count);
  for (unsigned i = 0; i < op->result_count; i++)
    thread_write(thread, &op->results[i], old[i]);
}

static void update(Thread *thread, const Op *op) {
  unsigned count = op_parts(op);
  Target target;
  Value old[MAX_PARTS];
  Value updated[MAX_PARTS];
  if (!load_old(thread, op, count, &target, old))
    return;
  Evaluate *evaluate = op->evaluate;
  // Only in global memory does a sum of f32 flush subnormal numbers.
  if (evaluate == add_float && op->form->types[0]->bits == 32 && target.memory->space == PTX_GLOBAL)
    evaluate = add_float_flushed;
  for (unsigned i = 0; i < count; i++) {
    const Value sources[] = {old[i], thread_read(thread, &op->sources[1 + i])};
    updated[i] = flow_apply(op, evaluate, sources, 2);
  }
  finish(thread, op, &target, old, updated, count);
}

// Unset bits that both have are taken for copies of each other, such as the rest of a narrow
// value's word, or a struct's padding.
static Value without_copied_bits(Value value, const Value *other) {
  if (value.marks & other->marks & PTX_UNSET)
    value.open &= ~other->open;
  return value;
}

static void compare_and_swap(Thread *thread, const Op *op) {
  unsigned count = op_parts(op);
  Target target;
  Value old[MAX_PARTS];
  Value updated[MAX_PARTS];
  if (!load_old(thread, op, count, &target, old))
    return;
  Value differs = value_exact(false);
  bool surely_differs = false;
  for (unsigned i = 0; i < count; i++) {
    Value wanted = thread_read(thread, &op->sources[1 + i]);
    differs.bits |= wanted.bits != old[i].bits;
    surely_differs |= ((wanted.bits ^ old[i].bits) & ~(wanted.open | old[i].open)) != 0;
    const Value compared[] = {without_copied_bits(wanted, &old[i]),
                              without_copied_bits(old[i], &wanted)};
    value_depend(&differs, &compared[0]);
    value_depend(&differs, &compared[1]);
  }
  for (unsigned i = 0; i < count; i++) {
    updated[i] = old[i];
    if (!differs.bits)
      updated[i] = thread_read(thread, &op->sources[1 + count + i]);
    if (!surely_differs)
      value_depend(&updated[i], &differs);
  }
  finish(thread, op, &target, old, updated, count);
}

static void fence(Thread *thread, G_GNUC_UNUSED const Op *op) { race_fence(thread); }

// clang-format off
#define WHERE SCOPES "? global|shared|shared::cta|shared::cluster? "
#define ATOM "relaxed|acquire|release|acq_rel? " WHERE
#define BOTH(operation, types, ...) \
  ROW("atom", ATOM operation " L2::cache_hint? " types, "*=A*l?", update, .evaluate = __VA_ARGS__), \
  ROW("red", "relaxed|release? " WHERE operation " L2::cache_hint? " types, "A*l?", update, .evaluate = __VA_ARGS__)

const Row atomic_rows[] = {
  BOTH("add", "u32|s32|u64", add, .flow = FLOW_SUM),
  BOTH("and", "b32|b64", bit_and, .flow = FLOW_BITS),
  BOTH("or", "b32|b64", bit_or, .flow = FLOW_BITS),
  BOTH("xor", "b32|b64", bit_xor, .flow = FLOW_BITS),
  BOTH("min", "u32|s32|u64|s64", least),
  BOTH("max", "u32|s32|u64|s64", most),
  BOTH("inc", "u32", increment),
  BOTH("dec", "u32", decrement),
  BOTH("add", "v2|v4? f32|f64", add_float),
  BOTH("add noftz", "v2|v4|v8? f16|f16x2|bf16|bf16x2", add_float),
  ROW("atom", ATOM "exch L2::cache_hint? b32|b64|b128", "T=ATl?", update, .evaluate = exchange, .flow = FLOW_BITS),
  ROW("atom", ATOM "cas " BITS "|b128", "T=ATT", compare_and_swap),
  ROW("membar", "cta|gl|sys", "", fence),
  ROW("fence", "sc|acq_rel|acquire|release? " SCOPES, "", fence),
  {0},
};
// clang-format on
