// What the families build kernels with: random values, variables, expressions and statements.
//
// They generate freely; interp_repair mends what turns out undefined. C does not fix the order in
// which arguments are evaluated, so never draw twice in one argument list. A draw that is added,
// dropped or moved changes what every seed gives.
#pragma once

#include "generators/families/family.h"
#include "generators/lang/intrinsic.h"

typedef struct {
  unsigned ref;
  Type type;
  bool assignable;
  bool stored; // It is written out when its scope ends.
} Variable;

// What the leaves of an expression are.
typedef enum { LEAVES_ANY, LEAVES_CONSTANT, LEAVES_UNIFORM } Leaves;

typedef struct Gen {
  Kernel *kernel;
  GRand *rand;
  const FamilySettings *settings;
  bool twin;        // Leave out the part that this family makes kernels with and without.
  bool may_be_rich; // It is one of the few kernels in which gen_meet_rich does something.

  // The mix, which differs from kernel to kernel.
  unsigned types, depth, target_ops;
  double constant_rate, idiom_rate;
  bool tame; // Inputs and constants are small, so that signed arithmetic stays signed.
  double weights[GROUP_COUNT];
  GPtrArray *palette[GROUP_COUNT];      // Of Op.
  void (*own_statement)(struct Gen *g); // Makes this share of the random statements.
  double own_rate;
  uint64_t rich;         // Its rich types.
  double rich_rate;      // The share of the random statements that are about them.
  void *own;             // What own_statement needs to know.
  Leaves special_leaves; // This share of the expressions have only those.
  double special_rate;
  Leaves leaves; // Of the expression that is being made.

  Node *block;   // Where statements go.
  GArray *scope; // Of Variable.
  unsigned nesting, loops, labels;
  bool in_function;
  unsigned columns[STORAGE_KIND_COUNT][TYPE_COUNT]; // 1 + the storage that holds such columns.
} Gen;

// gen.c: chance, the mix, storage and variables.
void gen_begin(Gen *g, const char *family, uint64_t seed, const FamilySettings *settings);
Kernel *gen_end(Gen *g);
unsigned gen_below(Gen *g, unsigned limit);
unsigned gen_between(Gen *g, unsigned low, unsigned high);
bool gen_chance(Gen *g, double probability);
unsigned gen_weighted(Gen *g, const double *weights, unsigned count);
#define GEN_PICK(g, array) ((array)[gen_below(g, G_N_ELEMENTS(array))])
// A kernel has these types with this probability. A list of them ends with an empty one.
typedef struct {
  unsigned types;
  double probability;
} TypeChance;
// Chooses the mix. Besides the 32-bit integers it has `types` and those drawn from `chances`, as
// far as the settings allow.
void gen_mix(Gen *g, const double weights[GROUP_COUNT], unsigned types, const TypeChance *chances);
// A mix of everyday integer work with a flat launch and arguments, for the families whose subject
// is their statements.
void gen_plain_start(Gen *g);
// Scales the kernel's size by a fraction, unless the settings give it.
void gen_scale_size(Gen *g, unsigned numerator, unsigned denominator);
// Whether the operation takes and gives only these types.
bool gen_op_uses_only(const Op *op, uint64_t types);
// One of the kernel's types that is in `set`, which must include one of them.
Type gen_type(Gen *g, unsigned set);
void gen_flat_launch(Gen *g);

Node *gen_thread(Gen *g);
Node *gen_thread_in_block(Gen *g); // Of a flat launch.
Node *gen_unsigned(Gen *g, Value value);
// Declares `value` as a variable that later expressions may use, and returns a use of it.
Node *gen_let(Gen *g, Node *value);
// The same, but later statements may assign to it, and it is written out when its scope ends.
Node *gen_live(Gen *g, Node *value);
void gen_assign(Gen *g, const Node *variable, Node *value);
// Adds the statement, with a live variable for each result. Returns a use of the first, or NULL.
Node *gen_intrinsic(Gen *g, const Intrinsic *intrinsic, Node *const *operands);
// A variable loaded from a new per-thread input, with values from `draw`.
Node *gen_input(Gen *g, Type type, Value (*draw)(Gen *g, Type type));
Node *gen_param(Gen *g, Type type, Value value);
// The value as a parameter, with this probability, or else as a constant.
Node *gen_param_or_constant(Gen *g, double probability, Type type, Value value);
unsigned gen_array(Gen *g, StorageKind kind, Type type, unsigned count);
Node *gen_load(Gen *g, unsigned array, Node *index);
// Copies the index, and converts the value. To make the store atomic, change its kind and mode.
Node *gen_store(Gen *g, unsigned array, const Node *index, Node *value);
// A few per-thread inputs and parameters of the kernel's types.
void gen_arguments(Gen *g);
// Stores the value in a new per-thread output.
void gen_output(Gen *g, Node *value);

