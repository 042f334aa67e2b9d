// Looks for the bug that a finding belongs to.
#pragma once

#include "harness/triage/finding.h"
#include "harness/triage/known.h"

// Borrows all that it points to.
typedef struct {
  Store *store;
  const Lab *lab;
  const Known *known;
  const Finding *finding;
  const Pattern *pattern; // The finding's, or NULL.
  const char *key;
  GHashTable *told; // By bug, what apart_tell said: several paths lead to one bug, and it compiles.
} Inquiry;

// Sets *found to the bug that owns the key. If none does, or the owner has another cause,
// sets it to 0, and *free_key to a form of the key that has no owner.
bool related_by_key(const Inquiry *q, gint64 *found, char **free_key, GError **error);
// Sets *found to a bug with a kindred key, or one that the same rewrite cures, or to 0.
bool related_by_shape(const Inquiry *q, gint64 *found, GError **error);
// For a front end: the bugs, oldest first, that hiding the result of the same intrinsic cures.
GPtrArray *related_by_culprit(const Inquiry *q, GError **error);
