// Decides which thread runs.
//
// A thread runs until it waits, exits or has had its turn, and a warp until none of its lanes can.
// One block runs at a time, to its end, unless its threads poll: they read the same value again
// with a strong access. Then it gives way, and more blocks start, up to as many as a GPU holds.
#include "ptx/interp/machine.h"

enum {
  TURN_STEPS = 4096,
  WARP_PASSES = 32,
  POLLING_ROUNDS = 4,
  SLICE_STEPS = 4 << 20, // For threads that poll more addresses than are remembered.
  RESIDENT_THREADS = 1 << 18,
  RESIDENT_BLOCKS = 4096,
  REVERSED_BLOCKS = 8,
  SAMPLE_PATIENCE = 256,
  INTERRUPT_STEPS_LOG = 20,
};

bool schedule_count(Machine *machine, unsigned steps, const Op *at) {
  guint64 before = machine->run->steps;
  guint64 after = machine->run->steps += steps;
  if (after > machine->options.steps)
    machine_stop(machine, PTX_RUN_OUT_OF_STEPS, at->statement->line,
                 "the kernel has not ended after %" G_GUINT64_FORMAT " steps",
                 machine->options.steps);
  bool is_time_to_ask = (before ^ after) >> INTERRUPT_STEPS_LOG;
  if (is_time_to_ask && machine->options.interrupted && machine->options.interrupted())
    machine_stop(machine, PTX_RUN_INTERRUPTED, 0, "interrupted");
  return !machine->stopped;
}

void schedule_wait(Thread *thread, const Op *op) {
  thread->running = false;
  thread->waits_at = op;
  thread->warp->ready &= ~(1U << thread->lane);
}

void schedule_poll(Thread *thread, const Op *op, const Target *target, guint64 bits) {
  guint64 hash = (target->address.bits * 0x9e3779b97f4a7c15U + bits) * 31 + op->statement->index;
  thread->block->read_strongly = true;
  for (unsigned i = 0; i < POLLS_KEPT; i++) {
    if (thread->polls[i] == hash) {
      thread->block->polled = true;
      thread->running = false;
      return;
    }
  }
  thread->polls[thread->poll_count++ % POLLS_KEPT] = hash;
}

static void take_turn(Thread *thread) {
  Machine *machine = thread->machine;
  machine->current = thread;
  if (!thread->frames && !thread_enter(thread, machine->kernel, NULL))
    return;
  const Op *last = thread->next;
  unsigned steps = 0;
  for (thread->running = true; thread->running && steps < TURN_STEPS; steps++) {
    last = thread->next;
    thread_step(thread);
  }
  schedule_count(machine, steps, last);
}

static void run_warp(Machine *machine, Block *block, Warp *warp) {
  for (unsigned pass = 0; warp->ready && pass < WARP_PASSES; pass++) {
    for (guint32 lanes = warp->ready; lanes && !machine->stopped;) {
      int lane = __builtin_ctz(lanes);
      if (machine->options.order == PTX_DESCENDING)
        lane = WARP_SIZE - 1 - __builtin_clz(lanes);
      lanes &= ~(1U << lane);
      take_turn(&warp->threads[lane]);
    }
    if (machine->stopped || block->polled)
      break;
  }
  if (warp->at_activemask && !machine->stopped)
    warp_answer_activemask(warp);
}

static Thread *first_of(const Warp *warp, guint32 lanes) {
  return &warp->threads[__builtin_ctz(lanes)];
}

static void report_stuck(Thread *thread, PtxFindingKind kind, const Thread *other,
                         const char *cause) {
  unsigned other_line = other ? other->waits_at->statement->line : 0;
  PtxFinding *finding =
      findings_stop(thread, PTX_RUN_DEADLOCK, kind, thread->waits_at->statement->line, other_line,
                    "%s %s", thread->waits_at->statement->instruction.opcode, cause);
  if (other)
    machine_locate(thread->machine, other->id, finding->other.block, finding->other.thread);
}

// Every thread of the block that is alive waits.
static void report_deadlock(Block *block) {
  Thread *waiting = NULL;
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
    if (!warp->live)
      continue;
    if (warp->at_collective) {
      Thread *thread = first_of(warp, warp->at_collective);
      const Thread *absent = NULL;
      FOR_LANES(lane, thread->waits_for & warp->live) {
        const Thread *other = &warp->threads[lane];
        if (other->waits_at->form != thread->waits_at->form ||
            other->waits_for != thread->waits_for)
          absent = other;
      }
      report_stuck(thread, PTX_FINDING_BAD_MASK, absent,
                   "has a lane in its mask that never joins it with the same mask");
      return;
    }
    waiting = first_of(warp, warp->live);
    if (!warp->arrived) {
      report_stuck(waiting, PTX_FINDING_DIVERGENT_BARRIER, NULL,
                   "waits for lanes of its warp that wait at another barrier");
      return;
    }
  }
  g_assert(waiting);
  report_stuck(waiting, PTX_FINDING_DEADLOCK, NULL, "waits for threads that never arrive");
}

