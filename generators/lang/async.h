// What the files of asynchronous intrinsics share.
//
// The interpreter runs one order of the threads, in which each wait finds its barrier complete. Its
// rules make sure that every other order gives the same phases, so that none hangs:
//
//   - A thread that arrives for a phase follows the end of the phase before.
//   - So does one that waits for it, which would otherwise take the parity for an older phase's.
//   - A phase ends only after all waits for the phase before.
#pragma once

#include "generators/lang/order.h"

#define ASYNC_NEEDS ((OpNeeds){.sm = 80, .clang = 14, .cuda = 1105})
#define BULK_NEEDS ((OpNeeds){.sm = 90, .clang = 17, .cuda = 1200})
#define BULK_UNIT 16 // What the addresses and the size of a bulk copy are multiples of.

// The numbers of the named barriers that a kernel may use. The rest serve __syncthreads.
enum { NAMED_BARRIER_FIRST = 4, NAMED_BARRIER_LAST = 15 };

// intrinsic_barriers.c. The thread's copies to shared memory are part of the current phase of the
// barrier at that address, whose agent this returns. Call it before the next.
unsigned mbarrier_take_copies(IntrinsicCall *x, IntrinsicAddress at);
// For those copies: counts down arrivals and bytes, and releases nothing else.
void mbarrier_complete_copies(IntrinsicCall *x, IntrinsicAddress at, unsigned arrivals,
                              Value bytes);
