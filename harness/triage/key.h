// Names for a reduced failure: the key that groups it, and the title that people read.
#pragma once

#include "harness/triage/blame.h"

// Whether the outcome is a compiler's failure whose message is enough for a key.
bool key_is_message(const Outcome *outcome);
char *key_of_message(const Blame *blame, const Outcome *outcome);
// A key without its flow of data: "ptxas: wrong-value: only among other kernels".
char *key_head(const Exhibit *exhibit, const Blame *blame, const Outcome *outcome);
// Wrong code is keyed by the flow of data in what the blamed stage saw: the
// PTX for an assembler, and otherwise the source. A compiler's failure is keyed by its message, and
// by the source's flow too if the message names no cause.
char *key_make(const Lab *lab, const Exhibit *exhibit, const Blame *blame, const Outcome *outcome,
               GError **error);
// "ptxas -O1 and up: min(min(-a, b), c) gives the wrong value"
char *key_title(const Exhibit *exhibit, const Blame *blame, const Outcome *outcome);
