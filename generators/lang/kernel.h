// A kernel of the test language: a typed tree, with its launch shape and its inputs.
// The kernel owns every node and array made for it, and frees them all at once.
#pragma once

#include "generators/lang/collective.h"
#include "generators/lang/feature.h"
#include "generators/lang/op.h"
#include "generators/lang/style.h"

#define KERNEL_MAX_THREADS 1024
#define KERNEL_MAX_STORAGE 96
#define KERNEL_MAX_VARIABLES 2048
#define KERNEL_MAX_ELEMENTS (1 << 20)
#define KERNEL_MAX_SHARED_BYTES 32768
#define KERNEL_MAX_DEPTH 200
#define KERNEL_LARGE_OPS 500
#define KERNEL_POISON 0xa5 // Every byte of an output without data, before the run.
#define KERNEL_UNROLL_ALL 65
#define FUNCTION_MAX_FIELDS 7 // The parameters of a function that can be bit-fields.

typedef enum {
  // Expressions. They have no side effects, and all operands are evaluated.
  NODE_CONST,   // value
  NODE_VAR,     // ref
  NODE_PARAM,   // ref is the storage
  NODE_BUILTIN, // ref is a Builtin
  NODE_LOAD,    // ref[kids[0] + offset]. With type u8, an array of wider integers is seen as bytes.
  NODE_OP,      // op(kids...)
  // collective(mask, value, lane), as far as it takes them. Other threads wait for it, so it may
  // only be the whole value of an assignment or a store.
  NODE_COLLECTIVE,
  NODE_READ,   // The scalar in the place kids[0].
  NODE_RESULT, // One of a NODE_INTRINSIC's, as the whole value of one of its assignments.
  NODE_CALL,   // ref(kids...)
  // Statements.
  NODE_BLOCK,
  NODE_ASSIGN, // ref = kids[0]
  NODE_STORE,  // ref[kids[0] + offset] = {kids[1]...}, and to bytes as for NODE_LOAD.
  NODE_ATOMIC, // atomic(&ref[kids[0] + offset], kids[1])
  NODE_IF,     // if (kids[0]) kids[1] else kids[2]
  NODE_FOR,    // for (ref = kids[0]; ref < kids[1]; ref += kids[2]) kids[3]
  NODE_WHILE,  // while (kids[0]) kids[1], or if it `tests_last` a do loop.
  NODE_SWITCH, // switch (kids[0]), over NODE_CASE kids.
  NODE_LABEL,  // kids[0] ref:
  NODE_GOTO,   // To the end of the innermost NODE_LABEL around it with this ref.
  NODE_BREAK,
  NODE_CONTINUE,
  NODE_RETURN,
  NODE_TRAP,      // No thread may reach it.
  NODE_BARRIER,   // __syncthreads(), or __syncwarp(kids[0]).
  NODE_PRINT,     // One line of NODE_FORMAT kids.
  NODE_INTRINSIC, // A row of the table in intrinsic.h, which explains its kids.
  // Statements about objects, which object.h explains.
  NODE_OBJECT,  // Declares ref, as kids[0]. It is also a kid of the program, or a parameter.
  NODE_SET,     // kids[0] = kids[1]
  NODE_CLOSURE, // Makes the lambda or the guard ref, which captures the kids.
  NODE_INVOKE,  // ref(kids...), a routine. It is also a whole initialiser, right side or result.
  // Parts.
  NODE_CASE,     // case value: kids[0], which falls through.
  NODE_FORMAT,   // kids[0], by a printf conversion.
  NODE_ELEMENT,  // &ref[kids[0] + offset], as an operand of a NODE_INTRINSIC.
  NODE_FUNCTION, // ref(kids[2]...) { kids[0]; return kids[1]; }
  NODE_PROGRAM,  // Definitions, each before its users, and last the body.
  // Definitions of classes and routines.
  NODE_CLASS, // Of NODE_FIELD kids.
  NODE_FIELD, // A member or a base. No other in the kernel has its ref.
  // ref(kids[2]...) { kids[0]; return kids[1]; }, where an empty block stands for no result. A
  // method that overrides another has the same ref.
  NODE_ROUTINE,
  // Places.
  NODE_NAME,   // The object ref.
  NODE_MEMBER, // kids[0].ref, or kids[0].ref[kids[1]]
  NODE_DEREF,  // *kids[0]
  NODE_CHOICE, // kids[0] ? kids[1] : kids[2]
  // Values that are no scalars.
  NODE_COPY,    // What the place kids[0] holds.
  NODE_ADDRESS, // &kids[0]
  NODE_MAKE,    // A class, from a value for each field, or for each element of one.
  NODE_KIND_COUNT
} NodeKind;

enum {
  FUNCTION_NOINLINE = 1,
  // Its parameters travel in one struct, and so does its result if a field has that type. Byte
  // i + 1 of `flags`, if not 0, makes parameter i a bit-field of that width.
  FUNCTION_RECORD = 2,
  FUNCTION_ALIGNED = 4, // The struct is aligned to its size, as CUDA's vectors are.
  // Its first parameter, a bool, chooses between two copies of it in a table of pointers.
  FUNCTION_INDIRECT = 8,
};

