// A campaign's accounts: what it ran on and with, and where its CPU time went.
#pragma once

#include "harness/campaign/matrix.h"
#include "harness/store/store.h"

// Stores a new campaign and its builds.
CampaignRow *ledger_open(Store *store, const Config *config, const Lab *lab, const Matrix *matrix,
                         GError **error);

typedef struct {
  double all, compilers; // CPU seconds so far, of this process and its children.
  double main_megabytes, worker_megabytes;
} Usage;

// Stops the idle workers and executors, since a child's time is known only once it has ended.
Usage ledger_usage(const Lab *lab, const Lab *other);
