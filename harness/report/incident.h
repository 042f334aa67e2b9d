// What a report is about: a stored bug or divergence, and what it does on this machine today.
#pragma once

#include "harness/triage/exhibit.h"

typedef enum { SIDE_BAD, SIDE_GOOD, SIDE_COUNT } Side;

typedef struct {
  char *id, *title;     // "B7"
  char *detail, *stage; // The stage is NULL if none has been blamed.
  Symptom symptom;
  const char *arch;
  Bug *bug;            // NULL for a divergence that is under none.
  Divergence *example; // Where the kernel came from.
  CampaignRow *campaign;
  GPtrArray *campaign_builds; // Of BuildRow.
  Exhibit *exhibit;
  bool reduced;
  // The good one may be NULL. A toolchain that is not installed is a stand-in with no path.
  Build *builds[SIDE_COUNT];
  GPtrArray *stand_ins;

  // From incident_examine.
  Compiled *compiled[SIDE_COUNT]; // NULL where a toolchain is missing.
  char *differences;              // Expected and actual values, or NULL.
  GString *results;               // A line for each build that could be tried.
} Incident;

// `letter` is 'B' or 'D'.
Incident *incident_load(Store *store, const Toolchains *set, char letter, gint64 id,
                        GError **error);
void incident_free(Incident *incident);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Incident, incident_free)

// Tries the kernel in its own builds and its campaign's, and blames a divergence that has no bug.
// WD_ERROR_UNTESTED if the interpreter is the suspect.
bool incident_examine(Incident *incident, const Lab *lab, GError **error);

// The first of the build's toolchains that is not installed, or NULL.
const Toolchain *incident_missing_tool(const Build *build);
// Whether it takes a launch to see the failure, and not just a compile.
bool incident_launches(const Incident *incident);
