// A test in a form that can leave this machine: sources that build in one flat folder, and a launch
// with all its data. Repros, exported cases and saved cases are written from it, whatever the kind
// of test.
#pragma once

#include "harness/test/headers.h"

typedef struct {
  const Test *test; // Borrowed.
  Headers *headers; // A generated kernel has none, and no flags.
  // NULL for a program. Each `fill` and `expect` is FILL_NONE or the shortest FILL_LIST.
  Case *launch;
  const char *printed; // The sorted lines that it should print, or NULL if it has no such answer.
  char *ptx;           // For a generated kernel that fails as PTX: that, which is then its source.
  char *calling, *called; // For one that fails in a build that links units: its two sources.
  bool guard_start;       // When it is run, its buffers start against an unmapped page.
} Standalone;

// Fails as headers_gather does.
Standalone *standalone_new(const Test *test, const Toolchains *set, GError **error);
void standalone_free(Standalone *standalone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standalone, standalone_free)

// Its `launch` alone, for a test with a case file.
Case *standalone_launch_of_case(const Test *test);
// Makes these the outputs that it should give: GBytes, or NULL for one that is not known.
void standalone_expect(Standalone *standalone, const GPtrArray *outputs);
char *standalone_source(const Standalone *standalone, Dialect dialect);
// The same, with what makes a compiler emit a kernel that no host code launches.
char *standalone_device_source(const Standalone *standalone, Dialect dialect);
// The test's own flags, as a toolchain of this kind spells them.
void standalone_add_flags(const Standalone *standalone, ToolchainKind kind, GPtrArray *words);
