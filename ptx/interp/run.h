// Runs one launch of a kernel on the PTX interpreter. It is pure, and a run is a function of its
// arguments. Many threads may run one module at once.
//
// A run is ONE execution that PTX allows. Each thread has its own program counter, and nothing is
// assumed of warps but what their instructions ask for. Results that depend on the order of threads
// are not marked: run in the other PtxOrder to see them. Nor are addresses, which are not the GPU's
// unless a region gives them.
//
// Marks. Where PTX allows several results, the run goes on with one, and its bits are *open*. An
// open bit may be otherwise on a GPU, so never compare it. Its marks say why it is open. They flow
// bit by bit through registers and memory, so a bit that is masked off or not selected leaves no
// trace. A NaN keeps its exponent and its quiet bit, and so is still known to be a NaN.
//
// Decisions. A branch, a guard, an address or a mask that has open bits is followed as it stands:
//
//   - If the two sides of a branch only load and compute until they meet again, as in libdevice's
//     functions, then the registers that either side writes get the marks, and nothing else does.
//   - A load gives the marks of its address to the value.
//   - Any other such decision could change what is stored, and where. It sets `path_marks`, which
//     every byte of every region and the printed text then have too.
//
// PTX does not say which lane holds which element of a wmma fragment. A kernel with wmma is run
// with two layouts, and if anything differs, `path_marks` has PTX_UNKNOWN and no finding is
// certain.
//
// Findings. The run is searched to its end whatever is open. Inexact values lie within the error
// that PTX documents, so a race or an overrun that follows a branch on one is still `certain`. A
// finding is not certain if its own address is open, or if a decision on an unknown or unset value
// came before it. Nor is an output of unset values that no other poison changes, where those are
// tried. A finding in PTX may be the front end's doing, and not the programmer's.
#pragma once

#include "ptx/module.h"

enum {
  PTX_INEXACT = 1, // From an approximate instruction, a float atomic, or a sum that ptxas may fuse.
  PTX_UNKNOWN = 2, // PTX leaves it open: x / 0, a NaN's payload, %clock, an absent lane's value.
  PTX_UNSET = 4,   // From a register or a byte that nothing wrote, which held PtxOptions.poison.
  PTX_MARKS = PTX_INEXACT | PTX_UNKNOWN | PTX_UNSET,
  PTX_DOUBTFUL = PTX_INEXACT | PTX_UNKNOWN, // A GPU may give other bits than the interpreter chose.
  PTX_WRITTEN = 8,                          // Not a mark: the kernel stored to this byte.
};

// Global memory, or the content of a variable of the module.
typedef struct {
  guint64 address; // Below 2^52. Regions do not overlap. For a symbol it may be 0, for anywhere.
  size_t size;
  const void *data;   // NULL: it starts unset.
  const char *symbol; // The .global or .const variable whose first bytes these are, or NULL.
  const char *name;   // For messages. NULL: "buffer" and its index.
} PtxRegion;

typedef struct {
  const void *data;
  size_t size;
} PtxArgument;

// Borrows all that it points to, and a run changes none of it.
typedef struct {
  const char *kernel;
  unsigned grid[3], block[3], shared_bytes;
  bool cooperative;
  const PtxArgument *arguments;
  const PtxRegion *regions;
  size_t argument_count, region_count;
} PtxLaunch;

// Descending turns round the threads of a block, and the blocks within each eight. Blocks still
// start roughly in order, as kernels that wait for earlier blocks need.
typedef enum { PTX_ASCENDING, PTX_DESCENDING } PtxOrder;

#define PTX_DEFAULT_STEPS 500000000U
#define PTX_MAX_STEPS 4000000000U
#define PTX_DEFAULT_MEMORY ((guint64)4 << 30)
#define PTX_DEFAULT_THREADS (1U << 20)
#define PTX_MAX_BLOCKS (1U << 20)

