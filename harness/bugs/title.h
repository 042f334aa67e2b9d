// The name that people read for a reduced failure.
#pragma once

#include "harness/diagnose/blame.h"

// "ptxas -O1 and up: min(min(-a, b), c) gives the wrong value"
char *title_of_failure(const Failure *failure);
