// Reduces a generated kernel against a real build.
#pragma once

#include "generators/shrink/pattern.h"
#include "harness/test/generated.h"

// Keeps the failure that `result` is, for at most about `seconds`. Candidates in which one of the
// `shunned` patterns occurs are passed over, so that a rare bug does not slip into a common one.
// If the result fails only beside other candidates, it starts again, with as much time.
Generated *reduce_kernel(const Runner *runner, const Generated *start, const Build *build,
                         const Result *result, const GPtrArray *shunned, double seconds,
                         GError **error);
