// The tables of collectives and atomics. prelude_clang.cuh and prelude_host.cuh define each.
#include "generators/lang/collective.h"

const CollectiveInfo collective_info[COLLECTIVE_COUNT] = {
    [COLLECTIVE_SHUFFLE] = {"__shfl_sync", TYPES_NUMBER, TYPE_VOID, NULL, 0},
    [COLLECTIVE_UP] = {"__shfl_up_sync", TYPES_NUMBER, TYPE_VOID, NULL, 0},
    [COLLECTIVE_DOWN] = {"__shfl_down_sync", TYPES_NUMBER, TYPE_VOID, NULL, 0},
    [COLLECTIVE_BUTTERFLY] = {"__shfl_xor_sync", TYPES_NUMBER, TYPE_VOID, NULL, 0},
    [COLLECTIVE_BALLOT] = {"__ballot_sync", TYPES(BOOL), TYPE_U32, NULL, 0},
    [COLLECTIVE_ALL] = {"__all_sync", TYPES(BOOL), TYPE_BOOL, "and", 0},
    [COLLECTIVE_ANY] = {"__any_sync", TYPES(BOOL), TYPE_BOOL, "or", 0},
    [COLLECTIVE_MATCH_ANY] = {"__match_any_sync", TYPES_INT, TYPE_U32, NULL, 0},
    [COLLECTIVE_MATCH_ALL] = {"__match_all_sync", TYPES_32, TYPE_U32, NULL, 0},
    [COLLECTIVE_ADD] = {"__reduce_add_sync", TYPES(U32), TYPE_VOID, "add", 80},
    [COLLECTIVE_MIN] = {"__reduce_min_sync", TYPES_32, TYPE_VOID, "min", 80},
    [COLLECTIVE_MAX] = {"__reduce_max_sync", TYPES_32, TYPE_VOID, "max", 80},
    [COLLECTIVE_AND] = {"__reduce_and_sync", TYPES(U32), TYPE_VOID, "and", 80},
    [COLLECTIVE_OR] = {"__reduce_or_sync", TYPES(U32), TYPE_VOID, "or", 80},
    [COLLECTIVE_XOR] = {"__reduce_xor_sync", TYPES(U32), TYPE_VOID, "xor", 80},
    [COLLECTIVE_BLOCK_COUNT] = {"__syncthreads_count", TYPES(BOOL), TYPE_I32, "add", 0},
    [COLLECTIVE_BLOCK_ALL] = {"__syncthreads_and", TYPES(BOOL), TYPE_BOOL, "and", 0},
    [COLLECTIVE_BLOCK_ANY] = {"__syncthreads_or", TYPES(BOOL), TYPE_BOOL, "or", 0},
};

const AtomicInfo atomic_info[ATOMIC_COUNT] = {
    [ATOMIC_ADD] = {"atomicAdd", TYPES_32 | TYPES(U64), "add"},
    [ATOMIC_SUB] = {"atomicSub", TYPES_32, "sub"},
    [ATOMIC_MIN] = {"atomicMin", TYPES_INT, "min"},
    [ATOMIC_MAX] = {"atomicMax", TYPES_INT, "max"},
    [ATOMIC_AND] = {"atomicAnd", TYPES_32 | TYPES(U64), "and"},
    [ATOMIC_OR] = {"atomicOr", TYPES_32 | TYPES(U64), "or"},
    [ATOMIC_XOR] = {"atomicXor", TYPES_32 | TYPES(U64), "xor"},
    [ATOMIC_INC] = {"atomicInc", TYPES(U32), NULL},
    [ATOMIC_DEC] = {"atomicDec", TYPES(U32), NULL},
};

Type collective_result(Collective kind, Type brought) {
  if (collective_info[kind].result == TYPE_VOID)
    return brought;
  return collective_info[kind].result;
}
