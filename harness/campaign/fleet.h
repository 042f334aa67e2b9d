// The devices of a campaign: every visible GPU of one architecture, or else the CPU.
#pragma once

#include "harness/triage/trial.h"

typedef struct {
  Lab first;
  Lab triage;     // With executors of its own, so that a candidate that hangs holds up no block.
  unsigned count; // How many take turns at blocks.
  GPtrArray *devices; // Those, and then triage's if it has its own.
  GPtrArray *notes;   // Sentences on the GPUs that were left out.
} Fleet;

// Borrows all that `first` points to. Its device is GPU 0 or the CPU. Fails if another visible
// GPU cannot be opened.
Fleet *fleet_open(const Lab *first, bool triage, GError **error);
void fleet_close(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_close)

Lab fleet_lab(const Fleet *fleet, unsigned turn);
