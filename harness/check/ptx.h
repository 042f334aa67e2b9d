// Reads PTX as text, and plants probes in it.
#pragma once

#include <glib.h>
#include <stdbool.h>

// "" for NULL.
char *ptx_text(GBytes *ptx);

typedef struct {
  char type[8]; // "u64", "f32", or "b8" for a struct.
  size_t size, align;
  bool array, pointer; // As it is declared. CUDA's own pointers are mostly plain u64.
} PtxParam;

// The names of the kernels that it defines.
GStrv ptx_entries(const char *ptx);
// PtxParam for each of a kernel's parameters.
GArray *ptx_params(const char *ptx, const char *entry);
// The block size that the kernel demands, as "128, 1, 1", or NULL.
char *ptx_required_block(const char *ptx, const char *entry);
// A kernel's name in C++, with its parameters if `params`. As it is, if it is not mangled.
char *ptx_demangle(const char *entry, bool params);

// What may let correct code give two answers.
typedef enum {
  PTX_FLOAT_MULTIPLY = 1 << 0, // So contraction may matter.
  PTX_FUSABLE = 1 << 1,        // A multiply with no rounding mode, which ptxas may fuse.
  PTX_APPROXIMATE = 1 << 2,
  PTX_ORDERED_ATOMIC = 1 << 3, // One whose effect depends on the order of threads.
  PTX_UNSTEADY = 1 << 4,       // Reads a clock, or where and with whom the thread runs.
  PTX_WARP = 1 << 5,           // Relies on which threads share a warp.
  PTX_PRIVATE_MEMORY = 1 << 6, // Shared, local or constant: no guard page surrounds it.
  PTX_READS_BACK = 1 << 7,     // A load follows a store with no barrier between.
  PTX_SHARED_MEMORY = 1 << 8,
  PTX_DIVIDES = 1 << 9,      // Integers, by a register.
  PTX_FITTED_GRID = 1 << 10, // Its library sizes the grid by the registers that the kernel needs.
} PtxTrait;

unsigned ptx_traits(const char *ptx);

// None of these changes what a correct kernel without ordered atomics gives.
typedef enum {
  PTX_UNPROBED,
  // Registers, local memory and shared memory start as zeros, or as another pattern.
  PTX_START_ZEROED,
  PTX_START_DIRTY,
  // Blocks take each other's places. So do threads, unless the code has PTX_WARP.
  PTX_MIRRORED,
  // Not a search for the user's bug: it stops ptxas -O0 from joining instructions.
  PTX_COPIED,
  PTX_PROBE_COUNT
} PtxProbe;

char *ptx_probe(const char *ptx, PtxProbe probe);
