// Writes a stored failure out as a case file, for `check` and for regression suites.
#pragma once

#include "harness/diagnose/failure.h"

// Makes `folder`, which must be missing or empty, and returns the words of the command that checks
// the case in the failing build. Fails with WD_ERROR_INPUT, and then has replaced nothing.
GPtrArray *export_case(const Failure *failure, const Toolchains *set, const char *folder,
                       GError **error);
