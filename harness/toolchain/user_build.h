// Builds for users' code. Users write flags as nvcc takes them, each option and its value as one
// word, and every compiler gets them in its own spelling.
#pragma once

#include "harness/toolchain/build.h"

// Adds those of `flags` that a toolchain of this kind takes. With `for_ptx` the source is PTX, so
// the flags are ptxas's own.
void user_flags_add(char *const *flags, bool for_ptx, ToolchainKind kind, GPtrArray *words);
// The same for a command of the user's, which is taken to have gcc's options.
void user_flags_add_for_command(char *const *flags, GPtrArray *words);

// A front end as users run it, or unoptimised, and then `assembler`, which may be NULL. An
// assembler given as the front end is a placeholder, for PTX.
Build *build_usual(const Toolchain *front, bool optimise_front, const Toolchain *assembler,
                   bool optimise_assembler);
// With the user's flags before its own. Unless they set a limit or `most_registers` is 0, a thread
// gets no more registers than that.
Build *build_with_user_flags(const Build *build, char *const *flags, bool for_ptx,
                             unsigned most_registers);
// With line information, for a sanitizer's reports.
Build *build_with_lines(const Build *build);

// Flags that take away an assumption of the front end's, to see whether a result rests on it.
typedef enum {
  FLAG_NONE,
  FLAG_WRAP,     // Signed integers wrap.
  FLAG_ALIASING, // Pointers of any types may alias.
  FLAG_TRAPS,    // Undefined arithmetic traps.
  FLAG_RESTRICT, // __restrict__ means nothing.
  FLAG_COUNT
} FlagProbe;

// Whether its front end has the flags for a probe. `build` may be NULL.
bool build_takes_probe(const Build *build, FlagProbe probe);
Build *build_with_probe(const Build *build, FlagProbe probe);
// For people: "clang's -fwrapv".
char *build_probe_name(const Build *build, FlagProbe probe);
