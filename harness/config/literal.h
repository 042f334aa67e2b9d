// Numbers and durations as users write them, in files and on the command line.
//
// Numbers are spelled as in C: 42, -7, 0x2a, 052, 0b101, 42ull, 1.5f, 1e-5, 0x1.8p3, inf and nan.
// Failures are WD_ERROR_INPUT. Their messages give the cause, and the caller adds the place.
#pragma once

#include <glib.h>
#include <stdbool.h>

// A whole number from `min` to `max`; 1e6 is one. A negative one comes back in two's complement.
bool literal_integer(const char *text, gint64 min, guint64 max, guint64 *value, GError **error);
// Any number. One that has the suffix f, or any if `single`, is rounded once, to a float.
// A finite number that would round to infinity is refused.
bool literal_real(const char *text, bool single, double *value, GError **error);
// A time above zero and at most a year: 90s, 1.5m, 1h30m, 250ms, 2d, or a bare number of seconds.
bool literal_duration(const char *text, double *seconds, GError **error);
