// The special registers.
#include "ptx/interp/machine.h"

typedef enum {
  THREAD,
  BLOCK,
  BLOCK_SIZE,
  GRID_SIZE,
  LANE,
  LANE_MASK,
  WARP,
  DYNAMIC_SHARED,
  WORKSPACE,
  FIXED,
  UNKNOWN,
  CLOCK
} Source;

struct Special {
  const char *name, *selector;
  Source source;
  unsigned number; // An axis, a set of orders, a shift or a value.
};

// clang-format off
#define AXES(name, source) {name, ".x", source, 0}, {name, ".y", source, 1}, {name, ".z", source, 2}

static const Special specials[] = {
  AXES("%tid", THREAD), AXES("%ctaid", BLOCK), AXES("%ntid", BLOCK_SIZE), AXES("%nctaid", GRID_SIZE),
  {"%laneid", "", LANE, 0},
  {"%lanemask_eq", "", LANE_MASK, ORDER_EQUAL},
  {"%lanemask_lt", "", LANE_MASK, ORDER_LESS},
  {"%lanemask_le", "", LANE_MASK, ORDER_LESS | ORDER_EQUAL},
  {"%lanemask_gt", "", LANE_MASK, ORDER_GREATER},
  {"%lanemask_ge", "", LANE_MASK, ORDER_GREATER | ORDER_EQUAL},
  {"WARP_SZ", "", FIXED, WARP_SIZE},
  {"%dynamic_smem_size", "", DYNAMIC_SHARED, 0},
  // Cooperative groups find the grid's barrier here.
  {"%envreg1", "", WORKSPACE, 32}, {"%envreg2", "", WORKSPACE, 0},
  // They keep scratch space for large tiles here, which the interpreter lacks.
  {"%reserved_smem_offset_1", "", UNKNOWN, 0},
  {"%warpid", "", WARP, 0}, {"%nwarpid", "", UNKNOWN, 64},
  {"%smid", "", UNKNOWN, 0}, {"%nsmid", "", UNKNOWN, 1}, {"%gridid", "", UNKNOWN, 1},
  {"%clock", "", CLOCK, 0}, {"%clock_hi", "", CLOCK, 0}, {"%clock64", "", CLOCK, 0},
  {"%globaltimer", "", CLOCK, 0}, {"%globaltimer_lo", "", CLOCK, 0}, {"%globaltimer_hi", "", CLOCK, 0},
};
// clang-format on

const Special *special_find(const char *name, const char *selector) {
  for (size_t i = 0; i < G_N_ELEMENTS(specials); i++)
    if (g_str_equal(specials[i].name, name) && g_str_equal(specials[i].selector, selector))
      return &specials[i];
  return NULL;
}

bool special_is_clock(const Special *special) { return special->source == CLOCK; }

static guint32 lane_mask(unsigned lane, unsigned orders) {
  guint32 own = 1U << lane;
  guint32 mask = 0;
  if (orders & ORDER_LESS)
    mask |= own - 1;
  if (orders & ORDER_EQUAL)
    mask |= own;
  if (orders & ORDER_GREATER)
    mask |= ~(own | (own - 1));
  return mask;
}

Value special_value(const Special *special, const Thread *thread) {
  const Machine *machine = thread->machine;
  unsigned block[3];
  unsigned index[3];
  switch (special->source) {
  case THREAD:
    machine_locate(machine, thread->id, block, index);
    return value_exact(index[special->number]);
  case BLOCK:
    machine_locate(machine, thread->id, block, index);
    return value_exact(block[special->number]);
  case BLOCK_SIZE:
    return value_exact(machine->launch->block[special->number]);
  case GRID_SIZE:
    return value_exact(machine->launch->grid[special->number]);
  case LANE:
    return value_exact(thread->lane);
  case LANE_MASK:
    return value_exact(lane_mask(thread->lane, special->number));
  case WARP:
    return value_unknown(thread->warp->index);
  case DYNAMIC_SHARED:
    return value_exact(machine->launch->shared_bytes);
  case WORKSPACE:
    if (!machine->launch->cooperative)
      return value_unknown(0);
    return value_exact((guint32)(machine->grid_workspace >> special->number));
  case FIXED:
    return value_exact(special->number);
  default:
    return value_unknown(special->number);
  }
}
