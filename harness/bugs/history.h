// Whether a bug is there, gone or back, for each toolchain and architecture.
#pragma once

#include "harness/bugs/stored_test.h"
#include "harness/diagnose/bisect.h"

// Records that the bug does or does not show with `tool`, and sets *result to what that means:
//   "fails"      it shows, as before
//   "regressed"  it shows, though it was fixed in this version or in the nearest older one tried,
//                or the catalogue says that it is fixed in this one
//   "fixed"      it does not, in the version that it was found in or a newer one
//   "absent"     it does not, in an older version or on another architecture
bool history_note(Store *store, const Bug *bug, const Toolchain *tool, const char *arch, bool shows,
                  const char **result, GError **error);

// Tries the bug's kernel with `tool` at the blamed stage, and sets *result as above, or to "skip"
// if that cannot be tested here or fails in another way. *note then says why.
bool history_replay(Store *store, const Runner *runner, const Bug *bug, const Toolchain *tool,
                    const char **result, char **note, GError **error);

// The same in a given build, and with nothing recorded.
bool history_try(Store *store, const Runner *runner, const Bug *bug, const Build *build,
                 Grade *grade, char **note, GError **error);

// The bug's failing build, with the default of its kind for a toolchain that is not installed.
// WD_ERROR_UNTESTED if there is none.
Build *history_bad_build(Store *store, const Toolchains *set, const Bug *bug, GError **error);

// Adds it to the bug's bisections, and over the blamed stage to its history, unless all was
// skipped.
bool history_save_bisection(Store *store, const Bug *bug, const Bisection *bisection,
                            GError **error);
