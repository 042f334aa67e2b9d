// Vector clocks as sorted ranges.
#include "ptx/interp/clock.h"

enum { MAX_RANGES = 256 };

// From `first` up to that of the next. The first of all starts at 0.
typedef struct {
  guint32 first, time;
} Range;

struct Clock {
  size_t count;
  Range ranges[];
};

void clock_unref(Clock *clock) {
  if (clock)
    g_rc_box_release(clock);
}

size_t clock_bytes(const Clock *clock) {
  if (!clock)
    return 0;
  return sizeof *clock + clock->count * sizeof(Range);
}

static Clock *clock_new(const Range *ranges, size_t count) {
  Clock *clock = g_rc_box_alloc(sizeof *clock + count * sizeof *ranges);
  clock->count = count;
  memcpy(clock->ranges, ranges, count * sizeof *ranges);
  return clock;
}

static bool has_ranges(const Clock *clock, const Range *ranges, size_t count) {
  return clock->count == count && memcmp(clock->ranges, ranges, count * sizeof *ranges) == 0;
}

static guint64 start_of(const Clock *clock, size_t index) {
  if (index == clock->count)
    return G_MAXUINT64;
  return clock->ranges[index].first;
}

static Clock *merge(Clock *a, Clock *b) {
  Range ranges[2 * MAX_RANGES];
  size_t count = 0;
  guint32 latest = 0;
  for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
    guint64 first = MIN(start_of(a, i), start_of(b, k));
    i += start_of(a, i) == first;
    k += start_of(b, k) == first;
    guint32 time = MAX(a->ranges[i - 1].time, b->ranges[k - 1].time);
    latest = MAX(latest, time);
    if (count == 0 || ranges[count - 1].time != time)
      ranges[count++] = (Range){(guint32)first, time};
  }
  if (count > MAX_RANGES)
    return clock_new(&(Range){0, latest}, 1);
  if (has_ranges(b, ranges, count))
    return g_rc_box_acquire(b);
  if (has_ranges(a, ranges, count))
    return g_rc_box_acquire(a);
  return clock_new(ranges, count);
}

void clock_set(Clock **clock, Clock *other) {
  if (*clock == other)
    return;
  g_clear_pointer(clock, clock_unref);
  clock_join(clock, other);
}

void clock_join(Clock **clock, Clock *other) {
  Clock *old = *clock;
  if (!other || other == old)
    return;
  if (!old) {
    *clock = g_rc_box_acquire(other);
    return;
  }
  *clock = merge(old, other);
  clock_unref(old);
}

void clock_add(Clock **clock, guint32 first, guint32 last, guint32 time) {
  const Range ranges[] = {{0, 0}, {first, time}, {last + 1, 0}};
  size_t skipped = first == 0;
  Clock *added = clock_new(ranges + skipped, G_N_ELEMENTS(ranges) - skipped);
  clock_join(clock, added);
  clock_unref(added);
}

bool clock_covers(const Clock *clock, guint32 thread, guint32 time) {
  if (!clock)
    return false;
  size_t low = 0;
  size_t high = clock->count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    if (clock->ranges[middle].first <= thread)
      low = middle;
    else
      high = middle;
  }
  return time < clock->ranges[low].time;
}
