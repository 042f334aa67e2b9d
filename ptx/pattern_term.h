// What the reader and the matcher of patterns share.
#pragma once

#include "ptx/pattern.h"

enum { TERM_MOST_ITEMS = 5, PATTERN_MOST_VARIABLES = 16 };

typedef enum {
  TERM_EITHER,      // a | b
  TERM_BOTH,        // a & b
  TERM_NOT,         // !a
  TERM_INSTRUCTION, // text(items)
  TERM_VARIABLE,    // The one numbered `low`.
  TERM_RANGE,       // low..high, or one number.
  TERM_SPECIAL,     // %tid.x
  // The words of the notation.
  TERM_ANY,
  TERM_CONSTANT,
  TERM_PARAMETER,
  TERM_RETURNED_CONSTANT,
  TERM_ONCE,
  TERM_UNUSED,
  TERM_COPIED,
  TERM_IN_LOOP,
  TERM_IN_LOOP_TEST,
  TERM_IN_SHORT_LOOP,
  TERM_OVERWRITES,
  TERM_BITS,
  TERM_AGREES,
  TERM_MINUS,
  TERM_MAY_BE,
  TERM_MAY_BE_NAN,
  TERM_OPERAND,
  TERM_RESULT,
  TERM_EXACT,
  TERM_PARAMETER_AT,
  TERM_RETURNED_AT,
  TERM_STARTS_AS,
  TERM_READ_BY,
  TERM_IF,
  TERM_UNLESS,
  TERM_TAKEN,
  TERM_NEAR,
  TERM_AFTER,
  TERM_BEFORE,
} TermKind;

typedef struct Term Term;
struct Term {
  TermKind kind;
  const char *text;
  gint64 low, high;
  const Term *items[TERM_MOST_ITEMS];
  unsigned count;
};

struct PtxPattern {
  const Term *root; // All of its `match` lines, as alternatives.
  GArray *inputs;
  GPtrArray *blocks; // Owns the terms and their texts.
};
