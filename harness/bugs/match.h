// Looks for the bug that a reduced failure belongs to.
#pragma once

#include "harness/bugs/known.h"
#include "harness/bugs/naming.h"
#include "harness/bugs/stored_test.h"

// Borrows all that it points to.
typedef struct {
  Store *store;
  const Runner *runner;
  const Known *known;
  const GPtrArray *owned; // The bugs' signatures.
  const Failure *failure;
  const Signature *signature;
  const Pattern *pattern; // The failure's, or NULL.
  Naming naming;          // Likewise.
  GHashTable *told_apart; // The set of CatalogueEntry that the failure is not.
  // By bug, what distinguish() said. Several paths lead to one bug, and it compiles.
  GHashTable *differences;
} Match;

// Sets *found to a bug whose signature matches, or to 0. If a bug with an equal signature has
// another cause, sets *remark to how it differs.
bool match_by_signature(const Match *m, gint64 *found, const char **remark, GError **error);
// Sets *found to a bug that the same rewrite cures, or to 0.
bool match_by_pattern(const Match *m, gint64 *found, GError **error);
// Sets *found to a bug whose kernel needs one of the same pattern_telling_styles, or to 0.
bool match_by_style(const Match *m, gint64 *found, GError **error);
// The label of the intrinsic whose result must be hidden to cure a failure, or NULL. An assembler
// has several bugs around one instruction, so only a front end's failure has one.
const char *match_culprit(const Failure *failure, const Pattern *pattern);
// For a front end: the bugs, oldest first, that hiding the result of the same intrinsic cures.
GPtrArray *match_by_culprit(const Match *m, GError **error);
