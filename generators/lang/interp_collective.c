// Barriers and collectives.
//
// The rules are stricter than CUDA's: every thread that a barrier or a mask counts on must be at
// the same statement in the same trip of each loop, and may not have returned.
#include "generators/lang/machine.h"

static void require_whole_blocks(Machine *m, const Node *node, const Mask *mask) {
  for (unsigned t = 0; t < m->threads; t++)
    if (mask[t] != mask[t - t % m->block_size])
      machine_refuse(m, node, HAZARD_ABSENT);
}

// Where lanes with other masks arrive too, the guide leaves open whether a vote sees them.
static bool must_be_alone(const Node *node) {
  return node->kind == NODE_COLLECTIVE && node->collective >= COLLECTIVE_BALLOT &&
         node->collective <= COLLECTIVE_MATCH_ALL;
}

// The active lanes of the warp that starts at `first`: all, or those that name the same mask.
static Value lanes_with(const Machine *m, const Mask *mask, const Value *masks, unsigned t,
                        bool all) {
  unsigned first = machine_warp(m, t);
  unsigned size = MIN(WARP_SIZE, m->block_size - first % m->block_size);
  Value lanes = 0;
  for (unsigned lane = 0; lane < size; lane++)
    lanes |= (Value)(mask[first + lane] && (all || masks[first + lane] == masks[t])) << lane;
  return lanes;
}

// Whether the thread before is active, in the same warp, and names the same mask.
static bool like_previous(const Machine *m, const Mask *mask, const Value *masks, unsigned t) {
  return t != machine_warp(m, t) && mask[t - 1] && masks[t - 1] == masks[t];
}

// Each thread's mask, or NULL if one is not exactly the lanes that arrive with it.
static Value *agreed_masks(Machine *m, const Node *node, const Mask *mask) {
  g_autofree Value *masks = machine_evaluate(m, node->kids[0], mask);
  EACH_ACTIVE(t) {
    if (!like_previous(m, mask, masks, t) &&
        masks[t] != lanes_with(m, mask, masks, t, must_be_alone(node))) {
      machine_refuse(m, node, HAZARD_ABSENT);
      return NULL;
    }
  }
  return g_steal_pointer(&masks);
}

// Only a barrier of a whole block or warp is trusted to order memory.
void machine_barrier(Machine *m, const Node *node, const Mask *mask) {
  machine_step(m, node);
  m->clock++;
  if (!node->count) {
    require_whole_blocks(m, node, mask);
    if (!memchr(mask, 0, m->threads))
      m->must_meet = false;
    EACH_ACTIVE(t) {
      m->block_met[t] = m->clock;
      if (t % m->block_size == 0)
        machine_share_clocks(m, t, m->block_size);
    }
    return;
  }
  g_autofree Value *masks = agreed_masks(m, node, mask);
  EACH_ACTIVE(t) {
    if (!masks || masks[t] != UINT32_MAX)
      continue;
    m->warp_met[t] = m->clock;
    if (t == machine_warp(m, t))
      machine_share_clocks(m, t, WARP_SIZE);
  }
}

// A lane whose source would lie outside its part of the warp reads its own value.
static Value source_lane(const Node *node, Value lane, Value n) {
  Value width = WARP_SIZE >> node->halvings, first = lane & -width, last = first + width - 1;
  if (node->collective == COLLECTIVE_SHUFFLE)
    return first | (n & (width - 1));
  if (node->collective == COLLECTIVE_UP && lane >= first + n)
    return lane - n;
  if (node->collective == COLLECTIVE_DOWN && lane + n <= last)
    return lane + n;
  if (node->collective == COLLECTIVE_BUTTERFLY && (lane ^ n) <= last)
    return lane ^ n;
  return lane;
}

static void shuffle(Machine *m, const Node *node, const Mask *mask, const Value *masks,
                    const Value *brought, Value *values) {
  g_autofree Value *n = machine_evaluate(m, node->kids[2], mask);
  EACH_ACTIVE(t) {
    unsigned first = machine_warp(m, t);
    Value source = source_lane(node, t - first, n[t]);
    if (n[t] >= WARP_SIZE || !(masks[t] >> source & 1))
      machine_refuse(m, node, HAZARD_ABSENT);
    else
      values[t] = brought[first + source];
  }
}

// Joins `count` values, or for a warp those of them that are in `lanes`.
static Value join(const Op *op, Value *brought, unsigned count, Value lanes) {
  unsigned i = (unsigned)__builtin_ctzll(lanes);
  Value result = brought[i];
  while (++i < count)
    if (lanes >> i % WARP_SIZE & 1)
      op_evaluate(op, (Value *[]){&result, &brought[i]}, (const Mask[]){1}, 1, &result);
  return result;
}

// The lanes that brought true, for a ballot, or the same value, for a match.
static Value poll(const Node *node, const Value *brought, Value lanes, Value own) {
  Value wanted = node->collective == COLLECTIVE_BALLOT ? 1 : own, found = 0;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++)
    if (lanes >> lane & 1 && brought[lane] == wanted)
      found |= (Value)1 << lane;
  if (node->collective == COLLECTIVE_MATCH_ALL && found != lanes)
    return 0;
  return found;
}

void machine_collective(Machine *m, const Node *node, const Mask *mask, Value *values) {
  bool of_warp = collective_has_mask(node->collective);
  g_autofree Value *brought = machine_evaluate(m, node->kids[of_warp], mask);
  const char *joins = collective_info[node->collective].joins;
  const Op *op = NULL;
  if (joins)
    op = op_get(joins, type_promoted(node->type, TYPE_U32));
  if (!of_warp) {
    require_whole_blocks(m, node, mask);
    for (unsigned t = 0; t < m->threads; t++)
      if (t % m->block_size)
        values[t] = values[t - 1];
      else
        values[t] = join(op, brought + t, m->block_size, UINT32_MAX);
    return;
  }
  g_autofree Value *masks = agreed_masks(m, node, mask);
  if (!masks)
    return;
  if (collective_shuffles(node->collective)) {
    shuffle(m, node, mask, masks, brought, values);
    return;
  }
  EACH_ACTIVE(t) {
    Value *warp = brought + machine_warp(m, t);
    if (node->collective != COLLECTIVE_MATCH_ANY && like_previous(m, mask, masks, t))
      values[t] = values[t - 1];
    else if (op)
      values[t] = join(op, warp, WARP_SIZE, masks[t]);
    else
      values[t] = poll(node, warp, masks[t], brought[t]);
  }
}
