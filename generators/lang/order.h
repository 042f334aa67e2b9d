// For the evaluators of intrinsics: which accesses a thread is sure to come after.
//
// Time ticks at each barrier and intrinsic. Each thread has a Clock, which says for every other up
// to when it follows that one's accesses. A thread that signals releases its clock into another,
// and one that waits acquires that.
//
// An asynchronous copy is carried out at once, but its bytes are then handed to an agent, which is
// no thread: they count as that agent's write. So in
//
//   cp.async(&s0[t], &in0[t]);   v0 = s0[t];   cp.async.wait_all();
//
// the copy hands s0[t] to ORDER_NOBODY, whom no thread follows, and the load is refused as a race.
// The wait would have handed it back to the thread. Each barrier in memory or with a name is an
// agent too, and only those follow it who have waited for it, or for a thread that has.
#pragma once

#include "generators/lang/intrinsic.h"

#define ORDER_MAX_AGENTS 256
#define ORDER_NOBODY (KERNEL_MAX_THREADS + ORDER_MAX_AGENTS)

// By thread and then by agent: what it did before this time is followed.
typedef struct Clock {
  uint16_t of[ORDER_NOBODY];
} Clock;

// What a thread or an agent did at a time.
typedef struct {
  unsigned who;
  uint16_t time;
} Event;

Event order_event(const IntrinsicCall *x, unsigned who); // At this statement.
// Refuses the kernel and returns ORDER_NOBODY if there are too many.
unsigned order_new_agent(IntrinsicCall *x);
bool order_follows(const IntrinsicCall *x, unsigned thread, Event event);
// Adds to a clock all that the thread follows, or has done before this statement.
void order_release(IntrinsicCall *x, unsigned thread, Clock *clock);
// Adds to a clock all that the agent has done up to and with this statement.
void order_release_agent(const IntrinsicCall *x, unsigned agent, Clock *clock);
void order_acquire(IntrinsicCall *x, unsigned thread, const Clock *clock);
// Makes those elements count as written now by a thread or an agent.
void order_hand_over(IntrinsicCall *x, IntrinsicAddress at, unsigned bytes, unsigned who);
// Counts what must be waited for, or with a negative number what has been. A kernel that ends with
// any left is refused.
void order_count_unfinished(IntrinsicCall *x, int change);
// No thread may end before this statement is over: a __syncthreads in all blocks must follow.
void order_keep_threads(IntrinsicCall *x);
