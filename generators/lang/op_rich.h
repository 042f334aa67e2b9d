// The rows of GROUP_RICH, which are the operations on rich types (type.h). There are too many to
// list, so they are made from a pattern for each type. For the op_*.c files alone.
//
// A row with `evaluate` works lane by lane, and a scalar operand goes to every lane. One with
// `evaluate_whole` gets all the bits at once.
#pragma once

#include "generators/lang/op.h"

struct WholeCall {
  const Op *op;
  Wide operands[OP_MAX_OPERANDS];
  unsigned hazards;
};

// Each adds its rows to an array of OpRow.
void op_add_int128_rows(GArray *rows);
void op_add_vector_rows(GArray *rows);
void op_add_small_float_rows(GArray *rows);

// Adds the row for this one type.
void op_add_row(GArray *rows, Type type, OpRow row);
// Adds the casts that keep the bits, to the type's carrier and back.
void op_add_carrier_rows(GArray *rows, Type type, OpRow to, OpRow from);
// The same as functions that copy the bytes, for a type that has no padding.
void op_add_copying_rows(GArray *rows, Type type, OpSupplier supplier);

// A formatted string that lives for ever.
const char *op_text(const char *format, ...) G_GNUC_PRINTF(1, 2);
// The member that holds a lane: "y" or "s1".
const char *op_lane_name(Type vector, unsigned lane);
// The statement that returns `expression` for each lane, with # for the lane's member: "a# + b#".
const char *op_each_lane(Type type, const char *expression);
// The statement that returns the lanes of a and b that these nibbles number.
const char *op_shuffled(Type vector, int nibbles);

// Lane `index`, sign- or zero-extended. A type with no lanes is its own only one.
Value op_lane(Type type, Wide bits, unsigned index);
// A lane's bits in their place, to be joined with the others'.
Wide op_in_lane(Type type, Value value, unsigned index);

// Evaluators. The variant of op_pick_lane is the lane, and that of op_shuffle the nibbles.
Value op_same_lane(OpCall *x);
Wide op_make(WholeCall *x);
Wide op_pick_lane(WholeCall *x);
Wide op_shuffle(WholeCall *x);

// The number that a float of any width stands for.
double op_real(Type type, Value bits);

// op_half.c: f16 or bf16, by its number of fraction bits. Any NaN becomes the same one.
double op_half_real(int fraction_bits, Value bits);
Value op_half_bits(int fraction_bits, double real, bool toward_zero);
Value op_half_fma(int fraction_bits, Value a, Value b, Value c);
