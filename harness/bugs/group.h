// Files a reduced failure under a known bug, or as a new one. signature.h has a worked example.
#pragma once

#include "harness/bugs/known.h"
#include "harness/bugs/stored_test.h"

// Makes again the stored signatures and patterns that are of another version. Call it before the
// rest.
bool group_prepare(Store *store, const Runner *runner, GError **error);

// The pattern whose breaking cures the kernel, or NULL: one that most kernels have is of no use.
bool group_find_pattern(const Runner *runner, const Test *test, const Build *bad, Pattern **pattern,
                        GError **error);

// Sets *by_message to whether this is a compiler's failure whose message names its cause, and *bug
// to the one with that message, or to 0.
bool group_find_by_message(Store *store, const Failure *failure, bool *by_message, gint64 *bug,
                           GError **error);

// A reduced failure, and the rows that go with it.
typedef struct {
  const Failure *failure;
  gint64 kernel; // Its test's.
  gint64 campaign;
  gint64 own_bug; // The bug whose example is being reduced again, or 0.
  bool catalogue; // Whether to look for it among the known bugs.
} Filing;

// Filing has two steps. The first compiles and runs, and many threads may be in it at once.
typedef struct Grouping Grouping;

// Looks for the failure's bug. The result borrows all the arguments.
Grouping *group_match(Store *store, const Runner *runner, const Known *known, const Filing *filing,
                      const Pattern *pattern, GError **error);
// Returns the bug, after giving it the failure's signature and pattern, and its kernel if that is
// smaller. Callers take turns, since what one adds the next must see: each loads the Known again
// afterwards, and `known` is the latest.
Bug *group_file(Grouping *grouping, const Known *known, bool *is_new, GError **error);
void grouping_free(Grouping *grouping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grouping, grouping_free)
