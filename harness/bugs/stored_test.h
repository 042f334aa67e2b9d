// Between the rows of the database and the tests and failures that they stand for.
#pragma once

#include "harness/diagnose/failure.h"
#include "harness/store/store.h"
#include "harness/test/generated.h"

// A generated kernel or a saved case. WD_ERROR_INPUT if the row is damaged.
Test *stored_test_load(Store *store, gint64 kernel, GError **error);
// The same, but a saved case is refused.
Test *stored_generated_load(Store *store, gint64 kernel, GError **error);
KernelRow *stored_test_row(const Test *test, gint64 seed);

// The builds are as they were stored, so their toolchains may be missing. `set` may be NULL.
Failure *stored_failure_of_bug(Store *store, const Toolchains *set, const Bug *bug, GError **error);
// With the kernel as it was found. WD_ERROR_UNTESTED if the interpreter is the suspect.
Failure *stored_failure_of_divergence(Store *store, const Toolchains *set,
                                      const Divergence *divergence, GError **error);
// Fails in that way, for the divergence with this id.
bool stored_fail_as_suspect(const char *id, GError **error);
// Whether a blamed failure and a bug need the same one of NVIDIA's two front ends. True where
// neither is in such a front end.
bool stored_bug_shares_front(const Bug *bug, const Failure *failure);
// A record with no path for a stored name such as "ptxas@13.0". NULL for any other text, or NULL.
const Toolchain *stored_toolchain_named(const char *name);
// Whether a result is the bug's failure.
bool stored_bug_shows(const Bug *bug, const Result *result);
