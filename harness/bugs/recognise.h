// Whether a campaign's reduced failure is a known bug. "Known bugs" in docs/triage.md has the
// rules.
#pragma once

#include "generators/shrink/pattern.h"
#include "harness/bugs/naming.h"
#include "harness/diagnose/failure.h"

// The failure must be of a generated kernel, and blamed. `pattern` is its own, or NULL. A known bug
// that is fixed in the failure's version is named too: it has then regressed. Adds to the set
// `told_apart` each CatalogueEntry that a test has told the failure apart from.
bool recognise(const Runner *runner, const Failure *failure, const Signature *signature,
               const Pattern *pattern, Naming *naming, GHashTable *told_apart, GError **error);
