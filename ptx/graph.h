// The def-use graph of one function: which instructions give the values that each one reads.
//
//   0      mov.u32 x, 0;
//   1      mov.u32 x, 1;
//   2  L:  add.u32 y, x, 2;     x comes from 1 or 3, and never from 0
//   3      @p neg.s32 x, y;
//   4      @q bra L;
//
// It follows registers and the carry flag, not memory. An instruction that it does not know is
// taken to write its first operand, unless that is an address. A graph borrows its function.
#pragma once

#include "ptx/module.h"

typedef struct PtxGraph PtxGraph;

typedef struct {
  const PtxStatement **items;
  unsigned count;
} PtxStatements;

PtxGraph *ptx_graph_new(const PtxFunction *function);
void ptx_graph_free(PtxGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxGraph, ptx_graph_free)

// The register that `.cc` writes and that addc, subc and madc read.
extern const PtxVariable ptx_carry;

// How many of its operands, from the first, the instruction writes: 0 or 1.
unsigned ptx_result_count(const PtxInstruction *instruction);
// The statements whose value of `reg` may be the one that `reader` gets, in the order of the text.
// Where there are several, finding them takes time in proportion to the function's length.
GPtrArray *ptx_graph_writers(const PtxGraph *graph, const PtxStatement *reader,
                             const PtxVariable *reg);
// These take no search. Each list is borrowed, and in the order of the text.
PtxStatements ptx_graph_all_writers(const PtxGraph *graph, const PtxVariable *reg);
PtxStatements ptx_graph_all_readers(const PtxGraph *graph, const PtxVariable *reg);
PtxStatements ptx_graph_jumps(const PtxGraph *graph, const PtxStatement *label);
// Whether the statement after this one can run next.
bool ptx_falls_through(const PtxStatement *statement);
// Whether any instruction reads a register that this one writes.
bool ptx_graph_is_used(const PtxGraph *graph, const PtxInstruction *instruction);
// Whether the function reads a register that is no parameter, and that nothing writes.
bool ptx_graph_reads_unwritten(const PtxGraph *graph);