enum {
  PROGRAM_BLOCKS = 3,   // If not 0: __launch_bounds__(1024, this many), which limits registers.
  PROGRAM_ALIGNED = 4,  // The compiler is told which arrays are aligned to 16 bytes.
  PROGRAM_RESTRICT = 8, // The inputs are __restrict__.
  PROGRAM_CLUSTER_UNIT = 16,
  // If not 0: 2, 4 or 8 blocks along x make a cluster, for 1, 2 or 3 of that unit.
  PROGRAM_CLUSTER = 3 * PROGRAM_CLUSTER_UNIT,
};

// After BUILTIN_THREAD, the thread's number in the whole grid, come x, y and z of each.
typedef enum {
  BUILTIN_THREAD,
  BUILTIN_THREAD_IDX,
  BUILTIN_BLOCK_IDX = BUILTIN_THREAD_IDX + 3,
  BUILTIN_BLOCK_DIM = BUILTIN_BLOCK_IDX + 3,
  BUILTIN_GRID_DIM = BUILTIN_BLOCK_DIM + 3,
  BUILTIN_COUNT = BUILTIN_GRID_DIM + 3
} Builtin;

// What the nodes of objects have besides. All is 0 in any other node.
typedef struct {
  uint8_t class_ref; // With `type` and HAS_POINTER, the node's shape.
  uint8_t length;    // Of a field that is an array.
  uint8_t bits;      // Of a bit-field.
  uint8_t align;     // The least alignment of a field or a class.
  Features features;
} ObjectFields;

typedef struct Node Node;
struct Node {
  NodeKind kind;
  Type type; // An expression's, a function's, or the scalar in a shape. Else TYPE_VOID.
  const Op *op;
  unsigned ref, count;
  // A kind has at most one field of each union. Code for all kinds uses `mode` and `value`.
  union {
    unsigned mode;
    unsigned collective; // A Collective.
    unsigned atomic;     // An index into atomic_info.
    unsigned intrinsic;  // For intrinsic_at.
    unsigned tests_last; // NODE_WHILE
    unsigned is_default; // NODE_CASE
  };
  union {
    Value value;       // NODE_CONST and NODE_CASE
    Value offset;      // Of an access to storage.
    Value unroll;      // Of a loop: its `#pragma unroll`, KERNEL_UNROLL_ALL, or 0 for none.
    Value flags;       // FUNCTION_* or PROGRAM_*
    Value halvings;    // A shuffle's width is 32 >> this.
    Value conversion;  // NODE_FORMAT; see node_pack_format.
    Value is_optional; // NODE_BLOCK, while a family builds it; see gen_open_optional.
  };
  Node **kids;
  Styles styles;
  ObjectFields object;
  uint64_t marks; // For the use of one pass at a time. Copied with the node, but not stored.
};

// Parameters, inputs and outputs are the kernel's arguments, in this table's order. Functions see
// only the constant and global arrays, whose contents are in the source.
typedef enum {
  STORAGE_PARAM,
  STORAGE_INPUT,
  STORAGE_OUTPUT,
  STORAGE_CONSTANT,
  STORAGE_GLOBAL,
  STORAGE_LOCAL,
  STORAGE_SHARED,
  STORAGE_KIND_COUNT
} StorageKind;

typedef struct {
  StorageKind kind;
  Type type;
  unsigned width; // 1, or 2 or 4 for an output of vectors.
  unsigned count;
  Value *data; // NULL for local and shared arrays, and for an output that starts as poison.
} Storage;

typedef struct {
  char family[40];
  unsigned grid[3], block[3];
  Storage storage[KERNEL_MAX_STORAGE];
  unsigned storage_count;
  unsigned variable_count; // Variables are numbered across all functions.
  Node *program;
  GPtrArray *arena;
  char *spare;
  size_t spare_size;
} Kernel;

// One thread, and an empty body.
Kernel *kernel_new(const char *family);
Kernel *kernel_copy(const Kernel *kernel);
void kernel_free(Kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_free)

// Zeroed memory that lives as long as the kernel.
void *kernel_alloc(Kernel *kernel, size_t size);
// Returns the new storage's index. Its data starts as zeros, or as NULL if it is writable.
unsigned kernel_add_storage(Kernel *kernel, StorageKind kind, Type type, unsigned count);
// A load of one more element for each thread, from an array that holds such columns. *slot starts
// as 0, and then keeps that array for later calls on this kernel. An input's column starts as
// zeros.
Node *kernel_add_column(Kernel *kernel, unsigned *slot, StorageKind kind, Type type);
// The type of an array that can hold a value of this type, or 64 bits of a wide one.
Type kernel_stored_type(Type type);
Value kernel_poison(Type type); // KERNEL_POISON in every byte.
unsigned kernel_threads(const Kernel *kernel);
unsigned kernel_cluster_blocks(const Kernel *kernel); // 1 if it has no clusters.
Node *kernel_body(const Kernel *kernel);
Node *kernel_function(const Kernel *kernel, unsigned ref); // Or NULL.
// The operations in the tree, not counting casts that only change signedness. Each intrinsic
// and each statement about objects counts as one.
unsigned kernel_ops(const Kernel *kernel);
static inline bool kernel_is_large(const Kernel *kernel) {
  return kernel_ops(kernel) >= KERNEL_LARGE_OPS;
}
// The FLOAT_* liberties that could change the kernel's answer.
unsigned kernel_float_modes(const Kernel *kernel);
OpNeeds kernel_needs(const Kernel *kernel);
bool kernel_needs_libdevice(const Kernel *kernel); // Under clang.

