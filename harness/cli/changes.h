// For `fuzz` and `replay`: the bugs as a baseline sorts them, in words and in JSON.
#pragma once

#include "harness/campaign/baseline.h"

// clang-format off
#define CHANGES_OPTION(flags) \
  {"baseline", 0, 0, G_OPTION_ARG_STRING, &(flags).baseline, "Sort bugs into regressed, fixed and shared since this", "T"}
// clang-format on

typedef struct {
  const Toolchain *baseline;
  GPtrArray *bugs, *sorted; // Of Bug, and of Sorted.
  unsigned counts[CHANGE_COUNT];
} Changes;

Changes *changes_new(const Comparison *comparison, GPtrArray *bugs, GError **error);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

// Whether a bug has regressed, or may have.
bool changes_are_bad(const Changes *changes);
void changes_print(const Changes *changes);
// A floating {"toolchain": "nvrtc@12.9", "regressed": ["B7"], "fixed": [], ...}.
GVariant *changes_to_json(const Changes *changes);
