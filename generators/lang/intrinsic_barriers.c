// Barriers with phases: mbarrier, which lies in shared memory, and named barriers. async.h has the
// rules.
#include "generators/lang/async.h"

#define MAX_COUNT 1024
#define MAX_BYTES 65536

typedef struct {
  unsigned agent;
  Event made;
  unsigned phase;                   // How many have ended.
  int64_t expected, pending, bytes; // Arrivals for each phase, and what this one still lacks.
  Event ends[2];                    // Of the last phase, and of the one before it.
  Clock gathered, released;         // What this phase will release, and what the last one did.
  Clock preceding;                  // What surely happens before this phase ends.
  Clock waits;                      // By thread: past its wait for the last phase.
  bool copying, copied;             // This phase has copies. The last had, and none has waited.
  bool is_passed;                   // Some warp has arrived at this named barrier without waiting.
} Barrier;

static void free_barriers(void *table) { g_hash_table_unref(*(GHashTable **)table); }

// A named barrier counts as one in a storage that no kernel has.
static Barrier *barrier_at(IntrinsicCall *x, IntrinsicAddress at) {
  static const char key = 0;
  GHashTable **table = intrinsic_state(x, &key, sizeof(GHashTable *), free_barriers);
  if (!*table)
    *table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  void *place = GSIZE_TO_POINTER((at.byte * KERNEL_MAX_THREADS + at.block) << 8 | at.ref);
  Barrier *barrier = g_hash_table_lookup(*table, place);
  if (!barrier) {
    barrier = g_new0(Barrier, 1);
    barrier->agent = order_new_agent(x);
    g_hash_table_insert(*table, place, barrier);
  }
  return barrier;
}

// Requires the thread to follow the end of the last phase, or with 1 of the one before.
static void require_end(IntrinsicCall *x, const Barrier *barrier, unsigned thread, unsigned back) {
  if (barrier->phase > back)
    intrinsic_require(x, order_follows(x, thread, barrier->ends[back]));
}

static void end_phase(IntrinsicCall *x, Barrier *barrier) {
  for (unsigned t = 0; t < kernel_threads(x->kernel); t++)
    intrinsic_require(x, barrier->preceding.of[t] >= barrier->waits.of[t]);
  order_release_agent(x, barrier->agent, &barrier->gathered);
  barrier->released = barrier->gathered;
  memset(&barrier->gathered, 0, sizeof(Clock));
  barrier->ends[1] = barrier->ends[0];
  barrier->ends[0] = order_event(x, barrier->agent);
  barrier->copied = barrier->copying;
  barrier->copying = false;
  barrier->pending = barrier->expected;
  barrier->phase++;
}

static void count_down(IntrinsicCall *x, Barrier *barrier, unsigned thread, Value arrivals,
                       int64_t bytes) {
  require_end(x, barrier, thread, 0);
  order_release(x, thread, &barrier->preceding);
  if (!intrinsic_require(x, arrivals <= (Value)barrier->pending))
    return;
  barrier->pending -= (int64_t)arrivals;
  barrier->bytes -= bytes;
  intrinsic_require(x, ABS(barrier->bytes) <= MAX_BYTES);
  if (barrier->pending == 0 && barrier->bytes == 0)
    end_phase(x, barrier);
}

// mbarrier

// Nothing else may touch its bytes from now on.
static void initialise(IntrinsicCall *x) {
  IntrinsicAddress at = intrinsic_address(x, 0, x->first);
  Barrier *barrier = barrier_at(x, at);
  Value count = x->operands[1][x->first];
  intrinsic_require(x, count >= 1 && count <= MAX_COUNT);
  intrinsic_store(x, at, x->first, 8, 0);
  order_hand_over(x, at, 8, ORDER_NOBODY);
  barrier->expected = barrier->pending = (int64_t)count;
  barrier->made = order_event(x, x->first);
}

static Barrier *use_mbarrier(IntrinsicCall *x, IntrinsicAddress at) {
  Barrier *barrier = barrier_at(x, at);
  intrinsic_require(x, barrier->expected && order_follows(x, x->first, barrier->made));
  return barrier;
}

static Barrier *own_mbarrier(IntrinsicCall *x) {
  return use_mbarrier(x, intrinsic_address(x, 0, x->first));
}

