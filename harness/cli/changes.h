// For `fuzz` and `replay`: the bugs as a baseline sorts them, in words, JSON and JUnit.
#pragma once

#include "harness/campaign/baseline.h"
#include "harness/report/junit.h"

// clang-format off
#define CHANGES_OPTIONS(flags) \
  {"baseline", 0, 0, G_OPTION_ARG_STRING, &(flags).baseline, "Sort bugs into regressed, fixed and shared since this", "T"}, \
  {"junit", 0, 0, G_OPTION_ARG_FILENAME, &(flags).junit, "Also write the results as JUnit XML", "FILE"}
// clang-format on

typedef struct {
  const Toolchain *baseline;
  GPtrArray *bugs, *sorted; // Of Bug, and of Sorted.
  unsigned counts[CHANGE_COUNT];
} Changes;

Changes *changes_new(const Baseline *comparison, GPtrArray *bugs, GError **error);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

// Whether a bug has regressed, or may have.
bool changes_are_bad(const Changes *changes);
void changes_print(const Changes *changes);
// A floating {"toolchain": "nvrtc@12.9", "regressed": ["B7"], "fixed": [], ...}.
GVariant *changes_to_json(const Changes *changes);
void changes_add_cases(const Changes *changes, Junit *junit);
// A bug's case, with or without a baseline. `toolchain` and `note` may be NULL.
void changes_add_case(Junit *junit, const Bug *bug, const char *toolchain, JunitResult result,
                      const char *word, const char *note);
