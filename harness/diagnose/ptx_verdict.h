// What the interpreter makes of the PTX of a build that fails on a GPU.
#pragma once

#include "harness/diagnose/failure.h"

typedef enum {
  PTX_VERDICT_OPEN,  // It cannot run the PTX, or is not sure of what the GPU got wrong.
  PTX_VERDICT_RIGHT, // It gets the right result, and is sure that the GPU's is not allowed.
  PTX_VERDICT_WRONG, // It gets the GPU's wrong result, or one that is undefined.
} PtxVerdict;

// Whether a GPU's run differs only where the interpreter's, which ended well, is open. Neither has
// been judged.
bool ptx_verdict_allows(const Result *interpreted, const Result *gpu);
// Whether lanes of one warp met at two instructions that PTX wants to be one. The interpreter goes
// on, but a GPU may hang or compute anything. The result has not been judged.
bool ptx_verdict_splits_warp(const Result *interpreted);
// `runner` is the GPU's, and the failure is not a compiler's.
bool ptx_verdict_find(const Failure *failure, const Runner *runner, PtxVerdict *verdict,
                      GError **error);
