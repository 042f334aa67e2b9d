// Barriers in shared memory, and bulk copies. A bulk copy is done at once, as a write by its
// thread, which a barrier may then release.
#include "ptx/interp/copies.h"

enum { COUNT_BITS = 21, BULK_UNIT = 16, BULK_PARTS = 2 };

// PTX does not give the layout of these in the barrier's eight bytes.
typedef struct {
  Target target;
  gint64 expected, pending, bytes; // Arrivals in each phase, and what this one still waits for.
  guint64 phase;                   // Its parity.
} Mbarrier;

static bool find_barrier(Thread *thread, const Op *op, const Operand *address, Mbarrier *barrier) {
  Target *target = &barrier->target;
  if (!memory_find(thread, op, op->form->space, access_address(thread, address), 8, true, target))
    return false;
  decision_make(thread, op, &target->address, "an address");
  return true;
}

static bool read_barrier(Thread *thread, const Op *op, const Operand *address, Mbarrier *barrier) {
  if (!find_barrier(thread, op, address, barrier))
    return false;
  Value state = memory_read(barrier->target.memory, barrier->target.offset, 8);
  state.origin = op->statement->line;
  decision_make(thread, op, &state, "a barrier");
  barrier->expected = sign_extend(state.bits, COUNT_BITS);
  barrier->pending = sign_extend(state.bits >> COUNT_BITS, COUNT_BITS);
  barrier->bytes = sign_extend(state.bits >> 2 * COUNT_BITS, COUNT_BITS);
  barrier->phase = state.bits >> 3 * COUNT_BITS;
  return true;
}

static void write_barrier(Mbarrier *barrier) {
  if (barrier->pending == 0 && barrier->bytes == 0) {
    barrier->phase ^= 1;
    barrier->pending = barrier->expected;
  }
  const gint64 counts[] = {barrier->bytes, barrier->pending, barrier->expected};
  guint64 state = barrier->phase;
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
    state = state << COUNT_BITS | ((guint64)counts[i] & low_mask(COUNT_BITS));
  memory_write(barrier->target.memory, barrier->target.offset, 8, value_exact(state));
}

static gint64 count_of(Thread *thread, const Op *op, unsigned source) {
  return (guint32)decision_read(thread, op, &op->sources[source], "a barrier");
}

static void initialise(Thread *thread, const Op *op) {
  Mbarrier barrier = {0};
  if (!find_barrier(thread, op, op->sources, &barrier))
    return;
  barrier.expected = barrier.pending = count_of(thread, op, 1);
  write_barrier(&barrier);
}

static void invalidate(Thread *thread, const Op *op) {
  Mbarrier barrier;
  if (find_barrier(thread, op, op->sources, &barrier))
    memory_write(barrier.target.memory, barrier.target.offset, 8, machine_unset(thread->machine));
}

static void publish(Thread *thread, Mbarrier *barrier) {
  race_fence(thread);
  race_release(thread, &barrier->target);
  write_barrier(barrier);
}

static void arrive(Thread *thread, const Op *op) {
  Mbarrier barrier;
  if (!read_barrier(thread, op, op->sources, &barrier))
    return;
  gint64 given = op->source_count > 1 ? count_of(thread, op, 1) : 1;
  if (op->form->has[WORD_EXPECT_TX]) {
    barrier.bytes += given;
    given = 1;
  }
  if (op->form->has[WORD_ARRIVE_DROP])
    barrier.expected -= given;
  barrier.pending -= given;
  thread_write(thread, op->results, value_exact(barrier.phase));
  publish(thread, &barrier);
}

// Without .noinc, the phase is first told to wait for this arrival too, so the count stays.
static void arrive_when_copied(Thread *thread, const Op *op) {
  memory_finish_copies(thread);
  Mbarrier barrier;
  if (!read_barrier(thread, op, op->sources, &barrier))
    return;
  if (op->form->has[WORD_NOINC])
    barrier.pending--;
  publish(thread, &barrier);
}

static void expect_bytes(Thread *thread, const Op *op) {
  Mbarrier barrier;
  if (!read_barrier(thread, op, op->sources, &barrier))
    return;
  barrier.bytes += count_of(thread, op, 1);
  write_barrier(&barrier);
}

// What an arrival gave is the parity of its phase too.
static void test_phase(Thread *thread, const Op *op) {
  Mbarrier barrier;
  if (!read_barrier(thread, op, op->sources, &barrier))
    return;
  bool is_over = ((guint64)count_of(thread, op, 1) & 1) != barrier.phase;
  thread_write(thread, op->results, value_exact(is_over));
  if (is_over)
    race_acquire(thread, &barrier.target);
  else
    schedule_poll(thread, op, &barrier.target, 0);
}

typedef struct {
  PtxSpace from, to;
} Route;

static bool copy_unit(Thread *thread, const Op *op, Value to, Value from, Route route) {
  Target source;
  Target destination;
  if (!memory_find(thread, op, route.from, from, BULK_UNIT, false, &source) ||
      !memory_find(thread, op, route.to, to, BULK_UNIT, true, &destination))
    return false;
  Value parts[BULK_PARTS];
  access_load(thread, op, &source, parts, BULK_PARTS);
  access_store(thread, op, &destination, parts, BULK_PARTS);
  return schedule_count(thread->machine, 1, op);
}

static bool copy_in_bulk(Thread *thread, const Op *op, Route route) {
  Value to = access_address(thread, &op->sources[0]);
  Value from = access_address(thread, &op->sources[1]);
  gint64 size = count_of(thread, op, 2);
  for (gint64 done = 0; done < size; done += BULK_UNIT) {
    if (!copy_unit(thread, op, to, from, route))
      return false;
    to.bits += BULK_UNIT;
    from.bits += BULK_UNIT;
  }
  return true;
}

static void store_in_bulk(Thread *thread, const Op *op) {
  copy_in_bulk(thread, op, (Route){PTX_SHARED, PTX_GLOBAL});
}

static void load_in_bulk(Thread *thread, const Op *op) {
  if (!copy_in_bulk(thread, op, (Route){PTX_GLOBAL, PTX_SHARED}))
    return;
  Mbarrier barrier;
  if (!read_barrier(thread, op, &op->sources[3], &barrier))
    return;
  barrier.bytes -= count_of(thread, op, 2);
  publish(thread, &barrier);
}

// clang-format off
#define WHERE " shared|shared::cta? b64"
#define WAIT "acquire|relaxed? cta|cluster?" WHERE

const Row mbarrier_rows[] = {
  ROW("mbarrier", "init" WHERE, "An", initialise),
  ROW("mbarrier", "inval" WHERE, "A", invalidate),
  ROW("mbarrier", "arrive|arrive_drop expect_tx? release|relaxed? cta|cluster?" WHERE, "T=An?", arrive),
  ROW("mbarrier", "expect_tx relaxed? cta|cluster?" WHERE, "An", expect_bytes),
  ROW("mbarrier", "test_wait|try_wait " WAIT, "p=ATn?", test_phase),
  ROW("mbarrier", "test_wait|try_wait parity " WAIT, "p=Ann?", test_phase),
  ROW("cp", "async bulk shared::cluster|shared::cta global mbarrier::complete_tx::bytes L2::cache_hint?",
      "AAnAl?", load_in_bulk),
  ROW("cp", "async bulk global shared::cta bulk_group", "AAn", store_in_bulk),
  ROW("cp", "async mbarrier arrive noinc?" WHERE, "A", arrive_when_copied),
  {0},
};
// clang-format on
