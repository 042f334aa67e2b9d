// Joins one database into another.
//
// Two bugs are one if they share a signature, or a pattern, a stage and a kind. It gets the later
// mark, and the smaller kernel unless it is marked. Two that triage has told apart stay apart. What
// the target already has is not added again.
#pragma once

#include "harness/store/store.h"

typedef struct {
  gint64 campaigns, divergences, bugs; // How many were added.
  gint64 unmarked_bugs;                // Of those bugs, the ones whose status is "new".
} MergeCounts;

// One transaction. With `bugs_only`, takes each bug with one divergence, and no blocks: enough for
// a campaign to start from. Adds to *counts. `signatures` has the SignatureRow of the source's
// bugs, in the version of the target's.
bool store_merge(Store *target, Store *source, const GPtrArray *signatures, bool bugs_only,
                 MergeCounts *counts, GError **error);
