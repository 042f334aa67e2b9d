// The name that people read for a reduced failure.
#pragma once

#include "harness/triage/blame.h"

// "ptxas -O1 and up: min(min(-a, b), c) gives the wrong value"
char *title_of_failure(const Exhibit *exhibit, const Blame *blame, const Outcome *outcome);
