// Tells a compiler from a rebuild of it that has the same path and version.
#pragma once

#include "harness/toolchain/toolchain.h"

// One "NAME SUM" for each of these Toolchains, sorted. The sum covers the toolchain's file, the
// programs that it is a wrapper for, and the libraries that those load from their own tree. It
// depends on what the files hold, and not on their paths or times. NULL on an interrupt, or if
// a compiler is killed as it starts.
GStrv checksum_toolchains(const GPtrArray *tools, GError **error);
// The name of a toolchain that is in both lists with different sums, or NULL.
char *checksum_find_changed(char *const *before, char *const *now);
