// Loads, stores and atomics, and the detection of races among them.
//
// Two threads' accesses to an element conflict unless both read it, both update it with the same
// atomic, or a barrier that both took part in lies between them. Bytes count as their element.
// Intrinsics can order accesses in finer ways, as order.h explains.
#include "generators/lang/machine.h"

// How far apart the threads are that made some accesses.
typedef enum { BY_NONE, BY_THREAD, BY_WARP, BY_BLOCK, BY_GRID } Spread;

// The accesses of one kind that no later one of that kind is known to follow.
typedef struct {
  uint16_t thread : 12, spread : 4; // The last of them.
  uint16_t time;
  uint16_t lowest, highest; // Of their threads.
} Accesses;

struct Cell {
  Accesses writes, reads, updates;
  uint16_t update; // Which atomic, and its limit.
};

static Spread spread_with(const Machine *m, Accesses past, unsigned t) {
  Spread apart = BY_GRID;
  if (past.thread == t)
    apart = BY_THREAD;
  else if (machine_warp(m, past.thread) == machine_warp(m, t))
    apart = BY_WARP;
  else if (past.thread / m->block_size == t / m->block_size)
    apart = BY_BLOCK;
  return MAX(apart, (Spread)past.spread);
}

static bool follows_each(const Machine *m, Accesses past, unsigned t) {
  for (unsigned who = past.lowest; who <= past.highest; who++)
    if (!machine_follows(m, t, who, past.time))
      return false;
  return true;
}

static bool follows(const Machine *m, Accesses past, unsigned t) {
  if (past.spread == BY_NONE)
    return true;
  if (m->clocks || past.thread >= m->threads)
    return follows_each(m, past, t);
  Spread spread = spread_with(m, past, t);
  return spread == BY_THREAD || (spread == BY_WARP && m->warp_met[t] > past.time) ||
         (spread <= BY_BLOCK && m->block_met[t] > past.time);
}

static Accesses only_by(const Machine *m, unsigned who) {
  return (Accesses){who & 0xfff, BY_THREAD, m->clock, (uint16_t)who, (uint16_t)who};
}

static void note(const Machine *m, Accesses *past, unsigned t) {
  Accesses now = only_by(m, t);
  if (!follows(m, *past, t)) {
    now.spread = spread_with(m, *past, t) & 0xf;
    now.lowest = MIN(now.lowest, past->lowest);
    now.highest = MAX(now.highest, past->highest);
  }
  *past = now;
}

// Which copy of the storage the thread sees.
static unsigned copy_for(const Machine *m, const Storage *s, unsigned t) {
  if (s->kind == STORAGE_LOCAL)
    return t;
  if (s->kind == STORAGE_SHARED)
    return t / m->block_size;
  return 0;
}

void machine_open_memory(Machine *m) {
  for (unsigned ref = 0; ref < m->kernel->storage_count; ref++) {
    const Storage *s = &m->kernel->storage[ref];
    if (!storage_is_writable(s))
      continue;
    size_t count = (size_t)s->count * (copy_for(m, s, m->threads - 1) + 1);
    m->cells[ref] = g_new0(Cell, count);
    m->memory[ref] = g_new(Value, count * s->width);
    Value poison = kernel_poison(s->type);
    for (size_t i = 0; i < count * s->width; i++)
      m->memory[ref][i] = s->data ? s->data[i] : poison;
    if (s->kind == STORAGE_OUTPUT) {
      m->answer->outputs[ref] = m->memory[ref];
      m->answer->writers[ref] = g_new0(Writer, count);
    }
  }
}

void machine_close_memory(Machine *m) {
  for (unsigned ref = 0; ref < m->kernel->storage_count; ref++) {
    g_free(m->cells[ref]);
    if (!m->answer->outputs[ref])
      g_free(m->memory[ref]);
  }
}

// Where each thread's access falls in the storage's memory, counted in bytes for an access to a
// byte and else in elements. One out of bounds is refused, and then wraps.
static Value *locate(Machine *m, const Node *node, const Mask *mask) {
  const Storage *s = &m->kernel->storage[node->ref];
  Value *at = machine_evaluate(m, node->kids[0], mask);
  Value length = (Value)s->count * node_parts(m->kernel, node), room = length - node->offset;
  EACH_ACTIVE(t) {
    if (at[t] >= room) {
      machine_refuse(m, node, HAZARD_BOUNDS);
      at[t] = (uint32_t)at[t] % room;
    }
    at[t] += node->offset + length * copy_for(m, s, t);
  }
  return at;
}

