// What a report is about: a failure of any kind of test, where it came from, and what it does on
// this machine today.
//
//   report_load or report_of_check   ->  report_examine  ->  repro_make  ->  writeup_add
#pragma once

#include "harness/bugs/naming.h"
#include "harness/bugs/stored_test.h"
#include "harness/check/check.h"
#include "harness/test/standalone.h"

typedef enum { SIDE_BAD, SIDE_GOOD, SIDE_COUNT } Side;

typedef struct {
  Failure *failure; // A toolchain that is not installed is a stand-in with no path.
  char *title;
  bool reduced;
  Naming naming;

  // Where it came from: either a check, or a database.
  const CheckResult *checked;
  Bug *bug; // NULL for a divergence that is under none.
  Divergence *example;
  CampaignRow *campaign;
  GPtrArray *campaign_builds; // Of BuildRow.

  // From report_examine.
  Standalone *standalone;
  Artifact *artifacts[SIDE_COUNT]; // NULL where a toolchain is missing.
  Result *reference;               // What the good build gives, if the test has no answer.
  bool in_twin;                    // Only the `same_as` kernel goes wrong.
  // The difference is in no buffer and no known text, so it takes both builds' runs to see it.
  bool needs_both_runs;
  char *differences; // Expected and actual values, or NULL.
  GString *results;  // A line for each build that was tried.
} Report;

// `letter` is 'B' or 'D'.
Report *report_load(Store *store, const Toolchains *set, char letter, gint64 id, GError **error);
// Borrows `checked`, which must have a failure. `reduced` is a smaller source for it, or NULL.
Report *report_of_check(const CheckResult *checked, const char *reduced);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

// Tries the test in its own builds and its campaign's, and blames a divergence that has no bug.
// WD_ERROR_UNTESTED if the right result is not known.
bool report_examine(Report *report, const Runner *runner, GError **error);

// The good one may be NULL.
const Build *report_build(const Report *report, Side side);
// What that build made, or NULL.
const Compiled *report_compiled(const Report *report, Side side);
// Whether it takes a launch to see the failure, and not just a compile.
bool report_launches(const Report *report);