unsigned mbarrier_take_copies(IntrinsicCall *x, IntrinsicAddress at) {
  Barrier *barrier = use_mbarrier(x, at);
  if (!barrier->copying)
    order_count_unfinished(x, 1);
  barrier->copying = true;
  return barrier->agent;
}

void mbarrier_complete_copies(IntrinsicCall *x, IntrinsicAddress at, unsigned arrivals,
                              Value bytes) {
  count_down(x, barrier_at(x, at), x->first, arrivals, (int64_t)bytes);
}

typedef enum { ARRIVE_ONCE, ARRIVE_COUNTED, ARRIVE_EXPECTING } Arrival;

static void arrive(IntrinsicCall *x) {
  Barrier *barrier = own_mbarrier(x);
  Value arrivals = 1;
  int64_t expected_bytes = 0;
  if (x->variant[0] == ARRIVE_COUNTED)
    arrivals = x->operands[1][x->first];
  if (x->variant[0] == ARRIVE_EXPECTING)
    expected_bytes = (int64_t)x->operands[1][x->first];
  intrinsic_require(x, arrivals > 0);
  order_release(x, x->first, &barrier->gathered);
  count_down(x, barrier, x->first, arrivals, -expected_bytes);
}

static void pass_last_phase(IntrinsicCall *x, Barrier *barrier) {
  require_end(x, barrier, x->first, 1);
  order_acquire(x, x->first, &barrier->released);
  barrier->waits.of[x->first] = (uint16_t)(order_event(x, x->first).time + 1);
  if (barrier->copied)
    order_count_unfinished(x, -1);
  barrier->copied = false;
}

// Before any phase has ended, a wait for an odd one passes.
static void wait_for_parity(IntrinsicCall *x) {
  Barrier *barrier = own_mbarrier(x);
  intrinsic_require(x, x->operands[1][x->first] == (barrier->phase + 1) % 2);
  pass_last_phase(x, barrier);
}

// The phase that this statement arrived for must have ended with it.
static void require_ended_now(IntrinsicCall *x, const Barrier *barrier) {
  intrinsic_require(x, barrier->phase && barrier->ends[0].time == order_event(x, 0).time);
}

static void wait_for_own_phase(IntrinsicCall *x) {
  Barrier *barrier = own_mbarrier(x);
  require_ended_now(x, barrier);
  pass_last_phase(x, barrier);
}

// A wait that a wrong compiler has made endless traps after 2^24 tries.
#define POLL(first, test)                                                                          \
  "{ .reg .pred done; .reg .b32 tries; " first "mov.u32 tries, 0; again: " test                    \
  " @done bra over; add.u32 tries, tries, 1; setp.lt.u32 done, tries, 0x1000000; "                 \
  "@done bra again; trap; over: }"

static void add_barrier(IntrinsicRow row) {
  row.waits = true;
  row.host_support = intrinsic_support("host barriers");
  intrinsic_add(&row);
}

