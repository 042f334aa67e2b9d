// Users' cases as bugs in the database.
//
// Each is a bug with one divergence and a campaign of its own, which records where it was checked.
// Its row in `kernels` has the family STORE_CASE_FAMILY, and its files as text (docs/schema.md). It
// has no signature and no pattern, so no generated kernel is ever grouped with it.
#pragma once

#include "harness/bugs/naming.h"
#include "harness/diagnose/failure.h"
#include "harness/store/store.h"

enum { SAVED_MAX_BYTES = 64 << 20 }; // Of its files together.

// Files a case's failure, whose stage must be known, unless the same files fail there already in
// that way. Sets *id to the bug either way. Fails with WD_ERROR_INPUT if the case is too large.
bool saved_add(Store *store, const Failure *failure, Naming naming, const Runner *runner,
               gint64 *id, bool *is_new, GError **error);

bool saved_is(const KernelRow *row);
// Its files are in a scratch folder that the test owns. WD_ERROR_INPUT if the row is damaged.
Test *saved_load(const KernelRow *row, GError **error);
