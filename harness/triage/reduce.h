// Reduces a generated kernel against a real build.
#pragma once

#include "generators/shrink/pattern.h"
#include "harness/triage/trial.h"

// Keeps the failure that `outcome` is, for at most about `seconds`. Candidates in which one of the
// `shunned` patterns occurs are passed over, so that a rare bug does not slip into a common one.
// If the result fails only beside other candidates, it starts again, with as much time.
Specimen *reduce_kernel(const Lab *lab, const Specimen *start, const Build *build,
                        const Outcome *outcome, const GPtrArray *shunned, double seconds,
                        GError **error);
