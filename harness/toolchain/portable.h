// Commands for other people's machines. Where one needs a file of the CUDA toolkit, as clang's do,
// it says $CUDA_HOME and not where the toolkit is here.
#pragma once

#include "harness/toolchain/toolchain.h"

// A line for sh that asks nvcc for CUDA_HOME, unless that is set.
#define PORTABLE_FIND_TOOLKIT                                                                      \
  ": \"${CUDA_HOME:=$(nvcc --dryrun -c any.cu 2>&1 | sed -n 's/^#. TOP=//p')}\""

// Adds what clang needs to compile a whole CUDA program with this machine's toolkit, and to link it
// if `links`.
void portable_add_toolkit(const Toolchain *clang, bool links, GStrvBuilder *words);
// The words as a line for sh. `tool`, which may be NULL, is the one that they run.
char *portable_command(const Toolchain *tool, const char *const *words);
// Whether such a line needs CUDA_HOME.
bool portable_needs_toolkit(const char *command);
// What CUDA_HOME stands for here.
char *portable_toolkit(const Toolchain *tool);
