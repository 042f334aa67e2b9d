// The oracle. It runs a checked kernel's whole grid, one operation across all threads at a time
// under a mask, and either gives the one right answer or refuses the kernel.
#pragma once

#include "generators/lang/kernel.h"

typedef struct {
  const Node *store; // NULL for an element that keeps its poison.
  unsigned thread;
} Writer;

// Points into the kernel's tree, so the kernel must outlive it.
typedef struct {
  // The HAZARD_* met, and for each Node that met some, its own. Only without any is the rest valid.
  unsigned hazards;
  GHashTable *undefined;
  Value *outputs[KERNEL_MAX_STORAGE];  // By storage: count * width values, or NULL.
  Writer *writers[KERNEL_MAX_STORAGE]; // By storage: count of them, or NULL.
  char *printed;                       // The lines, sorted.
  GHashTable *trace;                   // If asked for: by expression, each thread's last value.
  GPtrArray *cells;                    // What the wide values among those point to.
} Answer;

Answer *interp_run(const Kernel *kernel, bool trace);
// Frees the writers, which are most of its memory and are needed only for a wrong result.
void answer_drop_writers(Answer *answer);
void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

// A kernel with its answer. Owns both.
typedef struct {
  Kernel *kernel;
  Answer *answer;
} Generated;

// Takes the kernel. NULL if the checker or the interpreter refuses it.
Generated *generated_new(Kernel *kernel);
void generated_free(Generated *generated);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Generated, generated_free)

// Rewrites the operations that are undefined on the kernel's inputs, and no others, until there
// are none. Takes the kernel. NULL if it has a fault that no rewrite mends.
Generated *interp_repair(Kernel *kernel);

// Threads print in any order, so printed text is compared with its lines sorted.
char *interp_sort_lines(const char *text);
