// Questions about a text of PTX. One that does not parse has no kernels, and every trait.
#pragma once

#include "ptx/module.h"

// "" for NULL.
char *ptx_text(GBytes *ptx);

typedef struct {
  char type[8]; // "u64", "f32", or "b8" for a struct.
  size_t size, align;
  bool array, pointer; // As it is declared. CUDA's own pointers are mostly plain u64.
} PtxParam;

// Whether a word, such as ".entry" or "vprintf", stands outside its comments. It need not parse.
bool ptx_mentions(const char *ptx, const char *word);
// "sm_90a", or "" if it has no .target. It need not parse.
char *ptx_target(const char *ptx);
// The names of the kernels that it defines.
GStrv ptx_entries(const char *ptx);
// PtxParam for each of a kernel's parameters.
GArray *ptx_params(const char *ptx, const char *entry);
// The block size that the kernel demands, as "128, 1, 1", or NULL.
char *ptx_required_block(const char *ptx, const char *entry);
// The strings that it has for printf and assert, as valid UTF-8.
GPtrArray *ptx_strings(const PtxModule *module);
// Of PtxVariable, borrowed: those in this space, inside functions or outside.
GPtrArray *ptx_variables(const PtxModule *module, PtxSpace space);
// Whether it defines or declares this function.
bool ptx_has_function(const PtxModule *module, const char *name);
// Whether any function reads a register that nothing writes.
bool ptx_reads_unwritten(const char *ptx);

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
  PTX_DIVIDES = 1 << 9,       // Integers, by a register.
  PTX_FITTED_GRID = 1 << 10,  // Its library sizes the grid by the registers that the kernel needs.
  PTX_ADDRESS_BITS = 1 << 11, // May look at how a pointer among its parameters is aligned.
  PTX_UNREAD = 1 << 12,       // It does not parse.
  PTX_ALL_TRAITS = (1 << 13) - 1,
} PtxTrait;

unsigned ptx_traits(const char *ptx);
unsigned ptx_module_traits(const PtxModule *module);
