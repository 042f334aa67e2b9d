// Whether a campaign's reduced failure is a known bug. "Known bugs" in docs/triage.md has the
// rules.
#pragma once

#include "generators/shrink/pattern.h"
#include "harness/bugs/naming.h"
#include "harness/diagnose/failure.h"

// The failure must be of a generated kernel, and blamed. `pattern` is its own, or NULL. A known bug
// that is fixed in the failure's version is named too: it has then regressed.
bool recognise(const Runner *runner, const Failure *failure, const Signature *signature,
               const Pattern *pattern, Naming *naming, GError **error);
