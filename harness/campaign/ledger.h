// A campaign's accounts: what it ran on and with, and where its CPU time went.
#pragma once

#include "harness/campaign/matrix.h"
#include "harness/campaign/plan.h"

// Stores a new campaign and its builds.
CampaignRow *ledger_open(Store *store, const Plan *plan, const Runner *runner, const Matrix *matrix,
                         gint64 snapshot, GError **error);
// Stores that a resumed campaign runs again, with its new time and jobs.
bool ledger_reopen(Store *store, const Plan *plan, GError **error);
// Fills in this process's memory, and the CPU time so far.
void ledger_measure(Block *block);

typedef struct {
  double all, compilers; // CPU seconds so far, of this process and its children.
  double main_megabytes, worker_megabytes;
} Usage;

// Stops the idle workers and executors, since a child's time is known only once it has ended.
Usage ledger_usage(const GPtrArray *devices);
