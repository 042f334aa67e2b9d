// Runs an intrinsic's evaluator for each party, and gives it the kernel's memory.
#include "generators/lang/machine.h"
#include "generators/lang/order.h"

#define ARGUMENT_ALIGNMENT 16

typedef struct {
  const void *key;
  void *memory;
  GDestroyNotify clear;
} State;

void *intrinsic_state(IntrinsicCall *x, const void *key, size_t size, GDestroyNotify clear) {
  Machine *m = x->machine;
  for (GSList *link = m->states; link; link = link->next) {
    const State *state = link->data;
    if (state->key == key)
      return state->memory;
  }
  const State state = {key, g_malloc0(size), clear};
  m->states = g_slist_prepend(m->states, g_memdup2(&state, sizeof state));
  return state.memory;
}

static void free_state(void *data) {
  State *state = data;
  if (state->clear)
    state->clear(state->memory);
  g_free(state->memory);
  g_free(state);
}

void machine_close_intrinsics(Machine *m) {
  if (m->unfinished || m->must_meet || memchr(m->in_flight, true, m->kernel->variable_count))
    machine_refuse(m, m->kernel->program, HAZARD_MISUSE);
  g_slist_free_full(m->states, free_state);
  g_free(m->clocks);
}

bool intrinsic_require(IntrinsicCall *x, bool condition) {
  if (!condition)
    machine_refuse(x->machine, x->node, HAZARD_MISUSE);
  return condition;
}

// Memory

IntrinsicAddress intrinsic_address(const IntrinsicCall *x, unsigned operand, unsigned thread) {
  const Node *element = x->node->kids[operand];
  g_assert(element->kind == NODE_ELEMENT);
  return (IntrinsicAddress){element->ref, thread / x->machine->block_size,
                            x->operands[operand][thread]};
}

bool intrinsic_require_aligned(IntrinsicCall *x, IntrinsicAddress at, unsigned bytes) {
  const Storage *s = &x->kernel->storage[at.ref];
  bool starts_aligned = bytes <= x->intrinsic->row.align;
  if (s->kind != STORAGE_SHARED)
    starts_aligned = bytes <= ARGUMENT_ALIGNMENT && s->count * type_bytes(s->type) % bytes == 0;
  return intrinsic_require(x, starts_aligned && at.byte % bytes == 0);
}

static bool require_inside(IntrinsicCall *x, IntrinsicAddress at, unsigned bytes) {
  const Storage *s = &x->kernel->storage[at.ref];
  Value size = (Value)s->count * type_bytes(s->type);
  return intrinsic_require(x, at.byte < size && bytes <= size - at.byte);
}

// The bytes of an access that fall in one element.
typedef struct {
  Value element; // In the storage's memory.
  unsigned shift, bytes;
  Value mask; // Of so many bytes.
} Piece;

static Piece first_piece(const Storage *s, IntrinsicAddress at, unsigned bytes) {
  unsigned size = type_bytes(s->type), skipped = (unsigned)(at.byte % size);
  Piece piece = {at.byte / size, 8 * skipped, MIN(bytes, size - skipped), 0};
  if (s->kind == STORAGE_SHARED)
    piece.element += (Value)at.block * s->count;
  piece.mask = UINT64_MAX >> (64 - 8 * piece.bytes);
  return piece;
}

Value intrinsic_load(IntrinsicCall *x, IntrinsicAddress at, unsigned thread, unsigned bytes) {
  if (!require_inside(x, at, bytes))
    return 0;
  Machine *m = x->machine;
  const Storage *s = &x->kernel->storage[at.ref];
  Value value = 0;
  for (unsigned done = 0; done < bytes;) {
    Piece piece = first_piece(s, intrinsic_offset(at, done), bytes - done);
    Value whole = machine_read_element(m, x->node, at.ref, piece.element, thread);
    value |= (whole >> piece.shift & piece.mask) << 8 * done;
    done += piece.bytes;
  }
  return value;
}

void intrinsic_store(IntrinsicCall *x, IntrinsicAddress at, unsigned thread, unsigned bytes,
                     Value value) {
  Machine *m = x->machine;
  const Storage *s = &x->kernel->storage[at.ref];
  if (!require_inside(x, at, bytes) || !intrinsic_require(x, storage_is_writable(s)))
    return;
  for (unsigned done = 0; done < bytes;) {
    Piece piece = first_piece(s, intrinsic_offset(at, done), bytes - done);
    machine_note_write(m, x->node, at.ref, piece.element, thread,
                       piece.bytes < type_bytes(s->type));
    Value *whole = &m->memory[at.ref][piece.element];
    Value kept = *whole & ~(piece.mask << piece.shift);
    *whole = type_wrap(s->type, kept | (value >> 8 * done & piece.mask) << piece.shift);
    done += piece.bytes;
  }
}

