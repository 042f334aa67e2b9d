// What happens before a point in a thread: for each thread, a time before which all its accesses
// do. Neighbouring threads mostly have the same, so a clock is a list of ranges of thread ids.
//
// Clocks do not change, and are shared. NULL is the clock before which nothing happens. One that
// would have over 256 ranges becomes one range of all threads, which can only hide races.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Clock Clock;

void clock_unref(Clock *clock);
void clock_set(Clock **clock, Clock *other);
// These two replace *clock by one that also has the other clock, or the range.
void clock_join(Clock **clock, Clock *other);
void clock_add(Clock **clock, guint32 first, guint32 last, guint32 time);
bool clock_covers(const Clock *clock, guint32 thread, guint32 time);
size_t clock_bytes(const Clock *clock);
