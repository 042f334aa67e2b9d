// Evaluates instructions that only compute, and works out which bits of their results are open.
#include "ptx/interp/machine.h"

bool flow_is_known_nan(const Type *type, const Value *value) {
  if (type->kind != KIND_FLOAT)
    return false;
  // Its magnitude is least where the open bits are zeros.
  return real_decode(&type->format, value->bits & ~value->open).kind == REAL_NAN;
}

// The result's bits that change as the open bits of each source go from all zeros to all ones.
static guint64 bits_that_vary(const Call *x, Evaluate *evaluate, const Value *sources,
                              unsigned count, guint64 bits) {
  guint64 varying = 0;
  for (unsigned corner = 0; corner < 1U << count; corner++) {
    Call tried = *x;
    for (unsigned i = 0; i < count; i++) {
      tried.in[i] &= ~sources[i].open;
      if (corner >> i & 1)
        tried.in[i] |= sources[i].open;
    }
    varying |= evaluate(&tried) ^ bits;
  }
  return varying;
}

static guint64 bits_from_lowest(guint64 bits) { return bits | (0 - bits); }

// Of one factor's open bits, in a product with the other.
static guint64 reach_in_product(const Value *factor, const Value *other) {
  guint64 may_be_set = other->bits | other->open;
  if (!may_be_set)
    return 0;
  return bits_from_lowest(factor->open << __builtin_ctzll(may_be_set));
}

static bool known_bits_decide(const Form *form, const Value *a, const Value *b) {
  guint64 open = a->open | b->open;
  guint64 differing = (a->bits ^ b->bits) & ~open;
  unsigned unequal = form->relation & (ORDER_LESS | ORDER_GREATER);
  if (unequal == 0 || unequal == (ORDER_LESS | ORDER_GREATER))
    return differing != 0;
  return differing > open;
}

// False if the row's rule does not apply, and so all bits are open.
static bool find_open_bits(const Call *x, Evaluate *evaluate, const Value *sources, unsigned count,
                           guint64 bits, guint64 *open) {
  const Row *row = x->form->row;
  switch (row->flow) {
  case FLOW_BITS:
    for (unsigned i = 0; i < count; i++)
      if ((row->controls >> i & 1) && sources[i].open)
        return false;
    *open = bits_that_vary(x, evaluate, sources, count, bits);
    return true;
  case FLOW_SUM:
    *open = bits_that_vary(x, evaluate, sources, count, bits);
    for (unsigned i = 0; i < count; i++)
      *open |= sources[i].open;
    return true;
  case FLOW_PRODUCT:
    *open = reach_in_product(&sources[0], &sources[1]) | reach_in_product(&sources[1], &sources[0]);
    if (count > 2)
      *open |= bits_from_lowest(sources[2].open);
    return true;
  case FLOW_COMPARE:
    *open = 0;
    return x->op->sources[0].type->kind != KIND_FLOAT &&
           known_bits_decide(x->form, &sources[0], &sources[1]);
  default:
    return false;
  }
}

static Value with_source_marks(const Call *x, Evaluate *evaluate, const Value *sources,
                               unsigned count, Value result) {
  guint64 open;
  if (!find_open_bits(x, evaluate, sources, count, result.bits, &open)) {
    for (unsigned i = 0; i < count; i++) {
      bool reads_bits = x->form->row->flow == FLOW_BITS;
      if (reads_bits || !flow_is_known_nan(x->op->sources[i].type, &sources[i]))
        value_depend(&result, &sources[i]);
    }
    return result;
  }
  for (unsigned i = 0; i < count; i++)
    value_mix_marks(&result, &sources[i]);
  result.open |= open;
  // Compilers also pack fields with sums and products, but padding is never the first field.
  if (x->form->row->flow != FLOW_BITS && (open & 1) && (result.marks & PTX_UNSET))
    result.marks |= MARK_COMPUTED;
  return value_masked(result, G_MAXUINT64);
}

Value flow_apply_lane(const Op *op, Evaluate *evaluate, const Value *sources, unsigned count) {
  Call x = {.op = op, .form = op->form};
  unsigned marks = 0;
  for (unsigned i = 0; i < count; i++) {
    x.in[i] = sources[i].bits;
    marks |= sources[i].marks;
  }
  x.has_product = marks & MARK_PRODUCT;
  guint64 bits = evaluate(&x);
  if (op->form->contrary && x.marks == PTX_UNKNOWN)
    bits ^= x.open;
  Value result = {bits, x.open, x.marks, 0};
  if (!marks)
    return result;
  return with_source_marks(&x, evaluate, sources, count, result);
}

Value flow_apply(const Op *op, Evaluate *evaluate, const Value *sources, unsigned count) {
  if (op->form->lanes == 1)
    return flow_apply_lane(op, evaluate, sources, count);
  unsigned bits = op->form->types[0]->bits;
  Value result = {0};
  for (unsigned at = 0; at < op->form->lanes * bits; at += bits) {
    Value lane[MAX_SOURCES];
    for (unsigned i = 0; i < count; i++)
      lane[i] = value_slice(sources[i], at, bits);
    value_insert(&result, flow_apply_lane(op, evaluate, lane, count), at, bits);
  }
  return result;
}

G_GNUC_NO_INLINE static void execute_in_full(Thread *thread, const Op *op) {
  Value sources[MAX_SOURCES] = {0};
  unsigned unset = 0;
  for (unsigned i = 0; i < op->source_count; i++) {
    sources[i] = thread_read(thread, &op->sources[i]);
    unset += (sources[i].marks & PTX_UNSET) != 0;
  }
  thread->machine->may_cancel |= unset > 1;
  thread_write(thread, op->results, flow_apply(op, op->evaluate, sources, op->source_count));
}

// Most instructions that a run executes come here, with one lane and no marks.
void flow_execute(Thread *thread, const Op *op) {
  Call x = {.op = op, .form = op->form};
  unsigned marks = 0;
  for (unsigned i = 0; i < op->source_count; i++) {
    const Operand *source = &op->sources[i];
    const Value *value = &thread->banks[source->bank][source->index];
    x.in[i] = (value->bits ^ source->negated) & source->mask;
    marks |= value->marks;
  }
  if (marks || op->form->lanes > 1 || op->form->contrary) {
    execute_in_full(thread, op);
    return;
  }
  guint64 bits = op->evaluate(&x);
  thread_write(thread, op->results, (Value){bits, x.open, x.marks, 0});
}
