// The part of the case reader that handles `args` and `constants`. For case.c only.
#pragma once

#include "harness/config/case.h"

// Fills in the arguments, data and outputs of a case whose directory is set.
bool case_read_data(const DocNode *root, Case *c, GError **error);
