// Which stage of a failing build is at fault.
//
// Say that `nvrtc | ptxas -O3` gives a wrong value on a GPU. If the interpreter gets the right one
// from the same PTX, ptxas is at fault. If it gets the same wrong one, or finds the PTX undefined,
// NVRTC is, provided that another front end's PTX is right. If none is, nobody is blamed.
//
// The interpreter cannot always tell: it may lack an instruction, or doubt the very bits that are
// wrong, and it runs no programs. Then ptxas is at fault if the PTX is right at another level, or
// for a generated kernel at -O0 once each result is copied onto itself. If it is not, either stage
// may be. The failure is filed under the front end, and its `levels` name both.
// A user's kernel always gets that try, since it may have more than one right result.
//
// Each takes a failure with its bad build and its result. The test needs an answer or a reference.
#pragma once

#include "harness/diagnose/failure.h"

// The first half of that alone. If it proves the assembler at fault it sets the tool and the stage,
// and also the good build if the same PTX passes through `ptxas`. Given NULL for that, it uses the
// assembler inside the front end.
bool blame_assembler(Failure *failure, const Toolchain *ptxas, const Runner *runner,
                     GError **error);

// All of it. The bad build becomes the plainest that fails in the same way. The tool stays NULL if
// no build gets the test right, so that its answer is the suspect.
bool blame_find(Failure *failure, const Runner *runner, GError **error);
// For a reduced test: also drops the flags that do not matter, and tries each level.
bool blame_refine(Failure *failure, const Runner *runner, GError **error);
