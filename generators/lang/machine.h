// The interpreter's state, for the interp*.c files alone.
#pragma once

#include "generators/lang/interp.h"

typedef uint8_t Mask; // One for each thread.

typedef struct Cell Cell;
typedef struct Objects Objects;

typedef struct Machine {
  const Kernel *kernel;
  Answer *answer;
  unsigned threads, block_size, steps, lines;
  Value *variables; // variable_count rows of `threads`.
  Mask *assigned;   // Likewise.
  unsigned *line_numbers;
  GString *printed;
  // By storage that can be written: its elements, with a copy for each thread or block that has
  // its own, and who last used each.
  Value *memory[KERNEL_MAX_STORAGE];
  Cell *cells[KERNEL_MAX_STORAGE];
  // The clock ticks at each barrier and intrinsic. By thread: when its block, and its whole warp,
  // last met.
  uint16_t clock, block_met[KERNEL_MAX_THREADS], warp_met[KERNEL_MAX_THREADS];
  Objects *objects;                     // NULL if the kernel has none.
  bool in_flight[KERNEL_MAX_VARIABLES]; // By variable: an intrinsic is still writing it.
  GSList *states;                       // What the evaluators of intrinsics keep.
  struct Clock *clocks;                 // By thread, or NULL. order.h explains these four.
  unsigned agents;
  int unfinished;
  bool must_meet;
} Machine;

#define EACH_ACTIVE(t)                                                                             \
  for (unsigned(t) = 0, end_ = m->threads; (t) < end_; (t)++)                                      \
    if (mask[t])

// interp.c
void machine_refuse(Machine *m, const Node *node, unsigned hazards); // Does nothing for 0.
void machine_step(Machine *m, const Node *node);
Value *machine_evaluate(Machine *m, const Node *node, const Mask *mask); // One for each thread.
void machine_assign(Machine *m, unsigned ref, const Value *values, const Mask *mask);
// Records the values of an expression, if a trace was asked for.
void machine_trace(Machine *m, const Node *node, const Mask *mask, const Value *values);
void machine_forget_locals(Machine *m, const Node *node);
void machine_print(Machine *m, const Node *node, const Mask *mask);
static inline Value *machine_variable(const Machine *m, unsigned ref) {
  return m->variables + (size_t)ref * m->threads;
}
// The number of lane 0 of the thread's warp.
static inline unsigned machine_warp(const Machine *m, unsigned thread) {
  return thread - thread % m->block_size % WARP_SIZE;
}

// interp_flow.c: runs a statement that no jump leaves, such as the body of a function.
void machine_run(Machine *m, const Node *body, const Mask *mask);

// interp_memory.c
void machine_open_memory(Machine *m);
void machine_close_memory(Machine *m);
void machine_load(Machine *m, const Node *node, const Mask *mask, Value *values);
void machine_store(Machine *m, const Node *node, const Mask *mask);
void machine_atomic(Machine *m, const Node *node, const Mask *mask);
// One thread's access to an element of the storage's memory, for which `node` is refused if it
// races. A write to `part` of the element needs the rest to have a value.
Value machine_read_element(Machine *m, const Node *node, unsigned ref, Value element, unsigned t);
void machine_note_write(Machine *m, const Node *node, unsigned ref, Value element, unsigned t,
                        bool part);
// The same for an atomic, which other threads may apply too if `kind` is the same.
void machine_note_update(Machine *m, const Node *node, unsigned ref, Value element, unsigned t,
                         uint16_t kind);
// Makes the element count as last written now, by that thread or agent.
void machine_hand_over(Machine *m, unsigned ref, Value element, unsigned who);

// interp_order.c
// Whether thread t comes after what a thread or an agent did at that time.
bool machine_follows(const Machine *m, unsigned t, unsigned who, uint16_t time);
// For a barrier of these threads: each now follows what any of them did.
void machine_share_clocks(Machine *m, unsigned first, unsigned count);

// interp_intrinsic.c
void machine_intrinsic(Machine *m, const Node *node, const Mask *mask);
void machine_close_intrinsics(Machine *m);

// interp_object.c
void machine_open_objects(Machine *m, const Mask *mask);
void machine_close_objects(Machine *m);
void machine_read(Machine *m, const Node *node, const Mask *mask, Value *values);
void machine_declare(Machine *m, const Node *node, const Mask *mask);
void machine_set(Machine *m, const Node *node, const Mask *mask);
void machine_capture(Machine *m, const Node *node, const Mask *mask);
void machine_invoke(Machine *m, const Node *node, const Mask *mask);
// Ends the block's objects and runs its guards, in each thread that made them, however it left.
void machine_end_block(Machine *m, const Node *block);

// interp_collective.c
void machine_barrier(Machine *m, const Node *node, const Mask *mask);
void machine_collective(Machine *m, const Node *node, const Mask *mask, Value *values);
