// Files a reduced failure under a known bug, or as a new one. signature.h has a worked example.
#pragma once

#include "harness/bugs/known.h"
#include "harness/triage/finding.h"

// Makes again the stored signatures and patterns that are of another version. Call it before the
// rest.
bool group_prepare(Store *store, const Lab *lab, GError **error);

// The pattern whose breaking cures the kernel, or NULL: one that most kernels have is of no use.
bool group_find_pattern(const Lab *lab, const Exhibit *exhibit, const Build *bad, Pattern **pattern,
                        GError **error);

// Sets *by_message to whether this is a compiler's failure whose message names its cause, and *bug
// to the one with that message, or to 0.
bool group_find_by_message(Store *store, const Blame *blame, const Outcome *outcome,
                           bool *by_message, gint64 *bug, GError **error);

// Returns the bug, after giving it the failure's signature and pattern, and its kernel if that is
// smaller. Callers take turns, since what one adds the next must see.
Bug *group_file(Store *store, const Lab *lab, const Known *known, const Finding *finding,
                const Pattern *pattern, bool *is_new, GError **error);
