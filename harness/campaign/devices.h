// The devices of a campaign: every visible GPU of one architecture, or else the CPU.
#pragma once

#include "harness/test/generated.h"

typedef struct {
  Runner first;
  Runner triage;    // With executors of its own, so that a candidate that hangs holds up no batch.
  unsigned count;   // How many take turns at batches.
  GPtrArray *all;   // Those, and then triage's if it has its own.
  GPtrArray *notes; // Sentences on the GPUs that were left out.
} Devices;

// Borrows all that `first` points to. Its device is GPU 0 or the CPU. Fails if another visible
// GPU cannot be opened.
Devices *devices_open(const Runner *first, bool triage, GError **error);
void devices_close(Devices *devices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Devices, devices_close)

Runner devices_runner(const Devices *devices, unsigned turn);
