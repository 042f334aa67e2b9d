// Cuts statements out of a function, with what feeds them (trace.h), as a kernel of their own.
//
// The kernel is PTX_CUT_KERNEL, for PTX_CUT_BLOCKS blocks of PTX_CUT_THREADS threads. It has no
// loops, and no instruction at which threads wait for each other. It takes the parameters of the
// kernel that it came from, since assemblers treat those in their own way, and then two pointers.
// Each points to columns that have a 64-bit word for each thread. The first is to its inputs, of
// which column 0 must be zeros. The second is to its outputs, which a thread leaves as they are if
// it does not get as far as the statements.
#pragma once

#include "ptx/values.h"

#define PTX_CUT_KERNEL "cut"
enum {
  PTX_CUT_BLOCKS = 2,
  PTX_CUT_THREADS = 32,
  PTX_CUT_ROWS = PTX_CUT_BLOCKS * PTX_CUT_THREADS,
  PTX_CUT_MOST_STEPS = 1000,
};

typedef struct {
  char *name; // In the function: "%r4", or "k_param_1+8".
  unsigned width;
  unsigned column;      // Or 0 if it is in a parameter:
  size_t param, offset; // which one, and where. It lies wholly inside.
} PtxCutInput;

typedef struct {
  char *text;
  GArray *inputs;      // Of PtxCutInput.
  unsigned columns;    // Of inputs.
  GArray *param_sizes; // Of size_t, without the two pointers.
  GPtrArray *outputs;  // The name in the function of the register that each column gets.
  GArray *constants;   // Of guint64: those that its instructions have.
  bool reads_position; // Such as %tid.x, so that threads differ in more than their inputs.
  bool reads_y;        // Such as %tid.y. Its blocks and threads may then lie along y instead of x.
} PtxCut;

// NULL if there is no trace, or one of more than PTX_CUT_MOST_STEPS steps. Its `.version` is higher
// than any assembler's, and must be lowered.
PtxCut *ptx_cut(const PtxValues *values, const GPtrArray *statements, const char *arch);
void ptx_cut_free(PtxCut *cut);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxCut, ptx_cut_free)
