// What the files with a warp's collectives share. ops_warp.c says how lanes meet.
#pragma once

#include "ptx/interp/machine.h"

// The thread waits for the lanes of the mask.
void warp_meet(Thread *thread, const Op *op, guint32 mask, Collective *collective);
// For an .aligned instruction, at which the thread waits: `first` must wait at the very same one.
void warp_check_aligned(Thread *thread, const Thread *first);
// Orders the accesses that these lanes have made before those that they will make.
Collective warp_synchronise;

// These are for a Collective, whose lanes wait.

static inline const Op *warp_op(const Warp *warp, guint32 lanes) {
  return warp->threads[__builtin_ctz(lanes)].waits_at;
}

static inline Value warp_source(const Warp *warp, unsigned lane, unsigned index) {
  const Thread *thread = &warp->threads[lane];
  return thread_read(thread, &thread->waits_at->sources[index]);
}

static inline void warp_give(Warp *warp, unsigned lane, unsigned index, Value value) {
  Thread *thread = &warp->threads[lane];
  thread_write(thread, &thread->waits_at->results[index], value);
}
