// What the files of the `tensor` family share.
//
// Float factors are whole numbers of at most 6, so that sums stay exact. Branches and loops around
// a warp's instructions depend only on parameters, counters and the numbers of warps and blocks:
// if a compiler got one wrong for some lanes, the GPU could stall.
#pragma once

#include "generators/families/gen.h"
#include "generators/lang/tensor.h"

#define TENSOR_MAX_COUNTERS 2

// The variables that hold a thread's share of a matrix.
typedef struct {
  Node *registers[TENSOR_MAX_REGISTERS];
  unsigned count;
} Share;

// Who must agree on a condition.
typedef enum { AGREE_WARP, AGREE_WARPGROUP, AGREE_GRID } Agreement;

typedef struct TensorGen TensorGen;
typedef void TensorStatement(TensorGen *t);

struct TensorGen {
  Gen *g;
  TensorRow product; // The kernel's products have its elements.
  Node *lane, *warp; // The thread's number in its warp, and the warp's in its block.
  Node *counters[TENSOR_MAX_COUNTERS];
  unsigned counter_count; // Of the loops around the current statement.
  unsigned depth;         // Of those loops and branches.
  void *own;              // What the file that makes the statements needs to know.
};

// tensor.c

// A random row that `wanted` takes, which must exist. It may look at t->product.
const Intrinsic *tensor_pick(TensorGen *t, bool (*wanted)(TensorGen *t, const TensorRow *what),
                             TensorRow *what);
// A register of such elements, which are small if they are floats. It is made from the u32 `bits`,
// or from a random expression for NULL.
Node *tensor_small(TensorGen *t, TensorElement element, Node *bits);
// The same, but fit to start a sum.
Node *tensor_start(TensorGen *t, TensorElement element);
// A number below `limit` that is the same in the whole grid, and often changes with the counters.
Node *tensor_uniform_below(TensorGen *t, unsigned limit);

// Variables that have no value yet, and that random code does not see.
Share tensor_declare(TensorGen *t, Type type, unsigned count);
// Variables of sums, which start small. Random code may read them if `visible`.
Share tensor_sums(TensorGen *t, TensorElement element, unsigned count, bool visible);
// Changes some of the sums with scalar code.
void tensor_touch(TensorGen *t, TensorElement element, const Share *sums);
// Appends copies of the variables to `operands`.
void tensor_name(TensorGen *t, GPtrArray *operands, const Share *share);
// Adds the statement. `results` may be NULL.
void tensor_emit(TensorGen *t, const Intrinsic *intrinsic, GPtrArray *operands,
                 const Share *results);

// A shared array that is full of small elements once its threads have met. With `by_warps`, each
// warp has and fills `count` registers of its own.
unsigned tensor_tile(TensorGen *t, TensorElement element, unsigned count, bool by_warps);
// The index of a warp's own register `index`, in such an array.
Node *tensor_in_tile(TensorGen *t, unsigned tile, Node *index);
unsigned tensor_tile_count(const TensorGen *t, unsigned tile); // A warp's registers in it.
// Changes some of a warp's own tile, or reads some of it, with plain accesses.
void tensor_write_tile(TensorGen *t, unsigned tile, TensorElement element);
void tensor_read_tile(TensorGen *t, unsigned tile);
void tensor_sync_warp(TensorGen *t);

// Adds from `least` to `most` statements: those of `make`, scalar ones, and loops and branches of
// more.
void tensor_statements(TensorGen *t, TensorStatement *make, Agreement agreement, unsigned least,
                       unsigned most);

// Each writes a kernel's statements, once t->product is chosen.
TensorStatement tensor_mma_kernel, tensor_wmma_kernel, tensor_wgmma_kernel;
