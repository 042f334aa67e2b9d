// Whether a bug is there, gone or back, for each toolchain and architecture.
#pragma once

#include "harness/triage/exhibit.h"

// Records that the bug does or does not show with `tool`, and sets *result to what that means:
//   "fails"      it shows, as before
//   "regressed"  it shows, though it was fixed in this version or in the nearest older one tried
//   "fixed"      it does not, in the version that it was found in or a newer one
//   "absent"     it does not, in an older version or on another architecture
bool history_note(Store *store, const Bug *bug, const Toolchain *tool, const char *arch, bool shows,
                  const char **result, GError **error);

// Tries the bug's kernel with `tool` at the blamed stage, and sets *result as above, or to "skip"
// if that cannot be tested here or fails in another way. *note then says why.
bool history_replay(Store *store, const Lab *lab, const Bug *bug, const Toolchain *tool,
                    const char **result, char **note, GError **error);

typedef enum { SIGHTING_UNTESTED, SIGHTING_PASSES, SIGHTING_SHOWS } Sighting;
// The same in a given build, and with nothing recorded.
bool history_try(Store *store, const Lab *lab, const Bug *bug, const Build *build,
                 Sighting *sighting, char **note, GError **error);

// The bug's failing or passing build, with any toolchain that is not installed replaced by the
// default of its kind.
Build *history_build(const Toolchains *set, const char *name, GError **error);
// Whether the outcome is the bug's failure.
bool history_shows(const Bug *bug, const Outcome *outcome);
