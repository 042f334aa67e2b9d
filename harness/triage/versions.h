// Failures that come and go in different versions of a compiler have different causes.
#pragma once

#include "harness/triage/finding.h"

// Tries the finding's kernel and the bug's in every installed version of the blamed compiler. Sets
// *how to the first in which just one fails, as in "passes in ptxas@13.4", said of the finding, or
// else to NULL. Only wrong results are compared, and only with a bug that shows here.
bool versions_differ(Store *store, const Lab *lab, const Finding *finding, const Bug *bug,
                     char **how, GError **error);