// value.c: values, rich in boundaries.
Value gen_value(Gen *g, Type type);    // For inputs, so it may be infinite.
Value gen_constant(Gen *g, Type type); // Finite.
Node *gen_literal(Gen *g, Type type);  // A node that holds a gen_constant.
// A constant for that operand of the operation: a count, a selector, a divisor.
Node *gen_operand_constant(Gen *g, const Op *op, unsigned operand);

// expression.c
// Not a constant, unless `leaves` asks for one or nothing else is in scope.
Node *gen_leaf(Gen *g, Type type);
Node *gen_expression(Gen *g, Type type, unsigned depth);

// form.c: an expression of type T from a form such as "(min|max (add a ?) #)".
//   (ROW ...)    that row of the table at T; ROW|ROW is either; `as` is a plain conversion
//   ROW.X        at another type: i32 and so on, S and U (signed, unsigned), W (64-bit), N (narrow)
//   a b c d      copies of `args`     x y z   random expressions, the same at each mention
//   ?            a random expression  #       a random constant;  numbers stand for themselves
//   B M          T's bits, less one   H L     T's highest and lowest values
//   k K m        a random count, B - k, and a mask of k bits       e  a multiple of 8 below B
// Operands and the result are converted as needed.
Node *gen_form(Gen *g, Type type, unsigned depth, const char *form, Node *const *args);
#define GEN_FORM(g, type, form, ...) gen_form(g, type, 1, form, (Node *[4]){__VA_ARGS__})

// statement.c. Each gen_open_* starts a block, and gen_close ends it.
typedef struct {
  Node *block;
  unsigned variables, loops, labels;
} GenScope;
// Adds the statement to the current block, and returns it.
Node *gen_add(Gen *g, Node *statement);
GenScope gen_open(Gen *g, Node *parent); // Appends the block to `parent`.
GenScope gen_open_while(Gen *g, Node *condition, bool tests_last);
GenScope gen_open_if(Gen *g, Node *condition);
GenScope gen_open_else(Gen *g); // Of the `if` just closed.
GenScope gen_open_for(Gen *g, Node *start, Node *limit, Node *step, Node **counter);
GenScope gen_open_count(Gen *g, Node *limit, Node **counter); // A `for` from 0, in steps of 1.
// A block that stays only in the kernel that is not the twin.
GenScope gen_open_optional(Gen *g);
void gen_close(Gen *g, GenScope outer);
void gen_jump(Gen *g, NodeKind kind, Node *condition);
void gen_loop_exit(Gen *g); // A `break` or a `continue`, under a random condition.
void gen_barrier(Gen *g);   // __syncthreads()
// Calls a new function, inlined or not, whose body and result `build` makes from its parameters.
Node *gen_call(Gen *g, Node *const *args, unsigned count, Node *(*build)(Gen *g, Node **params));
void gen_update(Gen *g); // Of some variable, mostly from its old value, which then stays live.
void gen_statement(Gen *g);
void gen_fill(Gen *g, GenScope outer); // Adds a statement or two, and closes the block.
Node *gen_condition(Gen *g);
bool gen_wants_more(const Gen *g); // Whether the kernel is still below its size.
// Adds statements until the kernel has its size, and writes out what is live.
void gen_finish(Gen *g);

// loop.c: a loop with carried values, induction variables and the rest, at most two deep.
void gen_loop(Gen *g);

// uniform.c: a parameter, or a number that is the same throughout the block.
Node *gen_uniform_leaf(Gen *g, Type type);

// rich.c: values of the rich types.
// Chooses some, as far as the kernel's scalar types allow, and declares a few live variables.
void gen_start_rich(Gen *g, bool with_headers);
// For the other families: the same without headers, in a few kernels.
void gen_meet_rich(Gen *g);
Node *gen_rich_leaf(Gen *g, Type type);
Node *gen_rich_literal(Gen *g, Type type);
Node *gen_rich_part(Gen *g, Node *value); // A scalar from some of it, or itself if it is one.
void gen_rich_output(Gen *g, Node *value);
void gen_rich_update(Gen *g, const Node *variable);
void gen_rich_statement(Gen *g);

void family_arith(Gen *g);
void family_async(Gen *g);
void family_atomic(Gen *g);
void family_binning(Gen *g);
void family_constant(Gen *g);
void family_control(Gen *g);
void family_fetch(Gen *g);
void family_float(Gen *g);
void family_index(Gen *g);
void family_large(Gen *g);
void family_loop(Gen *g);
void family_memory(Gen *g);
void family_object(Gen *g);
void family_printf(Gen *g);
void family_shared(Gen *g);
void family_tensor(Gen *g);
void family_types(Gen *g);
void family_uniform(Gen *g);
void family_warp(Gen *g);
