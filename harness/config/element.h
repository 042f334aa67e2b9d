// The types of the values in a case file. An element travels as its bits, in the low end of a
// guint64 with zeros above.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
  ELEMENT_BOOL,
  ELEMENT_I8,
  ELEMENT_U8,
  ELEMENT_I16,
  ELEMENT_U16,
  ELEMENT_I32,
  ELEMENT_U32,
  ELEMENT_I64,
  ELEMENT_U64,
  ELEMENT_F16,
  ELEMENT_BF16,
  ELEMENT_F32,
  ELEMENT_F64,
  ELEMENT_TYPE_COUNT
} ElementType;

typedef struct {
  const char *name;  // "i32"
  const char *numpy; // "i4". NumPy has no bf16, so that is "u2".
  size_t size;
  gint64 min; // Integers and bool.
  guint64 max;
  int fraction_bits; // Floats; else 0.
} ElementInfo;

// Two floats are close if they are within any one of these. All zero: they must be equal.
typedef struct {
  double absolute, relative;
  guint64 ulps;
  bool signed_zeros; // 0 and -0 differ.
} Tolerance;

const ElementInfo *element_info(ElementType type);
bool element_is_float(ElementType type);

guint64 element_load(ElementType type, const void *array, size_t index);
void element_store(ElementType type, void *array, size_t index, guint64 bits);

// Reads a number as literal.h does. Hex may give a signed type's bits, as 0xff does for -1 in i8.
bool element_parse(ElementType type, const char *text, guint64 *bits, GError **error);
// The shortest decimal text that element_parse turns into the same value.
char *element_format(ElementType type, guint64 bits);

// For float types. Rounds to nearest, ties to even.
guint64 element_from_real(ElementType type, double value);
double element_to_real(ElementType type, guint64 bits);
// For integer types: the value in 64 bits of two's complement.
guint64 element_widen(ElementType type, guint64 bits);

// Integers must be equal. All NaNs count as equal and so do both zeros, since CUDA promises neither
// a NaN's bits nor the sign of fmin(0, -0). An infinity is close only to itself.
bool element_close(ElementType type, guint64 a, guint64 b, const Tolerance *tolerance);
