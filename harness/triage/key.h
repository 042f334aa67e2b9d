// Names for a reduced failure: the key that groups it, and the title that people read.
#pragma once

#include "harness/triage/blame.h"

// Equal keys are one bug. A compiler's failure is keyed by its message, and wrong code by the flow
// of data in what the blamed stage saw: the PTX for an assembler, and otherwise the source.
char *key_make(const Lab *lab, const Exhibit *exhibit, const Blame *blame, const Outcome *outcome,
               GError **error);
// "ptxas -O1 and up: min(min(-a, b), c) gives the wrong value"
char *key_title(const Exhibit *exhibit, const Blame *blame, const Outcome *outcome);
