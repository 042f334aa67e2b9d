// Commands for other people's machines. Where one needs a file of the CUDA toolkit, as clang's do,
// it says $CUDA_HOME and not where the toolkit is here.
// The command asks nvcc for it, unless it is set.
#pragma once

#include "harness/toolchain/toolchain.h"

// Adds what clang needs to compile a whole CUDA program with this machine's toolkit, and to link it
// if `links`.
void portable_add_toolkit(const Toolchain *clang, bool links, GStrvBuilder *words);
// The words as a line for sh. `tool`, which may be NULL, is the one that they run.
char *portable_command(const Toolchain *tool, const char *const *words);
// Whether such a line needs CUDA_HOME.
bool portable_needs_toolkit(const char *command);
// What CUDA_HOME stands for here.
char *portable_toolkit(const Toolchain *tool);
