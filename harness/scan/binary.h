// Finds the PTX in objects, archives, libraries, executables, fat binaries and cubins.
//
// It searches the bytes for fat binaries, cubins and PTX as plain text, and so need not know the
// format around them. It needs no tool of CUDA's: many installations lack cuobjdump.
#pragma once

#include "harness/record/cubin.h"
#include <glib.h>

typedef struct {
  unsigned with_ptx;     // Texts of PTX.
  unsigned machine_only; // Pieces of code with no PTX for their architecture.
  unsigned unreadable;   // Those that are damaged or too large, or could not be decompressed.
} BinaryTally;

// How ptxas made a cubin. All zero if the cubin does not say, or if there is none.
typedef struct {
  char release[16]; // "12.8"
  bool unoptimised;
} BuiltBy;

// `built_by` is for the machine code that comes with the PTX.
typedef void BinaryTaker(const char *ptx, BuiltBy built_by, void *data);

// Whether a file that starts so is of a kind that may hold GPU code.
bool binary_is_known(Slice file);
BuiltBy binary_built_by(Slice cubin);
// Calls `take` for each text of PTX. Stops early if warpdiff is interrupted.
BinaryTally binary_find_ptx(Slice file, BinaryTaker *take, void *data);
