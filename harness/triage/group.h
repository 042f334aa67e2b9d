// Files a reduced failure under a known bug, or as a new one.
#pragma once

#include "harness/triage/finding.h"
#include "harness/triage/known.h"

// The pattern whose breaking cures the finding, or NULL: one that most kernels have is of no use.
bool group_find_pattern(const Lab *lab, const Finding *finding, Pattern **pattern, GError **error);

// Sets *bug to the one that has a failed compiler's message alone as a key, or to 0. In an older
// database that may be a message that names no cause.
bool group_find_by_message(Store *store, const Blame *blame, const Outcome *outcome, gint64 *bug,
                           GError **error);

// Returns the bug, after giving it the finding's key and pattern, and its kernel if that is
// smaller. Callers take turns, since what one adds the next must see.
Bug *group_file(Store *store, const Lab *lab, const Known *known, const Finding *finding,
                const Pattern *pattern, bool *is_new, GError **error);
