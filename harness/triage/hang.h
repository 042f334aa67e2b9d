// Time limits for the triage of a compiler's hang. Dozens of compiles hang on the way to such a
// bug, so only the last gets the full limit. For any other symptom these calls change nothing.
#pragma once

#include "harness/triage/exhibit.h"

// The lab to blame and group in.
Lab hang_lab(const Lab *full, Symptom symptom);
// For reducing: lowers the limit further, to a few times what `good` takes. That may be NULL.
bool hang_hasten(Lab *lab, const Exhibit *exhibit, const Build *good, const Outcome *outcome,
                 GError **error);
// Waits out the full limit, and sets the symptom to none if the compiler was only slow.
bool hang_confirm(const Lab *full, const Exhibit *exhibit, const Build *bad, Outcome *outcome,
                  GError **error);