Value *intrinsic_update(IntrinsicCall *x, IntrinsicAddress at, unsigned thread, uint16_t kind) {
  const Storage *s = &x->kernel->storage[at.ref];
  if (!require_inside(x, at, type_bytes(s->type)) || !intrinsic_require(x, storage_is_writable(s)))
    return NULL;
  Value element = first_piece(s, at, 1).element;
  machine_note_update(x->machine, x->node, at.ref, element, thread, kind);
  return &x->machine->memory[at.ref][element];
}

void order_hand_over(IntrinsicCall *x, IntrinsicAddress at, unsigned bytes, unsigned who) {
  const Storage *s = &x->kernel->storage[at.ref];
  if (!require_inside(x, at, bytes) || !intrinsic_require(x, storage_is_writable(s)))
    return;
  for (unsigned done = 0; done < bytes;) {
    Piece piece = first_piece(s, intrinsic_offset(at, done), bytes - done);
    machine_hand_over(x->machine, at.ref, piece.element, who);
    done += piece.bytes;
  }
}

// The statement

static unsigned party_size(const Machine *m, Party party) {
  const unsigned sizes[] = {[PARTY_THREAD] = 1,
                            [PARTY_WARP] = WARP_SIZE,
                            [PARTY_WARPGROUP] = WARPGROUP_SIZE,
                            [PARTY_BLOCK] = m->block_size,
                            [PARTY_CLUSTER] = m->block_size * kernel_cluster_blocks(m->kernel)};
  return sizes[party];
}

static bool parties_are_whole(const Machine *m, unsigned size, const Mask *mask) {
  if (m->block_size % size && size % m->block_size)
    return false;
  for (unsigned t = 0; t < m->threads; t++)
    if (mask[t] != mask[t - t % size])
      return false;
  return true;
}

// An address is evaluated to its byte in the storage.
static Value *evaluate_operand(IntrinsicCall *x, const Node *operand, const Mask *mask) {
  Machine *m = x->machine;
  if (operand->kind != NODE_ELEMENT)
    return machine_evaluate(m, operand, mask);
  const Storage *s = &m->kernel->storage[operand->ref];
  Value *at = machine_evaluate(m, operand->kids[0], mask);
  EACH_ACTIVE(t) {
    intrinsic_require(x, at[t] < s->count - operand->offset);
    at[t] = (at[t] + operand->offset) * type_bytes(s->type);
  }
  return at;
}

static void for_each_party(IntrinsicCall *x, void (*evaluate)(IntrinsicCall *), const Mask *mask) {
  for (x->first = 0; evaluate && x->first < x->machine->threads; x->first += x->count)
    if (mask[x->first])
      evaluate(x);
}

static void assign_results(IntrinsicCall *x, const Mask *mask) {
  Machine *m = x->machine;
  const Intrinsic *intrinsic = x->intrinsic;
  for (unsigned i = 0; i < intrinsic->result_count; i++) {
    const Node *assignment = x->node->kids[intrinsic->operand_count + i];
    Value *values = x->results[i];
    EACH_ACTIVE(t) { values[t] = type_wrap(intrinsic->results[i].type, values[t]); }
    machine_trace(m, assignment->kids[0], mask, values);
    machine_assign(m, assignment->ref, values, mask);
    m->in_flight[assignment->ref] = x->in_flight && i < intrinsic->row.updates;
  }
}

void machine_intrinsic(Machine *m, const Node *node, const Mask *mask) {
  machine_step(m, node);
  m->clock++;
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  const IntrinsicRow *row = &intrinsic->row;
  IntrinsicCall x = {intrinsic,    row->variant, m->kernel, .count = party_size(m, row->party),
                     .node = node, .machine = m};
  bool fits_block = row->party == PARTY_CLUSTER || x.count <= m->block_size;
  if (!fits_block || !parties_are_whole(m, x.count, mask)) {
    machine_refuse(m, node, HAZARD_ABSENT);
    return;
  }
  g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_free);
  for (unsigned i = 0; i < row->updates; i++)
    m->in_flight[node->kids[i]->ref] = false;
  for (unsigned i = 0; i < intrinsic->operand_count; i++)
    g_ptr_array_add(operands, evaluate_operand(&x, node->kids[i], mask));
  for (unsigned i = 0; i < intrinsic->result_count; i++)
    g_ptr_array_add(results, g_new0(Value, m->threads));
  x.operands = (Value **)operands->pdata;
  x.results = (Value **)results->pdata;
  for_each_party(&x, row->evaluate, mask);
  for_each_party(&x, row->finish, mask);
  assign_results(&x, mask);
}
