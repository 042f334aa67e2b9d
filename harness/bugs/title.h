// The name that people read for a failure.
#pragma once

#include "harness/diagnose/blame.h"

// For a reduced generated kernel: "ptxas -O1 and up: min(min(-a, b), c) gives the wrong value"
char *title_of_failure(const Failure *failure);
// For any other test: "ptxas: scan in scan.cu gives the wrong value"
char *title_of_whole_test(const Failure *failure);
