// Asynchronous copies: cp.async, and bulk copies to and from shared memory. order.h says how their
// bytes are kept from use until they have been waited for.
#include "generators/lang/async.h"

// A thread's copies are waited for in groups, and bulk copies have groups of their own.
typedef enum { QUEUE_PLAIN, QUEUE_BULK, QUEUE_COUNT } Queue;

// Bytes that a copy is still using.
typedef struct {
  IntrinsicAddress at;
  unsigned bytes, group;
} Held;

typedef struct {
  GArray *held[KERNEL_MAX_THREADS]; // By thread, oldest first.
  unsigned committed[KERNEL_MAX_THREADS];
} Groups;

static void clear_groups(void *data) {
  Groups *groups = data;
  for (unsigned t = 0; t < KERNEL_MAX_THREADS; t++)
    g_clear_pointer(&groups->held[t], g_array_unref);
}

static Groups *groups_of(IntrinsicCall *x, Queue queue) {
  static const char keys[QUEUE_COUNT] = {0};
  Groups *groups = intrinsic_state(x, &keys[queue], sizeof(Groups), clear_groups);
  if (!groups->held[x->first])
    groups->held[x->first] = g_array_new(FALSE, FALSE, sizeof(Held));
  return groups;
}

static void hold(IntrinsicCall *x, Queue queue, IntrinsicAddress at, unsigned bytes) {
  Groups *groups = groups_of(x, queue);
  const Held held = {at, bytes, groups->committed[x->first]};
  g_array_append_val(groups->held[x->first], held);
  order_hand_over(x, at, bytes, ORDER_NOBODY);
  order_count_unfinished(x, 1);
}

// Hands over what the thread's groups below `limit` hold.
static void release_groups(IntrinsicCall *x, Queue queue, int64_t limit, unsigned who) {
  GArray *all = groups_of(x, queue)->held[x->first];
  unsigned done = 0;
  for (; done < all->len && g_array_index(all, Held, done).group < limit; done++) {
    const Held *held = &g_array_index(all, Held, done);
    order_hand_over(x, held->at, held->bytes, who);
  }
  g_array_remove_range(all, 0, done);
  order_count_unfinished(x, -(int)done);
}

static void commit(IntrinsicCall *x) { groups_of(x, (Queue)x->variant[0])->committed[x->first]++; }

static void wait_for_groups(IntrinsicCall *x) {
  Queue queue = (Queue)x->variant[0];
  int64_t committed = groups_of(x, queue)->committed[x->first];
  release_groups(x, queue, committed - (int64_t)x->operands[0][x->first], x->first);
}

static void wait_for_all(IntrinsicCall *x) {
  commit(x);
  release_groups(x, QUEUE_PLAIN, INT64_MAX, x->first);
}

static void arrive_when_copied(IntrinsicCall *x) {
  IntrinsicAddress barrier = intrinsic_address(x, 0, x->first);
  release_groups(x, QUEUE_PLAIN, INT64_MAX, mbarrier_take_copies(x, barrier));
  mbarrier_complete_copies(x, barrier, 1, 0);
}

// From operand 1 to operand 0. Past `wanted` bytes, it writes zeros. Floats are left out, since
// their bits could become a NaN's.
static void copy_bytes(IntrinsicCall *x, unsigned size, unsigned alignment, Value wanted) {
  unsigned t = x->first, step = MIN(size, 8);
  IntrinsicAddress to = intrinsic_address(x, 0, t), from = intrinsic_address(x, 1, t);
  const Storage *source = &x->kernel->storage[from.ref];
  intrinsic_require_aligned(x, to, alignment);
  intrinsic_require_aligned(x, from, alignment);
  intrinsic_require(x, type_is_integer(x->kernel->storage[to.ref].type) && wanted <= size);
  intrinsic_require(x, source->kind != STORAGE_OUTPUT); // Which could change under the copy.
  for (unsigned done = 0; done < size; done += step) {
    Value value = intrinsic_load(x, intrinsic_offset(from, done), t, step);
    if (wanted <= done)
      value = 0;
    else if (wanted - done < step)
      value &= ((Value)1 << 8 * (wanted - done)) - 1;
    intrinsic_store(x, intrinsic_offset(to, done), t, step, value);
  }
}

typedef enum { SOURCE_WHOLE, SOURCE_SIZED, SOURCE_IGNORED } Source;

static void copy(IntrinsicCall *x) {
  unsigned size = (unsigned)x->variant[0];
  Value wanted = size;
  if (x->variant[1] == SOURCE_SIZED)
    wanted = x->operands[2][x->first];
  if (x->variant[1] == SOURCE_IGNORED && x->operands[2][x->first])
    wanted = 0;
  copy_bytes(x, size, size, wanted);
  hold(x, QUEUE_PLAIN, intrinsic_address(x, 0, x->first), size);
}

// Returns its size, or 0 if that is refused.
static unsigned copy_in_bulk(IntrinsicCall *x) {
  Value size = x->operands[2][x->first];
  if (!intrinsic_require(x, size && size % BULK_UNIT == 0 && size <= KERNEL_MAX_SHARED_BYTES))
    return 0;
  copy_bytes(x, (unsigned)size, BULK_UNIT, size);
  return (unsigned)size;
}

static void load_in_bulk(IntrinsicCall *x) {
  unsigned size = copy_in_bulk(x);
  IntrinsicAddress barrier = intrinsic_address(x, 3, x->first);
  order_hand_over(x, intrinsic_address(x, 0, x->first), size, mbarrier_take_copies(x, barrier));
  mbarrier_complete_copies(x, barrier, 0, size);
}

