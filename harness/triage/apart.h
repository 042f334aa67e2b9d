// Evidence that two wrong results have different causes, though their kernels look alike.
#pragma once

#include "harness/triage/finding.h"

// Sets *how to what sets the finding apart from the bug, as in "passes in ptxas@13.4" or "no
// constant feeds bfe.32", or else to NULL.
bool apart_tell(Store *store, const Lab *lab, const Finding *finding, const Bug *bug, char **how,
                GError **error);
