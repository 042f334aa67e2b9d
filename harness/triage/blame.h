// Which stage of a failing build is at fault, found by crossing front ends with assemblers.
#pragma once

#include "harness/triage/exhibit.h"

typedef struct {
  // The compiler at fault. NULL if no build gets it right, so that the oracle is the suspect.
  const Toolchain *tool;
  Build *bad;   // The plainest build that fails in the same way.
  Build *good;  // The nearest one that passes. A compiler's crash may have none.
  char *levels; // From blame_refine: "ptxas -O1 and up", "clang -O2", "nvrtc".
} Blame;

void blame_free(Blame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blame, blame_free)

// `outcome` is what the exhibit gave in `build`.
Blame *blame_find(const Lab *lab, const Exhibit *exhibit, const Build *build,
                  const Outcome *outcome, GError **error);
// For a reduced kernel: also drops the flags that do not matter, and tries each level.
Blame *blame_refine(const Lab *lab, const Exhibit *exhibit, const Build *build,
                    const Outcome *outcome, GError **error);

static inline const char *blame_stage(const Blame *blame) {
  return toolchain_kind_name(blame->tool->kind);
}
static inline bool blame_is_on_front(const Blame *blame) {
  return blame->tool == blame->bad->front.tool;
}
// `build` with `tool` in the place of its stage of that kind.
Build *blame_swap_tool(const Toolchains *set, const Build *build, const Toolchain *tool);
