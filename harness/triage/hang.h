// Time limits for the triage of a compiler's hang. Dozens of compiles hang on the way to such a
// bug, so only the first and the last get the full limit.
#pragma once

#include "harness/triage/exhibit.h"

// The lab to blame and group a hang in.
Lab hang_lab(const Lab *full);
// For reducing one: lowers the limit further, to a few times what `good` takes.
bool hang_hasten(Lab *lab, const Exhibit *exhibit, const Build *good, GError **error);
// Sets *holds to whether `tool` outlasts the full limit too.
bool hang_confirm(const Lab *full, const Exhibit *exhibit, const Build *bad, const Toolchain *tool,
                  bool *holds, GError **error);
