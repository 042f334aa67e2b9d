// Patterns over the def-use graph of a function. docs/scan.md has the notation:
//
//   negated = neg.s32(parameter) | sub.s32(0, parameter)
//   match min.s32(min.s32(negated, _), _)
//
// A pattern never changes once it is read, and may be shared between threads.
#pragma once

#include "ptx/values.h"

typedef struct PtxPattern PtxPattern;

// `definitions` are read first, and may be "". Fails as ptx_parse does.
PtxPattern *ptx_pattern_parse(const char *definitions, const char *text, GError **error);
void ptx_pattern_free(PtxPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxPattern, ptx_pattern_free)

// Of guint64, borrowed: the numbers after `inputs`.
const GArray *ptx_pattern_inputs(const PtxPattern *pattern);
// False if no match can start at an instruction with this opcode.
bool ptx_pattern_may_start(const PtxPattern *pattern, const PtxInstruction *instruction);
// The statements that make up a match that starts at `root`, or NULL. It gives up after a fixed
// number of steps, so that scanning takes time in proportion to the text. *gave_up, unless that is
// NULL, says whether it did.
GPtrArray *ptx_pattern_match(const PtxPattern *pattern, const PtxValues *values,
                             const PtxStatement *root, bool *gave_up);
