// The state of lowering, for this folder alone.
//
// A bool lives in a predicate. Any other value lives in an untyped register of its size, but 8 bits
// in one of 16, where they are kept extended.
#pragma once

#include "generators/lang/print.h"
#include "generators/lower/lower.h"

typedef enum { CLASS_PREDICATE, CLASS_16, CLASS_32, CLASS_64, CLASS_COUNT } RegisterClass;

// A register or a constant, as an instruction names it.
typedef struct {
  char text[32];
  Type type;
  bool immediate;
  bool temporary; // Nothing else refers to it, so it may be overwritten.
  Value value;    // An immediate's.
} Term;

typedef struct {
  unsigned number;
  bool used;
} Label;

// Where the jumps lead that leave a loop, a switch or a NODE_LABEL, and those around it.
typedef struct Exits {
  const Node *statement;
  Label *end, *next_trip;
  const struct Exits *outer;
} Exits;

// While styles are being chosen.
typedef struct {
  GRand *rand;
  guint32 rates[STYLE_COUNT]; // Out of 2^32.
} Chooser;

typedef struct {
  const Kernel *kernel;
  const char *prefix; // Keeps apart the arrays and functions of the kernels in one module.
  unsigned sm;
  Chooser *chooser; // If there is one, no instruction is written.
  GString *module;  // What is declared outside functions.
  unsigned labels;

  // Of the function that is being written.
  GString *out;
  GString *outlined; // Blocks that go after its end.
  unsigned taken[CLASS_COUNT], most_taken[CLASS_COUNT];
  Type *variables;    // Those that it has named. TYPE_VOID for the rest.
  unsigned *set_from; // By variable: the depth of the block in which it surely has a value, or 0.
  unsigned depth;
  const Exits *exits;
  const char *guard; // "@!%p3 ", which every instruction gets. Or NULL.
  bool speculates;   // Under a guard: what can do no harm goes without it.
} Writer;

// writer.c: registers, instructions and labels.

// Whether the node has the style. Ask only where it suits, since this is also where it is drawn.
bool lower_styled(Writer *w, const Node *node, Style style);
RegisterClass lower_class(Type type);
char lower_class_letter(Type type);
const char *lower_register_type(Type type); // "b32", "pred"
const char *lower_type(Type type);          // "s8", "u32", "f64"
Term lower_temporary(Writer *w, Type type);
Term lower_variable(Writer *w, unsigned ref, Type type);
Term lower_named(Type type, const char *format, ...) G_GNUC_PRINTF(2, 3);
Term lower_immediate(Type type, Value value);
Term lower_in_register(Writer *w, Term term);
// For the position or length of a bit-field, which ptxas refuses as an immediate past 255. No
// thread may reach such a one, but code that never runs can have it.
Term lower_field_count(Writer *w, Term count);
void lower_move(Writer *w, Term to, Term from);

// One instruction, which gets the guard and a semicolon.
void lower_emit(Writer *w, const char *format, ...) G_GNUC_PRINTF(2, 3);
// A line as it is.
void lower_line(Writer *w, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Writes a template: instructions that each end with a semicolon. In them #0 is the result, #1 to
// #4 are the operands, and #p1, #h1, #r1, #l1 and so on up to 9 are fresh predicates and registers
// of 16, 32 and 64 bits. The result goes to `into` if that is not NULL, and is safe even if an
// operand is there.
Term lower_template(Writer *w, Type result, const char *text, const Term *operands,
                    const Term *into);
Term lower_compute(Writer *w, Type result, const Term *operands, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define TERMS(...) ((const Term[]){__VA_ARGS__})

Label lower_label(Writer *w);
void lower_place(Writer *w, const Label *label);
void lower_place_if_used(Writer *w, const Label *label);
void lower_jump(Writer *w, Label *label);
void lower_jump_if(Writer *w, Term condition, bool sense, Label *label);
// What is written between these two goes after the function's end. The first returns what the
// second takes.
GString *lower_begin_outlined(Writer *w);
void lower_end_outlined(Writer *w, GString *resumed);

// expression.c

Term lower_value(Writer *w, const Node *node);
// The same, but it may put the value into that register, or NULL, as its last act.
Term lower_value_into(Writer *w, const Node *node, const Term *into);
void lower_assign(Writer *w, unsigned ref, const Node *value);
// Whether it can be written under a guard.
bool lower_is_straight(const Writer *w, const Node *node);
// Takes the guard away if the expression may be worked out by threads that do not need it. Returns
// the guard, which the caller puts back.
const char *lower_speculate(Writer *w, const Node *node);
// Between a value and the word of 32 or 64 bits in which it is passed.
Term lower_to_word(Writer *w, Term value);
Term lower_from_word(Writer *w, Term word, Type type);

// fuse.c: writes the operation together with its operands, if it has a style for that.
bool lower_fused(Writer *w, const Node *node, Term *result);

// address.c

typedef struct {
  Term base;
  int64_t offset;    // In bytes.
  const char *space; // ".global", or "" for a generic address.
} Address;

// The register in which the kernel keeps the global address of an input or an output.
Term lower_pointer(unsigned ref);
// The same for its element %t, which most accesses start from.
Term lower_own_element(unsigned ref);
Term lower_storage_name(const Writer *w, unsigned ref);
// Of `index` + `first` in the access's array, counted in units of `size` bytes.
Address lower_address(Writer *w, const Node *access, Term index, Value first, unsigned size);
// "[%l3+16]", for the place that is `past` bytes further.
Term lower_address_text(const Address *address, unsigned past);

// memory.c

// A NODE_LOAD or a NODE_PARAM, extended to `type`, which is its own or a wider integer.
Term lower_load(Writer *w, const Node *node, Type type);
void lower_store(Writer *w, const Node *node);
void lower_atomic(Writer *w, const Node *node);

// threads.c
Term lower_collective(Writer *w, const Node *node);
void lower_barrier(Writer *w, const Node *node);

// intrinsic.c
void lower_intrinsic(Writer *w, const Node *node);
bool lower_intrinsic_takes_guard(const Node *node);

// meeting.c: takes the styles off masks, off what guards a collective or a barrier, and off all
// that feeds those.
void lower_keep_meetings_plain(Kernel *kernel);

// call.c
Term lower_call(Writer *w, const Node *node);
void lower_print(Writer *w, const Node *node);
// Defines it, unless it is inlined.
void lower_function(Writer *w, const Node *function);

// statement.c, loop.c and switch.c
void lower_statement(Writer *w, const Node *node);
// Jumps if the condition's value is `sense`.
void lower_branch(Writer *w, const Node *condition, bool sense, Label *label);
void lower_loop(Writer *w, const Node *node);
void lower_switch(Writer *w, const Node *node);

// unit.c: a function's instructions are written between these, and then go to the module.
void lower_begin_body(Writer *w);
void lower_end_body(Writer *w, const char *head);
