// Finds the PTX in objects, archives, libraries, executables, fat binaries and cubins.
//
// It searches the bytes for fat binaries and for PTX as plain text, and so need not know the format
// around them. It needs no tool of CUDA's: cuobjdump is missing from many installations.
#pragma once

#include "harness/record/cubin.h"
#include <glib.h>

typedef struct {
  unsigned with_ptx;     // Fat binaries, cubins and texts that gave PTX.
  unsigned machine_only; // Those with code, but no PTX.
  unsigned unreadable;   // Those that are damaged or too large, or could not be decompressed.
} BinaryTally;

typedef void BinaryTaker(const char *ptx, void *data);

// Whether a file that starts so is of a kind that may hold GPU code.
bool binary_is_known(Slice file);
// Calls `take` for each text of PTX. Stops early if warpdiff is interrupted.
BinaryTally binary_find_ptx(Slice file, BinaryTaker *take, void *data);