// NULL if the tree is well formed and well typed, or else what is wrong with it.
const char *kernel_check(const Kernel *kernel);
// Removes what cannot reach an output, and numbers the rest in order of first use.
void kernel_prune(Kernel *kernel);

static inline bool node_is_expression(const Node *node) { return node->kind <= NODE_CALL; }
static inline bool node_is_loop(const Node *node) {
  return node->kind == NODE_FOR || node->kind == NODE_WHILE;
}
// Whether it is a cast from one integer type to another.
static inline bool node_is_integer_cast(const Node *node) {
  return node->op && node->op->row->group == GROUP_CAST && type_is_integer(node->type) &&
         type_is_integer(node->op->type);
}
static inline bool node_is_object(const Node *node) {
  return node->kind == NODE_READ || (node->kind >= NODE_OBJECT && node->kind <= NODE_INVOKE) ||
         node->kind >= NODE_CLASS;
}
static inline bool node_writes_storage(const Node *node) {
  return node->kind == NODE_STORE || node->kind == NODE_ATOMIC;
}
static inline bool node_names_storage(const Node *node) {
  return node->kind == NODE_PARAM || node->kind == NODE_LOAD || node->kind == NODE_ELEMENT ||
         node_writes_storage(node);
}
static inline bool node_sets_variable(const Node *node) {
  return node->kind == NODE_ASSIGN || node->kind == NODE_FOR;
}
static inline bool storage_is_argument(const Storage *storage) {
  return storage->kind <= STORAGE_OUTPUT;
}

static inline bool storage_is_writable(const Storage *storage) {
  return storage->kind == STORAGE_OUTPUT || storage->kind >= STORAGE_LOCAL;
}
// Whether its contents are in the source.
static inline bool storage_is_table(const Storage *storage) {
  return storage->kind == STORAGE_CONSTANT || storage->kind == STORAGE_GLOBAL;
}
// The width of a function's parameter if it is a bit-field, or else 0.
static inline unsigned node_field_bits(const Node *function, unsigned parameter) {
  if (parameter >= FUNCTION_MAX_FIELDS)
    return 0;
  return (unsigned)(function->flags >> 8 * (parameter + 1)) & 0xff;
}
// The CUDA name of a collective or an atomic. NULL for any other node.
static inline const char *node_intrinsic(const Node *node) {
  if (node->kind == NODE_COLLECTIVE)
    return collective_info[node->collective].name;
  if (node->kind == NODE_ATOMIC)
    return atomic_info[node->atomic].name;
  return NULL;
}
// How many of this access's units make one element of its storage: 1, unless they are bytes.
unsigned node_parts(const Kernel *kernel, const Node *access);

Node *node_new(Kernel *kernel, NodeKind kind, Type type, unsigned ref);
// node_new, with kids that end at a NULL.
Node *node_with(Kernel *kernel, NodeKind kind, Type type, unsigned ref, ...) G_GNUC_NULL_TERMINATED;
// For a rich type, a cast of the constant that has its low 64 bits.
Node *node_const(Kernel *kernel, Type type, Value value);
Node *node_op(Kernel *kernel, const Op *op, Node *const *operands);
// The row of that name, at the type of `a`. `b` is NULL for one operand.
Node *node_apply(Kernel *kernel, const char *row_name, Node *a, Node *b);
// `node` converted to any type, if it is of another.
Node *node_cast(Kernel *kernel, Node *node, Type type);
// The value of a wide type that has the bits of these two u64.
Node *node_join(Kernel *kernel, Node *high, Node *low, Type type);
bool node_has_rich_types(const Node *node); // It or any below it.
Node *node_copy(Kernel *kernel, const Node *node);
void node_insert(Kernel *kernel, Node *parent, unsigned position, Node *kid);
void node_append(Kernel *kernel, Node *parent, Node *kid);
void node_remove(Node *parent, unsigned position);
// The node and all below it, parents first.
GPtrArray *node_list(const Node *node);
// How many nodes of this kind are in the tree.
unsigned node_count(const Node *node, NodeKind kind);
// Whether it is or holds a node of this kind with this ref.
bool node_mentions(const Node *node, NodeKind kind, unsigned ref);
// How many styles the tree's nodes have, and taking them all away.
unsigned node_count_styles(const Node *node);
void node_clear_styles(Node *node);

// A NODE_FORMAT's conversion, such as "#08x", packed into a value and back.
Value node_pack_format(const char *conversion);
// The whole printf specification: "%#08llx".
char *node_format(const Node *node);