// Checks an access that needs the element's value.
static Cell *use_cell(Machine *m, const Node *node, unsigned ref, Value element, unsigned t) {
  Cell *cell = &m->cells[ref][element];
  if (cell->writes.spread == BY_NONE && !m->kernel->storage[ref].data)
    machine_refuse(m, node, HAZARD_UNSET);
  if (!follows(m, cell->writes, t))
    machine_refuse(m, node, HAZARD_RACE);
  return cell;
}

static void note_writer(Machine *m, const Node *node, unsigned ref, Value element, unsigned t) {
  if (m->answer->writers[ref])
    m->answer->writers[ref][element] = (Writer){node, t};
}

Value machine_read_element(Machine *m, const Node *node, unsigned ref, Value element, unsigned t) {
  if (!m->memory[ref])
    return m->kernel->storage[ref].data[element];
  Cell *cell = use_cell(m, node, ref, element, t);
  if (!follows(m, cell->updates, t))
    machine_refuse(m, node, HAZARD_RACE);
  note(m, &cell->reads, t);
  return m->memory[ref][element];
}

void machine_note_write(Machine *m, const Node *node, unsigned ref, Value element, unsigned t,
                        bool part) {
  Cell *cell = &m->cells[ref][element];
  if (part)
    use_cell(m, node, ref, element, t);
  if (!follows(m, cell->writes, t) || !follows(m, cell->reads, t) || !follows(m, cell->updates, t))
    machine_refuse(m, node, HAZARD_RACE);
  note(m, &cell->writes, t);
  note_writer(m, node, ref, element, t);
}

void machine_note_update(Machine *m, const Node *node, unsigned ref, Value element, unsigned t,
                         uint16_t kind) {
  Cell *cell = &m->cells[ref][element];
  if (cell->update != kind && cell->updates.spread != BY_NONE) {
    use_cell(m, node, ref, element, t);
    cell->writes = cell->updates; // To this kind, those of the kind before are plain writes.
  }
  if (!follows(m, use_cell(m, node, ref, element, t)->reads, t))
    machine_refuse(m, node, HAZARD_RACE);
  cell->update = kind;
  note(m, &cell->updates, t);
  note_writer(m, node, ref, element, t);
}

void machine_hand_over(Machine *m, unsigned ref, Value element, unsigned who) {
  m->cells[ref][element].writes = only_by(m, who);
}

void machine_load(Machine *m, const Node *node, const Mask *mask, Value *values) {
  g_autofree Value *at = locate(m, node, mask);
  unsigned parts = node_parts(m->kernel, node), shift = g_bit_storage(parts) - 1;
  EACH_ACTIVE(t) {
    values[t] = machine_read_element(m, node, node->ref, at[t] >> shift, t);
    if (parts > 1)
      values[t] = values[t] >> 8 * (at[t] % parts) & 0xff;
  }
}

void machine_store(Machine *m, const Node *node, const Mask *mask) {
  const Storage *s = &m->kernel->storage[node->ref];
  g_autofree Value *at = locate(m, node, mask);
  unsigned parts = node_parts(m->kernel, node), shift = g_bit_storage(parts) - 1;
  for (unsigned i = 0; i < s->width; i++) {
    g_autofree Value *values = machine_evaluate(m, node->kids[1 + i], mask);
    EACH_ACTIVE(t) {
      Value *to = &m->memory[node->ref][(at[t] >> shift) * s->width + i];
      Value bit = 8 * (at[t] & (parts - 1));
      if (parts > 1)
        *to = type_wrap(s->type, (*to & ~((Value)0xff << bit)) | values[t] << bit);
      else
        *to = values[t];
    }
  }
  EACH_ACTIVE(t) { machine_note_write(m, node, node->ref, at[t] >> shift, t, parts > 1); }
}

// Atomic sums wrap, so the operation's own hazards do not count.
static Value updated(const Node *node, const Op *op, Value old, Value operand) {
  if (node->atomic == ATOMIC_INC)
    return old >= operand ? 0 : old + 1;
  if (node->atomic == ATOMIC_DEC)
    return old == 0 || old > operand ? operand : old - 1;
  op_evaluate(op, (Value *[]){&old, &operand}, (const Mask[]){1}, 1, &old);
  return old;
}

void machine_atomic(Machine *m, const Node *node, const Mask *mask) {
  g_autofree Value *at = locate(m, node, mask);
  g_autofree Value *values = machine_evaluate(m, node->kids[1], mask);
  const char *row = atomic_info[node->atomic].row;
  const Op *op = NULL;
  uint16_t update = (uint16_t)(node->atomic << 8);
  if (row)
    op = op_get(row, node->kids[1]->type);
  else
    update |= (uint8_t)node->kids[1]->value;
  EACH_ACTIVE(t) {
    machine_note_update(m, node, node->ref, at[t], t, update);
    Value *element = &m->memory[node->ref][at[t]];
    *element = updated(node, op, *element, values[t]);
  }
}
