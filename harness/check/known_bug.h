// Which known bug a check has met.
#pragma once

#include "harness/bugs/naming.h"
#include "harness/check/check.h"

// The one that a miscompile or a crash for this architecture is, or looks like. It compiles and
// runs nothing.
Naming check_name_bug(const CheckResult *result, const char *arch);
