// The barriers of a block. They count whole warps: a warp arrives once all its lanes that have not
// exited wait at one barrier.
#include "ptx/interp/warp.h"

enum { ALIGNED = 1 };

static void let_go(Warp *warp, guint32 lanes) {
  warp->at_barrier &= ~lanes;
  warp->ready |= lanes;
}

// What bar.red gives, from the predicates of all that wait.
static Value reduce(const Block *block, guint32 warps, const Form *form) {
  Value result = {0};
  guint64 threads = 0;
  FOR_LANES(index, warps) {
    FOR_LANES(lane, block->warps[index].at_barrier) {
      const Thread *thread = &block->warps[index].threads[lane];
      const Op *op = thread->waits_at;
      Value vote = value_unknown(0); // PTX does not let bar.red meet bar.sync.
      if (op->result_count)
        vote = value_masked(thread_read(thread, &op->sources[op->source_count - 1]), 1);
      result.bits += vote.bits;
      value_depend(&result, &vote);
      threads++;
    }
  }
  if (form->has[WORD_AND])
    result.bits = result.bits == threads;
  if (form->has[WORD_OR])
    result.bits = result.bits != 0;
  return result;
}

static void give_reductions(Block *block, guint32 warps) {
  const Form *form = NULL;
  Value result = {0};
  FOR_LANES(index, warps) {
    FOR_LANES(lane, block->warps[index].at_barrier) {
      Thread *thread = &block->warps[index].threads[lane];
      const Op *op = thread->waits_at;
      if (!op->result_count)
        continue;
      if (!form)
        result = reduce(block, warps, form = op->form);
      thread_write(thread, op->results, op->form == form ? result : value_unknown(0));
    }
  }
}

static bool is_complete(const Block *block, const Barrier *barrier) {
  if (barrier->expected && barrier->arrivals * WARP_SIZE >= barrier->expected)
    return true;
  bool is_for_all = !barrier->expected || barrier->expected == block->warp_count * WARP_SIZE;
  unsigned exited = 0; // Since they arrived, so that they do not count twice.
  FOR_LANES(index, barrier->passed) { exited += !block->warps[index].live; }
  return is_for_all && barrier->arrivals && barrier->arrivals - exited >= block->live_warps;
}

static void try_to_complete(Block *block, Barrier *barrier) {
  if (!is_complete(block, barrier))
    return;
  give_reductions(block, barrier->warps);
  for (unsigned i = 0; i < block->warp_count; i++)
    if (!block->warps[i].live)
      race_arrive(&barrier->meeting, &block->warps[i], 0);
  FOR_LANES(index, barrier->warps) {
    Warp *warp = &block->warps[index];
    race_depart(&barrier->meeting, warp, warp->at_barrier);
    let_go(warp, warp->at_barrier);
    warp->arrived = false;
  }
  race_clear_meeting(&barrier->meeting);
  *barrier = (Barrier){0};
}

static bool is_aligned(const Op *op) {
  return op->form->row->variant == ALIGNED || op->form->has[WORD_ALIGNED];
}

static unsigned threads_expected(Thread *thread) {
  const Op *op = thread->waits_at;
  if (op->source_count - op->result_count < 2)
    return 0;
  return (guint32)decision_read(thread, op, &op->sources[1], "a barrier");
}

static void try_to_arrive(Block *block, Warp *warp) {
  if (!warp->live || warp->at_barrier != warp->live || warp->arrived)
    return;
  Thread *first = &warp->threads[__builtin_ctz(warp->live)];
  guint32 only_arriving = 0;
  FOR_LANES(lane, warp->live) {
    Thread *thread = &warp->threads[lane];
    if (thread->waits_for != first->waits_for)
      return;
    if (is_aligned(thread->waits_at))
      warp_check_aligned(thread, first);
    only_arriving |= (guint32)thread->waits_at->form->has[WORD_ARRIVE] << lane;
  }
  Barrier *barrier = &block->barriers[first->waits_for];
  barrier->expected = threads_expected(first);
  barrier->arrivals++;
  race_arrive(&barrier->meeting, warp, warp->live);
  if (only_arriving == warp->live) {
    barrier->passed |= 1U << warp->index;
    let_go(warp, warp->live);
  } else {
    barrier->warps |= 1U << warp->index;
    warp->arrived = true;
  }
  try_to_complete(block, barrier);
}

void barrier_after_exit(Block *block, Warp *warp) {
  try_to_arrive(block, warp);
  for (unsigned i = 0; !warp->live && i < BARRIER_COUNT; i++)
    try_to_complete(block, &block->barriers[i]);
}

static void wait_at_barrier(Thread *thread, const Op *op) {
  guint32 number = (guint32)decision_read(thread, op, op->sources, "a barrier");
  if (number >= BARRIER_COUNT) {
    findings_stop(thread, PTX_RUN_FAULT, PTX_FINDING_OVERRUN, op->statement->line, 0,
                  "waits at barrier %u, but a block has %d", number, BARRIER_COUNT);
    return;
  }
  schedule_wait(thread, op);
  thread->waits_for = number;
  thread->warp->at_barrier |= 1U << thread->lane;
  try_to_arrive(thread->block, thread->warp);
}

// clang-format off
// The predicate of a reduction is its last source, with or without a count before it.
#define BARRIERS(opcode, more, kind) \
  ROW(opcode, "cta? sync" more, "kk?", wait_at_barrier, .variant = (kind)), \
  ROW(opcode, "cta? arrive" more, "kk", wait_at_barrier, .variant = (kind)), \
  ROW(opcode, "cta? red popc" more " u32", "T=kkp?", wait_at_barrier, .variant = (kind)), \
  ROW(opcode, "cta? red and|or" more " pred", "T=kkp?", wait_at_barrier, .variant = (kind))

const Row barrier_rows[] = {BARRIERS("bar", "", ALIGNED), BARRIERS("barrier", " aligned?", 0), {0}};
// clang-format on
