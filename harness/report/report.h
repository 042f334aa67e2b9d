// What a report is about: a stored bug or divergence, and what it does on this machine today.
#pragma once

#include "harness/bugs/stored_test.h"

typedef enum { SIDE_BAD, SIDE_GOOD, SIDE_COUNT } Side;

typedef struct {
  char *id, *title;     // "B7"
  char *detail, *stage; // The stage is NULL if none has been blamed.
  Status status;
  const char *arch;
  Bug *bug;            // NULL for a divergence that is under none.
  Divergence *example; // Where the kernel came from.
  CampaignRow *campaign;
  GPtrArray *campaign_builds; // Of BuildRow.
  Test *test;
  bool reduced;
  // The good one may be NULL. A toolchain that is not installed is a stand-in with no path.
  Build *builds[SIDE_COUNT];

  // From report_examine.
  Compiled *compiled[SIDE_COUNT]; // NULL where a toolchain is missing.
  Fault fault;
  char *differences; // Expected and actual values, or NULL.
  GString *results;  // A line for each build that could be tried.
} Report;

// `letter` is 'B' or 'D'.
Report *report_load(Store *store, const Toolchains *set, char letter, gint64 id, GError **error);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

// Tries the kernel in its own builds and its campaign's, and blames a divergence that has no bug.
// WD_ERROR_UNTESTED if the interpreter is the suspect.
bool report_examine(Report *report, const Runner *runner, GError **error);

// Whether it takes a launch to see the failure, and not just a compile.
bool report_launches(const Report *report);
