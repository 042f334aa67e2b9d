// One way through a function to some of its statements, cut down to what decides their operands.
//
//      ld.global.u32 a, [p];       PTX_STEP_INPUT
//      and.b32 b, a, 255;          PTX_STEP_COMPUTE
//      setp.eq.u32 q, a, 7;        PTX_STEP_COMPUTE
//      @q bra DONE;                PTX_STEP_BRANCH, not taken: it stays, since it tests `a`
//      neg.s32 n, b;               PTX_STEP_COMPUTE, wanted
//
// The way passes through each loop at most once. So every set of inputs that gets to its end gives
// the wanted statements operands that the function can give them too, if memory may hold anything.
// Branches that share no input with those operands are left out, and taken to be passable.
#pragma once

#include "ptx/values.h"

typedef enum {
  PTX_STEP_COMPUTE,   // Its results depend on its operands alone.
  PTX_STEP_PARAMETER, // It loads a parameter of the kernel.
  PTX_STEP_INPUT,     // Its results may be anything: a load, an atomic, a matrix product.
  PTX_STEP_SHUFFLE,   // Its result is its operand, as if all lanes had the same.
  PTX_STEP_STORE,
  PTX_STEP_BRANCH, // The way goes on only if the guard is as `taken` says.
  PTX_STEP_MERGE,  // Other ways give `reg` other values here, which an assembler must allow for.
  PTX_STEP_UNKNOWN,
} PtxStepKind;

typedef struct {
  PtxStepKind kind;
  const PtxStatement *statement;
  const PtxVariable *reg;
  bool taken, wanted;
} PtxStep;

// Of PtxStep, in the order in which they run, and with no PTX_STEP_UNKNOWN. NULL if it cannot be
// told what feeds the statements, or if no one way passes them all.
GArray *ptx_trace(const PtxValues *values, const GPtrArray *wanted);
// Of PtxVariable: the registers that a step writes, with ptx_carry.
GPtrArray *ptx_step_results(const PtxStep *step);
// The offset in its parameter of what a PTX_STEP_PARAMETER loads.
gint64 ptx_step_offset(const PtxValues *values, const PtxStep *step);