// All zeros are good options.
typedef struct PtxOptions {
  bool races;    // Look for races too, and try other poisons where unset values may cancel out.
  bool unfused;  // The assembler is told not to fuse a product into a sum.
  bool contrary; // Take the opposite of each bit that a computation leaves unknown.
  PtxOrder order;
  guint8 poison;
  guint64 steps;  // The most instructions that all threads together may execute.
  guint64 memory; // The most bytes that the run may take. Each byte of the kernel's takes three.
  // Of a larger grid, only this many of the first and the last blocks run. 0 means as many as have
  // PTX_DEFAULT_THREADS threads.
  unsigned blocks;
  bool (*interrupted)(void); // Asked now and then. May be NULL.
} PtxOptions;

typedef enum {
  PTX_RUN_OK,
  PTX_RUN_FAULT,    // The last finding stopped it: an overrun, a misaligned access or a trap.
  PTX_RUN_DEADLOCK, // The last finding says why.
  // These say nothing about the kernel. Findings that came before them still hold.
  PTX_RUN_OUT_OF_STEPS,
  PTX_RUN_LIMIT,       // Of memory, stack or printed text; or a sample waits for other blocks.
  PTX_RUN_UNSUPPORTED, // A thread reached an instruction that is malformed, or that has no row.
  PTX_RUN_NO_KERNEL,
  PTX_RUN_REFUSED, // The launch does not fit the kernel, or any GPU.
  PTX_RUN_INTERRUPTED,
} PtxRunStatus;

typedef struct {
  unsigned ptx_line; // 0 if there is no such place.
  char *file;        // From .loc and .file, or NULL.
  unsigned line;
  char *caller_file; // The kernel's call that leads there, inlined or not. Or NULL.
  unsigned caller_line;
  unsigned block[3], thread[3];
} PtxPlace;

typedef enum {
  // A load that starts inside an object and ends past it is none: those bytes read as unset. Nor is
  // such an atomic on a word, if it leaves them as they are.
  PTX_FINDING_OVERRUN,
  PTX_FINDING_MISALIGNED,
  PTX_FINDING_UNSET, // An unset value decides a branch, an address, printed text or an output.
  PTX_FINDING_RACE,
  PTX_FINDING_BAD_MASK,
  PTX_FINDING_DIVERGENT_BARRIER,
  PTX_FINDING_DEADLOCK,
  PTX_FINDING_TRAP, // Or a failed assertion.
} PtxFindingKind;

typedef struct {
  PtxFindingKind kind;
  bool certain;
  char *message; // One line, with no place: "writes 4 bytes at byte 400 of out, which has 400".
  PtxPlace place;
  // The earlier access of a race, the load that last read an unset value (it has no thread), or
  // where another thread waits.
  PtxPlace other;
  // For an access to memory:
  PtxSpace space;
  int region;    // The region that it is in or next to, or -1.
  gint64 offset; // From the start of that region or variable.
  bool writes;
} PtxFinding;

// A region after the run. Each array has an element for each byte.
typedef struct {
  guint8 *data;
  guint8 *open;  // Its open bits.
  guint8 *marks; // Why they are open, and PTX_WRITTEN. A byte that is as it was given has none.
  size_t size;
} PtxContent;

typedef struct PtxRun {
  PtxRunStatus status;
  char *message;    // Unless PTX_RUN_OK. It starts with the place, where there is one.
  GArray *contents; // Of PtxContent, for each region. Empty unless PTX_RUN_OK.
  char *printed;    // Valid UTF-8, in the order of the run.
  unsigned printed_marks;
  unsigned path_marks, path_line; // With the PTX line of the first such decision.
  GPtrArray *findings;            // Of PtxFinding: one for each kind and lines, and 100 at most.
  // Of PtxFinding: the stores that left copies of unset bytes in a region. The padding of a struct
  // does that too, so they count only for a caller that knows the bytes to be values.
  GPtrArray *unset_copies;
  guint64 steps;
  // If fewer ran than the grid has, `path_marks` has PTX_UNKNOWN.
  guint64 blocks_run, blocks_in_grid;
} PtxRun;

// `options` may be NULL. The result needs neither the module nor the launch.
PtxRun *ptx_run(const PtxModule *module, const PtxLaunch *launch, const PtxOptions *options);
PtxRun *ptx_run_ref(PtxRun *run);
void ptx_run_unref(PtxRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxRun, ptx_run_unref)

// "k.cu:12 (PTX line 40)", or "PTX line 40".
char *ptx_place_text(const PtxPlace *place);
