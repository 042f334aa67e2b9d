// Reduces a failure that shows only among other kernels.
#pragma once

#include "harness/triage/exhibit.h"

// Drops the kernels that the failure does not need, and reduces each of the rest in its place, for
// at most about `seconds` in all. `outcome` is the failure of `start`.
Exhibit *reduce_unit(const Lab *lab, const Exhibit *start, const Build *build,
                     const Outcome *outcome, double seconds, GError **error);
