// Time limits for the triage of a compiler's hang. Dozens of compiles hang on the way to such a
// bug, so only the first and the last get the full limit.
#pragma once

#include "harness/diagnose/failure.h"

// The runner to blame and group a hang in.
Runner hang_runner(const Runner *full);
// For reducing one: lowers the limit further, to a few times what `good` takes.
bool hang_shorten_limit(Runner *runner, const Test *test, const Build *good, GError **error);
// Sets *holds to whether the compiler that hung outlasts the full limit too.
bool hang_confirm(const Runner *full, const Failure *failure, bool *holds, GError **error);
