// The matrices of mma and wmma, and D = A × B + C on them.
#pragma once

#include "ptx/interp/code.h"

typedef enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_D, MATRIX_ROLES } MatrixRole;

// The letters of Row.operands, by role.
#define MATRIX_LETTERS "XYZD"

// A matrix of an instruction, and what each lane holds of it.
typedef struct {
  MatrixRole role;
  const Type *type; // Of an element.
  unsigned rows, columns;
  unsigned registers;
  unsigned packed; // Elements in a register.
  bool by_columns; // In memory.
  bool is_opaque;  // PTX does not say which lane holds what.
} Fragment;

Fragment matrix_fragment(const Form *form, MatrixRole role);
// Matrices are arrays by rows. The caller frees the result.
Value *matrix_multiply(const Form *form, const Value *a, const Value *b, const Value *c);
