// The patterns of the known bugs at one moment. A Known never changes, and is counted by reference.
#pragma once

#include "generators/shrink/pattern.h"
#include "harness/diagnose/failure.h"
#include "harness/store/store.h"
#include "harness/test/generated.h"

typedef struct {
  GPtrArray *rows;     // Of BugPattern.
  GPtrArray *patterns; // Of Pattern, one for each row.
  GPtrArray *bugs;     // Of Bug, likewise.
  gint64 snapshot;     // The id under which the store keeps this list.
} Known;

Known *known_load(Store *store, GError **error);
Known *known_ref(Known *known);
void known_unref(Known *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Known, known_unref)

// The patterns, borrowed, of one bug, or with a bug of 0 of all at that stage. Those with * for the
// broken operand are left out: they are good for avoiding a bug, but too wide to recognise it.
GPtrArray *known_select(const Known *known, const char *stage, gint64 bug);
// A copy with the patterns broken, or NULL if none of them occurs.
Generated *known_break(const GPtrArray *patterns, const Generated *generated, unsigned *rewrites);

// Wrong code may show in any way when it runs, but a compiler's failure only as itself.
bool known_may_show_as(const Bug *bug, const Result *result);
// Sets *bug to a known bug of the blamed stage that explains the failure, or to 0: breaking its
// patterns cures the kernel. For an `unreduced` kernel no pattern with * for the user counts, and
// as many rewrites elsewhere must not cure it.
bool known_explain(const Known *known, const Runner *runner, const Failure *failure, bool unreduced,
                   gint64 *bug, GError **error);
// Sets *cured to whether the pattern occurs, and the kernel passes with it broken.
bool known_one_cures(const Pattern *pattern, const Runner *runner, const Generated *generated,
                     const Build *bad, bool *cured, GError **error);
