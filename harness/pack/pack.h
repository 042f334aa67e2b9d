// A pack is one file with a test and its compiled builds, to be run where there is only a driver.
// docs/bisect.md has the format, which every later release must still read.
#pragma once

#include "harness/check/check.h"
#include "harness/diagnose/bisect.h"

#define PACK_FORMAT 1
enum { PACK_MAX_BYTES = 1 << 30, PACK_MAX_BUILDS = 10000 };

// Whether the file starts as a pack does, or is named *.pack.
bool pack_is(const char *path);
// WD_ERROR_INPUT if it is damaged, too large or of a newer format.
Failure *pack_read(const char *path, GError **error);
// The same from memory. `path` names it.
Failure *pack_read_bytes(GBytes *file, const char *path, GError **error);

// Compiles a case or a generated kernel for each of `archs`, which may be NULL, and writes the file
// whole or not at all. options->over may be AXIS_PASSES. Returns the pack as pack_read would.
Failure *pack_write(Failure *failure, const SweepOptions *options, const char *const *archs,
                    const char *path, GError **error);

// Runs every build of a pack. It holds no probes, so a user's kernel is at worst VERDICT_DIVERGENT.
CheckResult *pack_check(Failure *pack, const SweepOptions *options, Device *device, GError **error);
