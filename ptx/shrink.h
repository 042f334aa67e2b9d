// Smaller versions of a module, for a reducer to try. Each is one edit, followed by the removal of
// all that the def-use graph then shows to be dead. So deleting every store but one leaves the
// slice of that store, and bypassing the instructions before it ends at the first value that is
// wrong.
#pragma once

#include "ptx/module.h"

typedef enum {
  // Delete `size` of the instructions with effects, such as stores, barriers and branches.
  PTX_DELETE_EFFECTS,
  PTX_BYPASS,  // Give an instruction's readers one of its operands.
  PTX_CONSTANT // Give them 0 or 1.
} PtxEditKind;

typedef struct {
  PtxEditKind kind;
  unsigned first, size; // For a deletion, among the effects.
  const PtxStatement *statement;
  unsigned choice; // The operand, or the constant.
} PtxEdit;

// Of PtxEdit, the boldest first. They borrow the module.
GArray *ptx_list_edits(const PtxModule *module, PtxEditKind kind);
// The kernel and what it reaches. `edit` may be NULL, to remove only what is dead already.
// NULL if the result would read a register that nothing writes.
char *ptx_shrink(const PtxModule *module, const char *kernel, const PtxEdit *edit);
