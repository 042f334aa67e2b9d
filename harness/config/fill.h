// What a case file's `fill`, `value` and `expect` say, and the bytes that they stand for.
#pragma once

#include "harness/config/document.h"
#include "harness/config/element.h"

enum { FILL_MAX_BYTES = 1 << 30 };

typedef enum {
  FILL_NONE,   // Not given.
  FILL_NUMBER, // One element, repeated.
  FILL_LIST,   // Repeated, and cut off where the array ends.
  FILL_FILE,   // Exactly as long as the array.
  FILL_IOTA,
  FILL_RANDOM,
} FillKind;

typedef struct {
  FillKind kind;
  GBytes *values;    // FILL_NUMBER, FILL_LIST and FILL_FILE: the elements.
  char *file;        // FILL_FILE: its absolute path.
  guint64 low, high; // FILL_RANDOM: elements. Both ends are included.
} Fill;

// Reads `node`, which may be NULL, into a zeroed Fill. `range` is the node that bounds `random`, or
// NULL. Files are found from `directory`. Clear the Fill whether or not this succeeded.
bool fill_read(const DocNode *node, const DocNode *range, ElementType type, const char *directory,
               Fill *fill, GError **error);
void fill_clear(Fill *fill);
// The path that `name` means in `directory`. It keeps any `..`, which may follow a link.
char *fill_find_file(const char *directory, const char *name);

// How many elements a list or a file gives; 0 for the other kinds.
size_t fill_length(const Fill *fill, ElementType type);
// `count` elements, the same for the same seed. NULL for FILL_NONE.
GBytes *fill_make(const Fill *fill, ElementType type, size_t count, guint32 seed);
