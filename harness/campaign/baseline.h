// Compares today's toolchains with a baseline, to tell which bugs a new release brings and mends.
// toolchain/release.h says which stages of a build a baseline stands for.
#pragma once

#include "harness/bugs/stored_test.h"

typedef enum {
  CHANGE_REGRESSED, // It fails now, and passes in the baseline.
  CHANGE_UNSORTED,  // It fails now, and the baseline cannot be tested or fails in another way.
  CHANGE_FIXED,
  CHANGE_SHARED, // Also where the blamed compiler is the same on both sides.
  CHANGE_ABSENT, // It passes on both sides.
  CHANGE_SKIP,   // It cannot be tested with today's toolchains.
  CHANGE_COUNT
} Change;

const char *change_name(Change change); // "regressed"

// The one compiler that `spec` names.
const Toolchain *baseline_find(const Toolchains *set, const char *spec, GError **error);

// Borrows all that it points to.
typedef struct {
  Store *store;
  const Runner *runner;
  const Toolchain *baseline;
  // Of Toolchain. A bug is tried in the newest that stands for its stage, or else in the default.
  const GPtrArray *today;
  gint64 campaign; // The one whose hits are being sorted, or 0.
} Baseline;

typedef struct {
  const Bug *bug; // Borrowed.
  Change change;
  const char *today; // The toolchain's name, or the stage if there is none.
  char *note;        // Why it is unsorted or skipped, or NULL.
} Sorted;

// Tries each bug on both sides, and records the results as replays. Returns a Sorted for each, in
// the order of Change.
GPtrArray *baseline_sort(const Baseline *comparison, const GPtrArray *bugs, GError **error);
