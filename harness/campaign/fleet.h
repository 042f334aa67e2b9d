// The devices of a campaign: every visible GPU of one architecture, or else the CPU.
#pragma once

#include "harness/test/generated.h"

typedef struct {
  Runner first;
  Runner triage;  // With executors of its own, so that a candidate that hangs holds up no block.
  unsigned count; // How many take turns at blocks.
  GPtrArray *devices; // Those, and then triage's if it has its own.
  GPtrArray *notes;   // Sentences on the GPUs that were left out.
} Fleet;

// Borrows all that `first` points to. Its device is GPU 0 or the CPU. Fails if another visible
// GPU cannot be opened.
Fleet *fleet_open(const Runner *first, bool triage, GError **error);
void fleet_close(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_close)

Runner fleet_runner(const Fleet *fleet, unsigned turn);
