// Collectives of a warp. A lane waits until all in its mask that have not exited wait too, with
// the same opcode and mask. Then the last to come computes the results of all.
#include "ptx/interp/warp.h"

void warp_check_aligned(Thread *thread, const Thread *first) {
  const PtxStatement *own = thread->waits_at->statement, *other = first->waits_at->statement;
  if (own == other)
    return;
  PtxFinding *finding =
      findings_add(thread, PTX_FINDING_DIVERGENT_BARRIER, own->line, other->line,
                   "%s meets another such instruction in the same warp", own->instruction.opcode);
  if (finding)
    machine_locate(thread->machine, first->id, finding->other.block, finding->other.thread);
}

static void try_to_meet(Warp *warp, const Thread *thread) {
  guint32 lanes = thread->waits_for & warp->live;
  if (lanes & ~warp->at_collective)
    return;
  FOR_LANES(lane, lanes) {
    const Thread *other = &warp->threads[lane];
    if (other->waits_at->form != thread->waits_at->form || (other->waits_for & warp->live) != lanes)
      return;
  }
  if (thread->waits_at->form->has[WORD_ALIGNED])
    FOR_LANES(lane, lanes) { warp_check_aligned(&warp->threads[lane], thread); }
  thread->collective(warp, lanes);
  race_meet(warp, lanes);
  warp->at_collective &= ~lanes;
  warp->ready |= lanes;
}

void warp_after_exit(Warp *warp) {
  FOR_LANES(lane, warp->at_collective) {
    if (warp->at_collective >> lane & 1)
      try_to_meet(warp, &warp->threads[lane]);
  }
}

void warp_meet(Thread *thread, const Op *op, guint32 mask, Collective *collective) {
  guint32 own = 1U << thread->lane;
  if (!(mask & own)) {
    findings_stop(thread, PTX_RUN_FAULT, PTX_FINDING_BAD_MASK, op->statement->line, 0,
                  "%s runs in lane %u, which is not in its mask 0x%08x",
                  op->statement->instruction.opcode, thread->lane, mask);
    return;
  }
  schedule_wait(thread, op);
  thread->waits_for = mask;
  thread->collective = collective;
  thread->warp->at_collective |= own;
  try_to_meet(thread->warp, thread);
}

// The mask is the last source.
static void meet(Thread *thread, const Op *op, Collective *collective) {
  guint32 mask = (guint32)decision_read(thread, op, &op->sources[op->source_count - 1], "a mask");
  warp_meet(thread, op, mask, collective);
}

// Reads each lane's first source. Returns a zero that depends on them all.
static Value gather(const Warp *warp, guint32 lanes, Value values[WARP_SIZE]) {
  Value all = {0};
  FOR_LANES(lane, lanes) {
    values[lane] = warp_source(warp, lane, 0);
    value_depend(&all, &values[lane]);
  }
  return all;
}

// The lane to read, or -1 if that is out of range.
static int lane_to_read(const Form *form, int lane, guint64 b, guint64 c) {
  int given = (int)(b & 31);
  int segment = (int)(c >> 8 & 31);
  int bound = (lane & segment) | ((int)(c & 31) & ~segment);
  if (form->has[WORD_UP])
    return lane - given >= bound ? lane - given : -1;
  int wanted = (lane & segment) | (given & ~segment);
  if (form->has[WORD_DOWN])
    wanted = lane + given;
  if (form->has[WORD_BFLY])
    wanted = lane ^ given;
  return wanted <= bound ? wanted : -1;
}

static void shuffle_all(Warp *warp, guint32 lanes) {
  Value values[WARP_SIZE];
  gather(warp, lanes, values);
  FOR_LANES(lane, lanes) {
    Value b = value_masked(warp_source(warp, lane, 1), 0x1f);
    Value c = value_masked(warp_source(warp, lane, 2), 0x1f1f);
    int from = lane_to_read(warp_op(warp, lanes)->form, (int)lane, b.bits, c.bits);
    Value in_range = value_exact(from >= 0);
    value_depend(&in_range, &b);
    value_depend(&in_range, &c);
    Value result = values[lane];
    if (from >= 0)
      result = lanes >> from & 1 ? values[from] : value_unknown(0);
    result.marks &= ~(unsigned)MARK_PRODUCT;
    value_depend(&result, &in_range);
    warp_give(warp, lane, 0, result);
    warp_give(warp, lane, 1, in_range);
  }
}

