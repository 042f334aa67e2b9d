// Which stage of a failing build is at fault, found by crossing front ends with assemblers.
//
// Say that `nvrtc | ptxas -O3` gives a wrong value. If the same PTX is right through `ptxas -O0`,
// ptxas is at fault. If it is wrong there too, ptxas may have a bug even at -O0, so the PTX is
// tried again with each result copied onto itself, which means the same. If that is wrong as well,
// and another front end's PTX is right, NVRTC is at fault. If no build is right, nobody is blamed.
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
