// What `bisect` and `pack` share: reading a TARGET, and progress lines.
#pragma once

#include "harness/cli/settings.h"
#include "harness/diagnose/bisect.h"

// A bug, a divergence, a case file, a program or a pack. Opens *store for the first two, and sets
// *bug for the first, unless `bug` is NULL.
Failure *targets_load(const CliArgs *args, Store **store, Bug **bug, GError **error);
// For SweepOptions.say.
void targets_say(const char *line);