static void vote_all(Warp *warp, guint32 lanes) {
  const Form *form = warp_op(warp, lanes)->form;
  Value votes[WARP_SIZE];
  Value result = gather(warp, lanes, votes);
  Value ballot = {0};
  FOR_LANES(lane, lanes) { value_insert(&ballot, votes[lane], lane, 1); }
  bool some_true = ballot.bits & ~ballot.open;
  bool some_false = lanes & ~ballot.bits & ~ballot.open;
  if (form->has[WORD_ALL])
    result.bits = ballot.bits == lanes;
  else if (form->has[WORD_ANY])
    result.bits = ballot.bits != 0;
  else if (form->has[WORD_UNI])
    result.bits = ballot.bits == 0 || ballot.bits == lanes;
  else
    result = ballot;
  if ((form->has[WORD_ALL] && some_false) || (form->has[WORD_ANY] && some_true))
    result = value_exact(result.bits);
  FOR_LANES(lane, lanes) { warp_give(warp, lane, 0, result); }
}

static void match_all(Warp *warp, guint32 lanes) {
  Value values[WARP_SIZE];
  Value result = gather(warp, lanes, values);
  FOR_LANES(lane, lanes) {
    result.bits = 0;
    FOR_LANES(other, lanes) {
      result.bits |= (guint64)(values[other].bits == values[lane].bits) << other;
    }
    if (warp_op(warp, lanes)->form->has[WORD_ALL]) {
      Value same = result;
      same.bits = result.bits == lanes;
      result.bits *= same.bits;
      warp_give(warp, lane, 1, same);
    }
    warp_give(warp, lane, 0, result);
  }
}

static guint64 reduce_two(const Form *form, guint64 a, guint64 b) {
  if (form->has[WORD_ADD])
    return a + b;
  if (form->has[WORD_AND])
    return a & b;
  if (form->has[WORD_OR])
    return a | b;
  if (form->has[WORD_XOR])
    return a ^ b;
  bool is_less = integer_of(form->types[0], a, 32) < integer_of(form->types[0], b, 32);
  return is_less == form->has[WORD_MIN] ? a : b;
}

static void reduce_all(Warp *warp, guint32 lanes) {
  Value values[WARP_SIZE];
  Value result = gather(warp, lanes, values);
  result.bits = warp_source(warp, (unsigned)__builtin_ctz(lanes), 0).bits;
  FOR_LANES(lane, lanes & (lanes - 1)) {
    result.bits = reduce_two(warp_op(warp, lanes)->form, result.bits, values[lane].bits);
  }
  FOR_LANES(lane, lanes) { warp_give(warp, lane, 0, result); }
}

// PTX promises only the same leader each time. As with the order of threads, the predicate is not
// marked: kernels elect a lane to do what any lane could.
static void elect_all(Warp *warp, guint32 lanes) {
  unsigned leader = (unsigned)__builtin_ctz(lanes);
  FOR_LANES(lane, lanes) {
    warp_give(warp, lane, 0, value_unknown(leader));
    warp_give(warp, lane, 1, value_exact(lane == leader));
  }
}

void warp_synchronise(Warp *warp, guint32 lanes) {
  Meeting meeting = {0};
  race_arrive(&meeting, warp, lanes);
  race_depart(&meeting, warp, lanes);
  race_clear_meeting(&meeting);
}

static void shuffle(Thread *thread, const Op *op) { meet(thread, op, shuffle_all); }
static void vote(Thread *thread, const Op *op) { meet(thread, op, vote_all); }
static void match(Thread *thread, const Op *op) { meet(thread, op, match_all); }
static void reduce(Thread *thread, const Op *op) { meet(thread, op, reduce_all); }
static void elect(Thread *thread, const Op *op) { meet(thread, op, elect_all); }
static void synchronise(Thread *thread, const Op *op) { meet(thread, op, warp_synchronise); }

// It waits until the other lanes have come as far as they can.
static void ask_activemask(Thread *thread, const Op *op) {
  schedule_wait(thread, op);
  thread->warp->at_activemask |= 1U << thread->lane;
}

// The mask is known only if the whole warp is at the instruction.
void warp_answer_activemask(Warp *warp) {
  FOR_LANES(lane, warp->at_activemask) {
    guint32 together = 0;
    FOR_LANES(other, warp->at_activemask) {
      if (warp->threads[other].waits_at == warp->threads[lane].waits_at)
        together |= 1U << other;
    }
    warp_give(warp, lane, 0,
              together == warp->live ? value_exact(together) : value_unknown(together));
  }
  warp->ready |= warp->at_activemask;
  warp->at_activemask = 0;
}

const Row warp_rows[] = {
    ROW("shfl", "sync up|down|bfly|idx b32", "T|=Tnnm", shuffle),
    ROW("vote", "sync all|any|uni pred", "p=pm", vote),
    ROW("vote", "sync ballot b32", "T=pm", vote),
    ROW("match", "any sync b32|b64", "n=Tm", match),
    ROW("match", "all sync b32|b64", "n|=Tm", match),
    ROW("redux", "sync add|min|max u32|s32", "T=Tm", reduce),
    ROW("redux", "sync and|or|xor b32", "T=Tm", reduce),
    ROW("elect", "sync", "n|=m", elect),
    ROW("bar", "warp sync", "m", synchronise),
    ROW("activemask", "b32", "T=", ask_activemask),
    {0},
};
