// What `bisect` and `pack` share: reading a TARGET, and progress lines.
#pragma once

#include "harness/bisect/bisect.h"
#include "harness/cli/settings.h"

// A bug, a divergence or a file. *store is opened only for the first two.
Target *targets_load(const CliArgs *args, Store **store, GError **error);
// For BisectOptions.say.
void targets_say(const char *line);
