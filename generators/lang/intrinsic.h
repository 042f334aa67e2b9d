// The table of intrinsics: statements that have any number of results, may read and write arrays,
// and may need several threads at once. The checker, the stored form, the interpreter, the
// printers and the reducer know them only through their rows.
//
// A row's evaluator and its spellings are written apart, so that each checks the other:
//
//   static void exchange(IntrinsicCall *x) {
//     IntrinsicAddress at = intrinsic_address(x, 0, x->first);
//     x->results[0][x->first] = intrinsic_load(x, at, x->first, 4);
//     intrinsic_store(x, at, x->first, 4, x->operands[1][x->first]);
//   }
//   intrinsic_add(&(IntrinsicRow){
//       .name = "exchange", .results = "u32", .operands = "generic:u32 u32", .evaluate = exchange,
//       .ptx = "atom.exch.b32 %0, [%1], %2;", .cuda = "%0 = atomicExch(%1, %2);"});
//
// A NODE_INTRINSIC's kids are its operands, and then an assignment for each result. So
// `v3 = atomicExch(&s0[t + 8], v1);` is stored as
//
//   (intrinsic exchange (element 0 8 (builtin u32 0)) (var u32 1) (assign 3 (result u32)))
//
// Only the kernel's own body may hold one. To add a topic, write intrinsic_TOPIC.c with one
// function that adds its rows, and name it in INTRINSIC_TOPICS. Stored kernels hold the names of
// rows, so a row is never renamed or given another meaning.
#pragma once

#include "generators/lang/print.h"

#define INTRINSIC_MAX_NAME 95
#define WARPGROUP_SIZE (4 * WARP_SIZE)

// Each stands for a function intrinsic_add_TOPIC.
// clang-format off
#define INTRINSIC_TOPICS(TOPIC) \
  TOPIC(mma) TOPIC(wmma) TOPIC(wgmma) \
  TOPIC(fences) TOPIC(atomics) TOPIC(barriers) TOPIC(copies) TOPIC(clusters)
// clang-format on

// The threads that must all be at the statement, if one of them is.
typedef enum { PARTY_THREAD, PARTY_WARP, PARTY_WARPGROUP, PARTY_BLOCK, PARTY_CLUSTER } Party;

typedef struct IntrinsicCall IntrinsicCall;

typedef struct {
  const char *name;  // With no space or bracket.
  const char *label; // What rows that would share their bugs are called. NULL for the name.
  // Lists of words, such as "f32*4 shared imm:0-3", where *4 repeats a word. NULL for none.
  //   u32, f64, ...        a value of that type
  //   imm:0-3, imm:4,8,16  a u32 constant, one of these, all below 64
  //   choice:3             a u32 constant below 3, which chooses among spellings. These come last.
  //   shared, global       the address of an element of a shared array, or of an input or output
  //   generic              either. After any of the three, :u32 demands that type of element.
  const char *results, *operands;
  // So many of the first results are also the first operands: one variable, changed in place.
  unsigned updates;
  unsigned align; // What the shared arrays that it addresses are aligned to. 0 stands for 16.
  Party party;
  bool waits; // For other threads, even if its party is one thread.
  bool pure;  // It writes nothing but its results, so it is pruned if they are unused.
  OpNeeds needs;

  // Called once for each party that is at the statement. `finish`, if there is one, is called in
  // the same way after that.
  void (*evaluate)(IntrinsicCall *x), (*finish)(IntrinsicCall *x);
  int variant[8]; // For an evaluator that serves several rows.

  // The spellings are whole statements. As in inline assembly, %0, %1 and so on are the results
  // and then the operands that are not updated, and %% is a percent sign. %A<x|y|z> is one of
  // those texts, by the first choice, and %B<...> by the second. A build leaves out the kernels
  // that have a row with no spelling for it.
  //
  // For generators/lower, and as inline assembly where `cuda` or `clang` is NULL. It may open with
  // a brace, and declare registers and labels. A shared address has 32 bits, and the others 64. No
  // value may be a bool or have 8 bits.
  const char *ptx;
  bool is_only_ptx; // What a front end may put around it would make it undefined.
  // For nvcc and NVRTC, for clang, and for the CPU device. An address is a pointer to its element.
  // An operand may name a result's variable, so read all operands before writing a result.
  const char *cuda, *clang, *host;
  // What those three need, printed once ahead of the kernels. The host's may use the part
  // "barriers" of prelude_host.cuh, if the row waits or has a party.
  const char *cuda_support, *clang_support, *host_support;
} IntrinsicRow;

typedef enum {
  SLOT_VALUE,
  SLOT_IMMEDIATE,
  SLOT_CHOICE,
  SLOT_SHARED,
  SLOT_GLOBAL,
  SLOT_GENERIC
} SlotKind;

// One result or operand.
typedef struct {
  SlotKind kind;
  Type type;        // For an address, its element's, or TYPE_VOID for any.
  uint64_t allowed; // For an immediate or a choice, a bit for each value.
} Slot;

typedef struct {
  IntrinsicRow row;
  unsigned index, result_count, operand_count;
  const Slot *results, *operands;
} Intrinsic;

