// Runs a campaign. Each of its threads takes a whole batch through the pipeline, or triages one
// kernel, and then takes the next; shares.h says which builds a batch has.
//
// A job that the machine cuts short is tried once more and then left for later. The campaign ends
// with that error only when a thread has had several such jobs in a row.
#pragma once

#include "harness/campaign/batch.h"
#include "harness/campaign/devices.h"
#include "harness/campaign/plan.h"

typedef struct {
  guint64 kernels, divergences, compared;
  unsigned waiting; // Kernels in the triage queue, or in triage.
  double seconds;
} Progress;

typedef struct {
  void (*progress)(const Progress *progress, void *data); // A few times a second.
  TriageListener triage;
  void (*trouble)(const GError *error, void *data); // For each job that was cut short.
  void *data;
} CampaignListener;

typedef struct {
  gint64 id;
  Progress totals;
  Tally tally;
  unsigned batches_left; // Cut short twice. The campaign is then not finished.
  bool none_taken;       // It made kernels, and its builds could take none of them.
  guint64 left_out;      // Kernels of this run that no build of their batch could take.
  unsigned median_ops;
  double compiler_cpu_share;               // Of the CPU time of warpdiff and all that it started.
  double interpreter_cpu_share;            // The PTX interpreter's, of the same.
  double cpu_busy;                         // That time, as a share of what its jobs could have had.
  double main_megabytes, worker_megabytes; // Peaks; the second is the largest child's.
  // One for each of the matrix's builds. Like `compared`, they count this run alone.
  BuildCounts *builds;
} CampaignSummary;

void campaign_summary_clear(CampaignSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CampaignSummary, campaign_summary_clear)

// The config must have a seed and jobs, and a time or a count. An interrupt ends it early but is no
// error. For a resumed campaign, the kernels, the seconds and the tally include the earlier runs.
bool campaign_run(Plan *plan, const Devices *devices, const Matrix *matrix, Store *store,
                  const CampaignListener *listener, CampaignSummary *summary, GError **error);
// Triages what the store has queued, on all of the config's jobs.
bool campaign_drain(const Config *config, const Runner *runner, Store *store,
                    const CampaignListener *listener, GError **error);
