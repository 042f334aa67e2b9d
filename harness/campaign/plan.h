// What a campaign is to do: its settings, and the blocks of seeds that are its to run.
// Block N holds `batch` seeds from seed + N * batch on. Shards take the blocks in turn.
#pragma once

#include "harness/config/config.h"
#include "harness/store/store.h"

typedef struct {
  Config *config;
  unsigned shard, shards; // From 1 to shards. A whole campaign is 1 of 1.
  char *baseline;         // A toolchain's name, or NULL.
  CampaignRow *row;       // NULL until the campaign is stored.
  GArray *done;           // The gint64 numbers of the blocks that earlier runs stored, or NULL.
} Plan;

void plan_clear(Plan *plan); // A plan owns all that it points to.
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

// The JSON for campaigns.settings. With the seed, the generator's version and each block's
// snapshot, it fixes every kernel.
char *plan_settings(const Plan *plan);
// Takes up the newest campaign, among those with the plan's seed and shard if it has a seed or is a
// shard. All settings but `jobs` become that campaign's. If there is none, the plan stays as it is.
bool plan_resume(Plan *plan, Store *store, GError **error);
// The Patterns that the stored campaign started with.
GPtrArray *plan_patterns(const Plan *plan, Store *store, GError **error);

// The first block from this number on that is the shard's and is not done.
guint64 plan_next_block(const Plan *plan, guint64 number);
// Its number of kernels, which is 0 past the end of the count.
unsigned plan_block_size(const Plan *plan, guint64 number);
