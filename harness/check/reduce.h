// Reduces what `check` has found. The checks must still find no bug in the smaller source.
#pragma once

#include "harness/check/check.h"
#include "harness/diagnose/reduce.h"

// `found` is check_test's result for `test`, and must outlive what is returned. Fails with
// WD_ERROR_INPUT if it is not a miscompile, a crash or a divergence between builds, or if the test
// is a project. `say` gets progress and advice.
Test *check_reduce(const Test *test, const CheckResult *found, const Runner *runner, double seconds,
                   void (*say)(const char *line), GError **error);
