// `check --save`.
#pragma once

#include "harness/check/check.h"
#include "harness/cli/cli.h"
#include "harness/store/store.h"

// Whether the verdict is a compiler's fault.
bool saving_is_due(const CheckResult *result);
// Files a case with such a verdict in the database, which it makes if need be. Says on stderr
// which bug it is.
bool saving_add(const CliArgs *args, const CheckResult *result, const Runner *runner,
                GError **error);