static void run_slice(Machine *machine, Block *block) {
  guint64 start = machine->run->steps;
  block->read_strongly = false;
  for (unsigned polling = 0; block->live_warps && polling < POLLING_ROUNDS;) {
    bool any_ran = false;
    bool any_polled = false;
    for (unsigned i = 0; i < block->warp_count && !machine->stopped; i++) {
      Warp *warp = &block->warps[i];
      if (machine->options.order == PTX_DESCENDING)
        warp = &block->warps[block->warp_count - 1 - i];
      any_ran |= warp->ready != 0;
      block->polled = false;
      run_warp(machine, block, warp);
      any_polled |= block->polled;
    }
    if (!any_ran && !machine->stopped)
      report_deadlock(block);
    polling += any_polled;
    if (machine->stopped || (block->read_strongly && machine->run->steps - start > SLICE_STEPS))
      return;
  }
}

static guint64 block_bytes(const Machine *machine) {
  return sizeof(Block) + machine->block_threads * sizeof(Thread);
}

// Its place among the blocks that run.
static guint32 place_of(const Machine *machine, guint32 started) {
  if (machine->options.order == PTX_ASCENDING)
    return started;
  guint32 first = started - started % REVERSED_BLOCKS;
  guint32 end = (guint32)MIN(first + REVERSED_BLOCKS, machine->run->blocks_run);
  return end - 1 - (started - first);
}

static Block *block_new(Machine *machine, guint32 place) {
  Block *block = g_new0(Block, 1);
  block->threads = g_new0(Thread, machine->block_threads);
  block->shared = g_ptr_array_new_with_free_func((GDestroyNotify)memory_free);
  block->warp_count = block->live_warps = (machine->block_threads + WARP_SIZE - 1) / WARP_SIZE;
  for (unsigned i = 0; i < machine->block_threads; i++) {
    Thread *thread = &block->threads[i];
    Warp *warp = &block->warps[i / WARP_SIZE];
    thread->machine = machine;
    thread->block = block;
    thread->warp = warp;
    thread->lane = i % WARP_SIZE;
    thread->id = place * MAX_BLOCK_THREADS + i;
    warp->index = i / WARP_SIZE;
    warp->threads = thread - thread->lane;
    warp->ready = warp->live |= 1U << thread->lane;
  }
  return block;
}

static void block_free(Block *block) {
  Machine *machine = block->threads->machine;
  machine->current = NULL;
  machine->memory_used -= block_bytes(machine);
  for (unsigned i = 0; block->live_warps && i < machine->block_threads; i++)
    thread_release(&block->threads[i]);
  for (guint i = 0; i < block->shared->len; i++)
    if (block->shared->pdata[i])
      memory_release(machine, block->shared->pdata[i]);
  for (unsigned i = 0; i < BARRIER_COUNT; i++)
    race_clear_meeting(&block->barriers[i].meeting);
  g_ptr_array_unref(block->shared);
  g_free(block->threads);
  g_free(block);
}

// Doubles the blocks that are resident, as far as it can.
static void start_blocks(Machine *machine, GPtrArray *resident, guint32 *started) {
  guint most = MIN(RESIDENT_BLOCKS, RESIDENT_THREADS / machine->block_threads);
  guint wanted = CLAMP(2 * resident->len, 1, most);
  while (resident->len < wanted && *started < machine->run->blocks_run) {
    if (!machine_charge(machine, block_bytes(machine)))
      return;
    g_ptr_array_add(resident, block_new(machine, place_of(machine, (*started)++)));
  }
}

void schedule_run(Machine *machine) {
  const PtxRun *run = machine->run;
  g_autoptr(GPtrArray) resident = g_ptr_array_new_with_free_func((GDestroyNotify)block_free);
  guint32 started = 0;
  unsigned fruitless = 0;
  while (!machine->stopped && (resident->len || started < run->blocks_run)) {
    start_blocks(machine, resident, &started);
    fruitless++;
    for (guint i = 0; i < resident->len && !machine->stopped;) {
      Block *block = resident->pdata[i];
      run_slice(machine, block);
      if (block->live_warps) {
        i++;
        continue;
      }
      g_ptr_array_remove_index(resident, i);
      fruitless = 0;
    }
    if (fruitless > SAMPLE_PATIENCE && run->blocks_run < run->blocks_in_grid)
      machine_stop(machine, PTX_RUN_LIMIT, 0,
                   "the sample of blocks seems to wait for blocks that are not in it");
  }
}