// Its source counts as written too, so that nothing changes it under the copy.
static void store_in_bulk(IntrinsicCall *x) {
  unsigned t = x->first, size = copy_in_bulk(x);
  IntrinsicAddress from = intrinsic_address(x, 1, t);
  for (unsigned done = 0; done < size; done += 8) {
    IntrinsicAddress at = intrinsic_offset(from, done);
    intrinsic_store(x, at, t, 8, intrinsic_load(x, at, t, 8));
  }
  hold(x, QUEUE_BULK, intrinsic_address(x, 0, t), size);
  hold(x, QUEUE_BULK, from, size);
}

// Rows

static void add_copies_of(int size, const char *cache) {
  const char *name = intrinsic_text("cp.async.%s.%d", cache, size);
  const char *start = intrinsic_text(
      "cp.async.%s.shared.global%%A<|.L2::64B|.L2::128B|.L2::256B> [%%0], [%%1], %d", cache, size);
  const char *host =
      intrinsic_text("__builtin_memset(%%0, 0, %d); __builtin_memcpy(%%0, %%1,", size);
  IntrinsicRow row = {
      name,
      "cp.async",
      .operands = "shared global choice:4",
      .needs = ASYNC_NEEDS,
      .evaluate = copy,
      .variant = {size, SOURCE_WHOLE},
      .ptx = intrinsic_text("%s;", start),
      .clang = intrinsic_text(
          "__nvvm_cp_async_%s_shared_global_%d(SHARED(void, %%0), GLOBAL(const void, %%1));", cache,
          size),
      .host = intrinsic_text("__builtin_memcpy(%%0, %%1, %d);", size),
      .clang_support = intrinsic_support("clang spaces")};
  intrinsic_add(&row);
  row.clang = row.clang_support = NULL;
  row.operands = "shared global u32 choice:4";

  row.name = intrinsic_text("%s.sized", name);
  row.variant[1] = SOURCE_SIZED;
  row.ptx = intrinsic_text("%s, %%2;", start);
  row.host = intrinsic_text("%s %%2);", host);
  intrinsic_add(&row);

  row.name = intrinsic_text("%s.ignored", name);
  row.variant[1] = SOURCE_IGNORED;
  row.ptx =
      intrinsic_text("{ .reg .pred ignored; setp.ne.u32 ignored, %%2, 0; %s, ignored; }", start);
  row.host = intrinsic_text("%s %%2 ? 0 : %d);", host, size);
  intrinsic_add(&row);
}

static void add_plain_copies(void) {
  for (int size = 4; size <= 16; size *= 2)
    add_copies_of(size, "ca");
  add_copies_of(16, "cg");
  intrinsic_add(&(IntrinsicRow){"cp.async.commit_group", "cp.async", .needs = ASYNC_NEEDS,
                                .evaluate = commit, .ptx = "cp.async.commit_group;",
                                .clang = "__nvvm_cp_async_commit_group();", .host = ";"});
  intrinsic_add(&(IntrinsicRow){"cp.async.wait_group", "cp.async", .operands = "imm:0-7",
                                .needs = ASYNC_NEEDS, .evaluate = wait_for_groups,
                                .ptx = "cp.async.wait_group %0;",
                                .clang = "__nvvm_cp_async_wait_group(%0);", .host = ";"});
  intrinsic_add(&(IntrinsicRow){"cp.async.wait_all", "cp.async", .needs = ASYNC_NEEDS,
                                .evaluate = wait_for_all, .ptx = "cp.async.wait_all;",
                                .clang = "__nvvm_cp_async_wait_all();", .host = ";"});
  intrinsic_add(&(IntrinsicRow){"cp.async.mbarrier.arrive", "cp.async", .operands = "shared:u64",
                                .waits = true, .needs = ASYNC_NEEDS, .evaluate = arrive_when_copied,
                                .ptx = "cp.async.mbarrier.arrive.noinc.shared.b64 [%0];",
                                .host = "phases_change(%0, 1, 0);",
                                .host_support = intrinsic_support("host barriers")});
}

// A bulk copy goes through another proxy than loads and stores do. Each comes with the fence that
// orders it after those, so that reduction cannot take that away.
#define PROXY_FENCE "fence.proxy.async; "

static void add_bulk_copies(void) {
  intrinsic_add(&(IntrinsicRow){
      "cp.async.bulk.load", "cp.async.bulk", .operands = "shared global u32 shared:u64",
      .waits = true, .needs = BULK_NEEDS, .evaluate = load_in_bulk,
      .ptx = PROXY_FENCE
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];",
      .host = "__builtin_memcpy(%0, %1, %2); phases_change(%3, 0, -(int)%2);",
      .host_support = intrinsic_support("host barriers")});
  intrinsic_add(&(IntrinsicRow){
      "cp.async.bulk.store", "cp.async.bulk", .operands = "global shared u32", .needs = BULK_NEEDS,
      .evaluate = store_in_bulk,
      .ptx = PROXY_FENCE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;",
      .host = "__builtin_memcpy(%0, %1, %2);"});
  intrinsic_add(&(IntrinsicRow){"cp.async.bulk.commit_group", "cp.async.bulk", .needs = BULK_NEEDS,
                                .evaluate = commit, .variant = {QUEUE_BULK},
                                .ptx = "cp.async.bulk.commit_group;", .host = ";"});
  intrinsic_add(&(IntrinsicRow){"cp.async.bulk.wait_group", "cp.async.bulk", .operands = "imm:0-7",
                                .needs = BULK_NEEDS, .evaluate = wait_for_groups,
                                .variant = {QUEUE_BULK}, .ptx = "cp.async.bulk.wait_group %0;",
                                .host = ";"});
}

void intrinsic_add_copies(void) {
  add_plain_copies();
  add_bulk_copies();
}
