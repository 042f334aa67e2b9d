// Where the operands of a function's instructions come from, seen through copies.
//
//   0      mov.u32 k, 5;
//   1      neg.s32 n, x;
//   2      mov.b32 m, n;
//   3      min.s32 y, m, k;     its operands are the result of 1, and the constant 5
//
// It never searches the control flow, so each answer takes about constant time. A register that
// has several writers is followed only to one in the same stretch of code, with no branch target
// between. Otherwise it holds a PTX_VALUE_MERGED. A writer with a guard is followed only if it is
// the register's one writer, or if the reader has the same guard.
#pragma once

#include "ptx/graph.h"

typedef enum {
  PTX_VALUE_RESULT,
  PTX_VALUE_CONSTANT,
  PTX_VALUE_NAMED,  // A special register, or the address of a variable.
  PTX_VALUE_MERGED, // What a register holds from `statement` on, which may be NULL.
  PTX_VALUE_OTHER,  // An address, or an operand that is not there.
} PtxValueKind;

typedef struct {
  PtxValueKind kind;
  const PtxStatement *statement;
  const PtxVariable *reg; // That the statement writes, which may be ptx_carry. Or NULL.
  const PtxOperand *name; // PTX_VALUE_NAMED
  guint64 bits;           // PTX_VALUE_CONSTANT, without those past its width.
  unsigned width;
  bool copied; // The reader gets this result through a copy.
} PtxValue;

// Borrows the module and the function.
typedef struct {
  const PtxModule *module;
  const PtxFunction *function;
  PtxGraph *graph;
  unsigned *stretch; // For each statement, the index of the last branch target up to it, or 0.
  int *loops;        // For each statement, how many backward branches pass over it.
} PtxValues;

PtxValues *ptx_values_new(const PtxModule *module, const PtxFunction *function);
void ptx_values_free(PtxValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxValues, ptx_values_free)

// The value that `reader` gets from an operand of its own, or from its guard.
PtxValue ptx_value_of(const PtxValues *values, const PtxStatement *reader,
                      const PtxOperand *operand);
// The same by number among what it reads. Each element of a vector counts, and the carry is last.
PtxValue ptx_value_read(const PtxValues *values, const PtxStatement *reader, unsigned number);
// An instruction's first result.
PtxValue ptx_value_made(const PtxStatement *statement);
bool ptx_value_equal(PtxValue a, PtxValue b);
gint64 ptx_value_signed(PtxValue constant);
// The instructions that read it, directly or through copies. Of more than `most`, the first.
GPtrArray *ptx_value_readers(const PtxValues *values, PtxValue value, unsigned most);
// False if the instructions that make the value show that it never has these bits.
bool ptx_value_may_be(const PtxValues *values, PtxValue value, guint64 bits);
// False if it is computed from integers, constants and floats that have been limited. It overlooks
// a NaN that takes an overflow to make.
bool ptx_value_may_be_nan(const PtxValues *values, PtxValue value);
// The function's parameter that a load reads, or NULL.
const PtxVariable *ptx_value_parameter(const PtxValues *values, const PtxStatement *load);
// The offset among all of a kernel's parameters at which a load reads one by its name, as a
// constant. Or PTX_VALUE_OTHER.
PtxValue ptx_value_parameter_at(const PtxValues *values, PtxValue load);
// The offset at which a store writes the function's result, as a constant. Or PTX_VALUE_OTHER.
PtxValue ptx_value_returned_at(const PtxValues *values, PtxValue store);
// For a value that is merged at a label, what the last writer above that label gives. Or
// PTX_VALUE_OTHER.
PtxValue ptx_value_at_start(const PtxValues *values, PtxValue value);
// An f32 constant, or the sum or difference of two before it is rounded, as an f64 constant. Or
// PTX_VALUE_OTHER.
PtxValue ptx_value_exact(const PtxValues *values, PtxValue value);

// Whether the statement comes before the first branch of a loop that is tested there: that branch
// may leave the loop, and the last one always goes back.
bool ptx_in_loop_test(const PtxValues *values, const PtxStatement *statement);
// Whether it is in a loop of at most so many instructions, with no branch but the last, and with no
// pragma against unrolling.
bool ptx_in_short_loop(const PtxValues *values, const PtxStatement *statement, unsigned most);

// By number, as for ptx_value_read. NULL if there is no such operand, or if it is no register.
const PtxVariable *ptx_register_read(const PtxInstruction *instruction, unsigned number);
const PtxVariable *ptx_register_written(const PtxInstruction *instruction, unsigned number);
bool ptx_reads_carry(const PtxInstruction *instruction);
// The last of its modifiers that is a type, or "".
const char *ptx_last_type(const PtxInstruction *instruction);