static void add_mbarriers(void) {
  const char *spaces = intrinsic_support("clang spaces");
  add_barrier((IntrinsicRow){"mbarrier.init", "mbarrier", .operands = "shared:u64 u32",
                             .needs = ASYNC_NEEDS, .evaluate = initialise,
                             .ptx = "mbarrier.init.shared.b64 [%0], %1;",
                             .clang = "__nvvm_mbarrier_init_shared(SHARED(long, %0), %1);",
                             .host = "phases_start(%0, %1);", .clang_support = spaces});
  add_barrier((IntrinsicRow){"mbarrier.arrive", "mbarrier", .operands = "shared:u64",
                             .needs = ASYNC_NEEDS, .evaluate = arrive,
                             .ptx = "{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }",
                             .clang = "__nvvm_mbarrier_arrive_shared(SHARED(long, %0));",
                             .host = "phases_change(%0, 1, 0);", .clang_support = spaces});
  add_barrier((IntrinsicRow){"mbarrier.arrive.count", "mbarrier", .operands = "shared:u64 u32",
                             .needs = BULK_NEEDS, .evaluate = arrive, .variant = {ARRIVE_COUNTED},
                             .ptx = "mbarrier.arrive.release.cta.shared::cta.b64 _, [%0], %1;",
                             .host = "phases_change(%0, %1, 0);"});
  add_barrier((IntrinsicRow){"mbarrier.arrive.expect_tx", "mbarrier", .operands = "shared:u64 u32",
                             .needs = BULK_NEEDS, .evaluate = arrive, .variant = {ARRIVE_EXPECTING},
                             .ptx = "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;",
                             .host = "phases_change(%0, 1, %1);"});
  add_barrier(
      (IntrinsicRow){"mbarrier.test_wait", "mbarrier", .operands = "shared:u64 u32",
                     .needs = ASYNC_NEEDS, .evaluate = wait_for_parity,
                     .ptx = POLL("", "mbarrier.test_wait.parity.shared.b64 done, [%0], %1;"),
                     .host = "phases_wait(%0, %1);"});
  add_barrier((IntrinsicRow){
      "mbarrier.try_wait", "mbarrier", .operands = "shared:u64 u32", .needs = BULK_NEEDS,
      .evaluate = wait_for_parity,
      .ptx = POLL("", "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1, 100;"),
      .host = "phases_wait(%0, %1);"});
  add_barrier(
      (IntrinsicRow){"mbarrier.arrive_and_wait", "mbarrier", .operands = "shared:u64",
                     .needs = ASYNC_NEEDS, .evaluate = arrive, .finish = wait_for_own_phase,
                     .ptx = POLL(".reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; ",
                                 "mbarrier.test_wait.shared.b64 done, [%0], state;"),
                     .host = "phases_meet(%0, true);"});
}

// Named barriers

static Barrier *named_barrier(IntrinsicCall *x) {
  Value number = x->operands[0][x->first];
  for (unsigned t = x->first; t < x->first + x->count; t++)
    intrinsic_require(x, x->operands[0][t] == number);
  intrinsic_require(x, number >= NAMED_BARRIER_FIRST && number <= NAMED_BARRIER_LAST);
  const unsigned *block = x->kernel->block;
  unsigned own_block = x->first / (block[0] * block[1] * block[2]);
  return barrier_at(x, (IntrinsicAddress){KERNEL_MAX_STORAGE, own_block, number});
}

static void arrive_by_name(IntrinsicCall *x) {
  Barrier *barrier = named_barrier(x);
  int64_t count = WARP_SIZE * (int64_t)(x->operands[1][x->first] + 1);
  if (barrier->pending == barrier->expected) // It is the first of its phase.
    barrier->pending = barrier->expected = count;
  intrinsic_require(x, barrier->expected == count);
  // PTX releases a barrier for warps that have ended, and does not say whether one that arrived
  // first then counts twice.
  barrier->is_passed |= !x->intrinsic->row.finish;
  if (barrier->is_passed)
    order_keep_threads(x);
  unsigned phase = barrier->phase;
  for (unsigned t = x->first; t < x->first + x->count; t++) {
    order_release(x, t, &barrier->gathered);
    count_down(x, barrier, t, 1, 0);
  }
  order_count_unfinished(x, WARP_SIZE);
  if (barrier->phase != phase)
    order_count_unfinished(x, -(int)count);
}

static void wait_by_name(IntrinsicCall *x) {
  const Barrier *barrier = named_barrier(x);
  require_ended_now(x, barrier);
  for (unsigned t = x->first; t < x->first + x->count; t++)
    order_acquire(x, t, &barrier->released);
}

#define THREADS "%A<32|64|96|128|160|192|224|256>"

static void add_named_barriers(void) {
  IntrinsicRow row = {"bar.arrive",
                      "named-barrier",
                      .operands = "u32 choice:8 choice:2",
                      .party = PARTY_WARP,
                      .needs = {.sm = 70},
                      .evaluate = arrive_by_name,
                      .ptx = "%B<bar|barrier>.arrive %0, " THREADS ";",
                      .host = "named_barrier(%0, " THREADS ", false);"};
  add_barrier(row);
  row.name = "bar.sync";
  row.finish = wait_by_name;
  row.ptx = "%B<bar|barrier>.sync %0, " THREADS ";";
  row.host = "named_barrier(%0, " THREADS ", true);";
  add_barrier(row);
}

void intrinsic_add_barriers(void) {
  add_mbarriers();
  add_named_barriers();
}