// The table

#define INTRINSIC_DECLARE_TOPIC(topic) void intrinsic_add_##topic(void);
INTRINSIC_TOPICS(INTRINSIC_DECLARE_TOPIC)
// For those functions alone. It copies the row and its strings, except the three of support.
void intrinsic_add(const IntrinsicRow *row);
// A formatted string for a row, which lasts until the table is complete.
const char *intrinsic_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
// The same for "%4, %5, %6", from 4 and 3.
const char *intrinsic_list(unsigned first, unsigned count);

// The part of intrinsic_support.cuh with that name.
const char *intrinsic_support(const char *name);

unsigned intrinsic_count(void);
const Intrinsic *intrinsic_at(unsigned index);
const Intrinsic *intrinsic_find(const char *name); // Or NULL.
// The row that must exist with this formatted name.
const Intrinsic *intrinsic_get(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Its C++ for the dialect, or NULL if it has none, in which case a GPU's takes its PTX.
const char *intrinsic_source(const Intrinsic *intrinsic, Dialect dialect);
// Whether threads wait for each other in it.
static inline bool intrinsic_meets(const Intrinsic *intrinsic) {
  return intrinsic->row.waits || intrinsic->row.party != PARTY_THREAD;
}
// Appends a spelling, and calls `put` for each number in it.
void intrinsic_expand(GString *out, const char *spelling, void (*put)(unsigned number, void *data),
                      void *data);

// Nodes

// Each result goes to the variable of a NODE_VAR in `results`, which is not itself used.
Node *intrinsic_node(Kernel *kernel, const Intrinsic *intrinsic, Node *const *operands,
                     Node *const *results);
// The operand &ref[index].
Node *intrinsic_element(Kernel *kernel, unsigned ref, Node *index);
// The row of a NODE_INTRINSIC, and NULL for any other node.
const Intrinsic *intrinsic_of(const Node *node);
// The operand or the assignment that has this number in a spelling, and its slot.
const Node *intrinsic_numbered(const Node *node, unsigned number, const Slot **slot);
// One of its row's spellings, with its choices made.
char *intrinsic_choose(const Node *node, const char *spelling);
// Whether the kids are what the row asks for.
bool intrinsic_check(const Kernel *kernel, const Node *node);
// What the kernel's intrinsics need a shared array to be aligned to, or 0.
unsigned intrinsic_alignment(const Kernel *kernel, unsigned ref);
// Whether all of the kernel's intrinsics have a spelling in the dialect.
bool intrinsic_can_print(const Kernel *kernel, Dialect dialect);
// Whether the node is one at which threads wait for each other: a barrier, a collective, or such
// an intrinsic. And whether it is or holds one.
bool node_is_meeting(const Node *node);
bool node_has_meeting(const Node *node);

// Evaluators

struct IntrinsicCall {
  const Intrinsic *intrinsic;
  const int *variant;
  const Kernel *kernel;
  unsigned first, count; // The party's threads, by their numbers in the grid.
  // By operand or result, and then by thread of the grid. Results are wrapped to their types.
  Value **operands, **results;
  // An evaluator sets this if the updated variables are still being written when the statement
  // ends. Until a row updates them without it, any other use of them is refused.
  bool in_flight;
  const Node *node;
  struct Machine *machine;
};

// A byte of a storage. For a shared array, `block` says whose.
typedef struct {
  unsigned ref, block;
  Value byte;
} IntrinsicAddress;

// Refuses the kernel unless the condition holds, and returns the condition. No repair follows. An
// evaluator must do so for all that the documents leave open, since reduction changes operands.
bool intrinsic_require(IntrinsicCall *x, bool condition);
IntrinsicAddress intrinsic_address(const IntrinsicCall *x, unsigned operand, unsigned thread);
static inline IntrinsicAddress intrinsic_offset(IntrinsicAddress at, Value bytes) {
  at.byte += bytes;
  return at;
}
// Requires that on every device. An input or an output is aligned to at most 16 bytes, and only as
// far as its size is a multiple.
bool intrinsic_require_aligned(IntrinsicCall *x, IntrinsicAddress at, unsigned bytes);
// Accesses by that thread, of 1 to 8 bytes, the lowest first. They refuse one that is out of bounds
// or races, a read of what was not written, and a write to an input or to part of an unset element.
Value intrinsic_load(IntrinsicCall *x, IntrinsicAddress at, unsigned thread, unsigned bytes);
void intrinsic_store(IntrinsicCall *x, IntrinsicAddress at, unsigned thread, unsigned bytes,
                     Value value);
// A whole element, for an atomic update. Other threads may update it at the same time if they give
// the same `kind`. NULL if it is refused.
Value *intrinsic_update(IntrinsicCall *x, IntrinsicAddress at, unsigned thread, uint16_t kind);
// Memory that lasts for the run, and starts as zeros. The same key gives the same memory. `clear`,
// if not NULL, is called on it at the end.
void *intrinsic_state(IntrinsicCall *x, const void *key, size_t size, GDestroyNotify clear);
