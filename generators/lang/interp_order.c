// Vector clocks. They are made when an intrinsic first needs them, and add to what the barriers of
// whole blocks and warps say.
#include "generators/lang/machine.h"
#include "generators/lang/order.h"

static void join(const Machine *m, Clock *to, const Clock *from) {
  unsigned columns = m->threads + m->agents;
  for (unsigned who = 0; who < columns; who++)
    to->of[who] = MAX(to->of[who], from->of[who]);
}

static void raise_to(Clock *clock, unsigned first, unsigned count, uint16_t time) {
  for (unsigned who = first; who < first + count; who++)
    clock->of[who] = MAX(clock->of[who], time);
}

bool machine_follows(const Machine *m, unsigned t, unsigned who, uint16_t time) {
  if (who == t)
    return true;
  bool same_block = who < m->threads && who / m->block_size == t / m->block_size;
  if (same_block && m->block_met[t] > time)
    return true;
  if (same_block && machine_warp(m, who) == machine_warp(m, t) && m->warp_met[t] > time)
    return true;
  return m->clocks && who != ORDER_NOBODY && m->clocks[t].of[who] > time;
}

void machine_share_clocks(Machine *m, unsigned first, unsigned count) {
  if (!m->clocks)
    return;
  for (unsigned t = first + 1; t < first + count; t++)
    join(m, &m->clocks[first], &m->clocks[t]);
  for (unsigned t = first + 1; t < first + count; t++)
    memcpy(&m->clocks[t], &m->clocks[first], (m->threads + m->agents) * sizeof(uint16_t));
}

Event order_event(const IntrinsicCall *x, unsigned who) { return (Event){who, x->machine->clock}; }

unsigned order_new_agent(IntrinsicCall *x) {
  Machine *m = x->machine;
  if (!intrinsic_require(x, m->agents < ORDER_MAX_AGENTS))
    return ORDER_NOBODY;
  return m->threads + m->agents++;
}

bool order_follows(const IntrinsicCall *x, unsigned thread, Event event) {
  return machine_follows(x->machine, thread, event.who, event.time);
}

void order_release(IntrinsicCall *x, unsigned thread, Clock *clock) {
  const Machine *m = x->machine;
  if (m->clocks)
    join(m, clock, &m->clocks[thread]);
  raise_to(clock, thread - thread % m->block_size, m->block_size, m->block_met[thread]);
  if (m->warp_met[thread]) // Which only a whole warp has.
    raise_to(clock, machine_warp(m, thread), WARP_SIZE, m->warp_met[thread]);
  raise_to(clock, thread, 1, m->clock);
}

void order_release_agent(const IntrinsicCall *x, unsigned agent, Clock *clock) {
  if (agent != ORDER_NOBODY)
    raise_to(clock, agent, 1, (uint16_t)(x->machine->clock + 1));
}

void order_acquire(IntrinsicCall *x, unsigned thread, const Clock *clock) {
  Machine *m = x->machine;
  if (!m->clocks)
    m->clocks = g_new0(Clock, m->threads);
  join(m, &m->clocks[thread], clock);
}

void order_count_unfinished(IntrinsicCall *x, int change) { x->machine->unfinished += change; }

void order_keep_threads(IntrinsicCall *x) { x->machine->must_meet = true; }
