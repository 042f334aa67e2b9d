// Reduces a failure that shows only among other kernels.
#pragma once

#include "harness/test/generated.h"

// Drops the kernels that the failure does not need, and reduces each of the rest in its place, for
// at most about `seconds` in all. `result` is the failure of `start`.
Test *reduce_batch(const Runner *runner, const Test *start, const Build *build,
                   const Result *result, double seconds, GError **error);
