// What a campaign is to do: its settings, and the batches of seeds that are its to run.
// Batch N holds `batch` seeds from seed + N * batch on. Shards take the batches in turn.
#pragma once

#include "harness/campaign/claims.h"
#include "harness/config/config.h"
#include "harness/store/store.h"

typedef struct {
  Config *config;
  unsigned shard, shards;   // From 1 to shards. A whole campaign is 1 of 1.
  bool has_shard;           // Whether the user gave those.
  bool new_time;            // Whether the config's time replaces that of a resumed campaign.
  Claims *claims;           // On the database. Set before the campaign is resumed or stored.
  GPtrArray *stored_builds; // A resumed campaign's BuildRows, or NULL.
  GStrv checksums;          // Of its toolchains, as checksum.h has them. Set before it is stored.
  char *baseline;           // A toolchain's name, or NULL.
  CampaignRow *row;         // NULL until the campaign is stored.
  GArray *done;             // The gint64 numbers of the batches that earlier runs stored, or NULL.
} Plan;

void plan_clear(Plan *plan); // A plan owns all that it points to. Close the store first.
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

// The JSON for campaigns.settings. With the seed, the generator's version and each batch's
// snapshot, it fixes every kernel.
char *plan_settings(const Plan *plan);
// Takes up the newest campaign, among those with the plan's seed and shard if it has them. All
// settings but `jobs` and the builds become that campaign's. If there is none, the plan stays as it
// is. Fails if the campaign is running, or if the user gave a setting that differs.
bool plan_resume(Plan *plan, Store *store, GError **error);
// Fails unless these BuildRows are the resumed campaign's, with the same versions.
bool plan_check_builds(const Plan *plan, const GPtrArray *rows, GError **error);
// Notes the checksums of these Toolchains. Fails if a resumed campaign had another for one of them.
bool plan_set_toolchains(Plan *plan, const GPtrArray *tools, GError **error);
// Fails with "campaign 1 has WHAT STORED, not GIVEN".
bool plan_refuse(const Plan *plan, const char *what, const char *stored, const char *given,
                 GError **error);
// The Patterns that the stored campaign started with.
GPtrArray *plan_patterns(const Plan *plan, Store *store, GError **error);

// Whether a batch goes through only some of the builds. A baseline must see what the others see.
bool plan_shares_batches(const Plan *plan);
// Whether each batch must be the same on every run, whatever the others find.
bool plan_is_repeatable(const Plan *plan);
// The first batch from this number on that is the shard's and is not done.
guint64 plan_next_batch(const Plan *plan, guint64 number);
// Its number of kernels, which is 0 past the end of the count.
unsigned plan_batch_size(const Plan *plan, guint64 number);
