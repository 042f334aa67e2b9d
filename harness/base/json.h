// Writes GVariant values as JSON.
#pragma once

#include <glib.h>

// The value on one line. Dictionaries with string keys become objects, other arrays and tuples
// become arrays, and an empty maybe, a NaN and an infinity become null. A bytestring (`^ay`), which
// is how to pass a path, becomes a string with U+FFFD for bytes that are not UTF-8.
// Consumes a floating reference.
char *json_from_variant(GVariant *value);
