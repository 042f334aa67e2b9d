// Runs a campaign. Each of its threads takes a whole block through the pipeline, or triages one
// kernel, and then takes the next; so every core is compiling while one waits for the GPU.
#pragma once

#include "harness/campaign/block.h"

typedef struct {
  guint64 kernels, divergences, compared;
  unsigned waiting; // Kernels in the triage queue, or in triage.
  double seconds;
} Progress;

typedef struct {
  void (*progress)(const Progress *progress, void *data); // A few times a second.
  TriageListener triage;
  void *data;
} CampaignListener;

typedef struct {
  gint64 id;
  Progress totals;
  Tally tally;
  unsigned median_ops;
  double compiler_cpu_share;               // Of the CPU time of warpdiff and all that it started.
  double cpu_busy;                         // That time, as a share of what its jobs could have had.
  double main_megabytes, worker_megabytes; // Peaks; the second is the largest child's.
} CampaignSummary;

// The config must have a seed and jobs, and a time or a count. `triage_lab` has a device of its
// own, so that a candidate that hangs holds up no block. An interrupt ends it early but is no
// error.
bool campaign_run(const Config *config, const Lab *lab, const Lab *triage_lab, const Matrix *matrix,
                  Store *store, const CampaignListener *listener, CampaignSummary *summary,
                  GError **error);
// Triages what the store has queued, on all of the config's jobs.
bool campaign_drain(const Config *config, const Lab *lab, Store *store,
                    const CampaignListener *listener, GError **error);
