// One kernel of a module that may hold many.
#pragma once

#include "ptx/module.h"

// The kernel alone, with the functions and variables that it reaches, and with no line information.
// NULL if the module does not define it.
char *ptx_isolate(const PtxModule *module, const char *kernel);

// What it takes to compare the memory that a module's code writes, whose types are not known.
typedef struct {
  bool floats;          // It computes with them.
  bool textures;        // Or surfaces.
  bool communicates;    // Threads may wait for each other through global memory.
  bool caches_loads;    // ld.global.nc, which promises that the kernel does not write there.
  bool shows_addresses; // What it writes may depend on where its code, variables or heap lie.
  unsigned store_bytes; // Of an element of its first store to global memory, or else 4.
} PtxSummary;

PtxSummary ptx_summarise(const PtxModule *module);

typedef struct {
  guint64 start, end;
} PtxRange;

// The module with a trap before each load that could see one of these ranges of global memory, and
// that follows a store with no barrier between.
char *ptx_guard_loads(const PtxModule *module, const PtxRange *ranges, unsigned count);
