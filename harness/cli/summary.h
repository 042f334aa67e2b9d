// The end of a campaign: in words, in JSON, as JUnit cases and as an exit status.
#pragma once

#include "harness/cli/changes.h"
#include "harness/cli/cli.h"
#include "harness/cli/progress.h"

// Borrows all that it points to.
typedef struct {
  const Plan *plan;
  const Devices *devices;
  const Matrix *matrix;
  const CampaignSummary *campaign;
  const Display *display;
  const GPtrArray *bugs;  // Those that were hit.
  const Changes *changes; // NULL with no baseline, or if an interrupt left them unsorted.
} Summary;

void summary_print(const Summary *summary, const CliArgs *args);
void summary_add_cases(const Summary *all, Junit *junit);
int summary_status(const Summary *all);
