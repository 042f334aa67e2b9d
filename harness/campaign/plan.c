// Writes a campaign's settings, reads them back to resume it, and deals out its blocks.
#include "harness/campaign/plan.h"
#include "generators/families/family.h"
#include "generators/shrink/pattern.h"
#include "harness/base/error.h"
#include "harness/base/json.h"
#include "harness/store/progress.h"
#include <stdlib.h>

static const struct {
  const char *name;
  char type; // As in GVariant.
  size_t offset;
} settings[] = {
    {"time", 'd', offsetof(Config, time)},
    {"count", 't', offsetof(Config, count)},
    {"batch", 'u', offsetof(Config, batch)},
    {"min_ops", 'u', offsetof(Config, generator.min_ops)},
    {"depth", 'u', offsetof(Config, generator.depth)},
    {"narrow", 'b', offsetof(Config, generator.narrow)},
    {"wide", 'b', offsetof(Config, generator.wide)},
    {"floats", 'b', offsetof(Config, generator.floats)},
    {"compile_timeout", 'd', offsetof(Config, timeouts.compile)},
    {"kernel_timeout", 'd', offsetof(Config, timeouts.kernel)},
    {"triage", 'b', offsetof(Config, triage.enabled)},
    {"share", 'd', offsetof(Config, triage.share)},
    {"avoid", 'd', offsetof(Config, triage.avoid)},
    {"resample", 'd', offsetof(Config, triage.resample)},
    {"reduce_time", 'd', offsetof(Config, triage.reduce_time)},
};

void plan_clear(Plan *plan) {
  g_clear_pointer(&plan->config, config_free);
  g_clear_pointer(&plan->baseline, g_free);
  g_clear_pointer(&plan->row, campaigns_free);
  g_clear_pointer(&plan->done, g_array_unref);
}

static GVariant *get_setting(char type, const void *place) {
  return type == 'd'   ? g_variant_new_double(*(const double *)place)
         : type == 't' ? g_variant_new_uint64(*(const guint64 *)place)
         : type == 'u' ? g_variant_new_uint32(*(const guint *)place)
                       : g_variant_new_boolean(*(const bool *)place);
}

static void set_setting(char type, void *place, const char *text) {
  guint64 whole = g_ascii_strtoull(text, NULL, 10);
  if (type == 'd')
    *(double *)place = g_ascii_strtod(text, NULL);
  else if (type == 't')
    *(guint64 *)place = whole;
  else if (type == 'u')
    *(guint *)place = (guint)whole;
  else
    *(bool *)place = whole;
}

char *plan_settings(const Plan *plan) {
  const Config *config = plan->config;
  GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
    g_variant_builder_add(&all, "{sv}", settings[i].name,
                          get_setting(settings[i].type, (const char *)config + settings[i].offset));
  g_variant_builder_add_parsed(&all, "{'jobs', <%u>}", config->jobs);
  g_variant_builder_add_parsed(&all, "{'baseline', <%ms>}", plan->baseline);
  g_variant_builder_add_parsed(&all, "{'families', <%^as>}",
                               config->families ? (const char *const *)config->families
                                                : family_names());
  return json_from_variant(g_variant_builder_end(&all));
}

static bool read_settings(Plan *plan, Store *store, GError **error) {
  Config *config = plan->config;
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
    g_auto(GStrv) value = store_setting(store, plan->row->id, settings[i].name, error);
    if (!value)
      return false;
    if (*value)
      set_setting(settings[i].type, (char *)config + settings[i].offset, *value);
  }
  g_auto(GStrv) baseline = store_setting(store, plan->row->id, "baseline", error);
  if (!baseline)
    return false;
  record_set(&plan->baseline, *baseline);
  g_strfreev(config->families);
  config->families = store_setting(store, plan->row->id, "families", error);
  return config->families != NULL;
}

static bool read_builds(Plan *plan, Store *store, GError **error) {
  g_autoptr(GPtrArray) rows =
      store_children(store, &builds_table, "campaign", plan->row->id, -1, error);
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (unsigned i = 0; rows && i < rows->len; i++)
    g_strv_builder_add(names, ((const BuildRow *)rows->pdata[i])->name);
  g_strfreev(plan->config->builds);
  plan->config->builds = g_strv_builder_end(names);
  g_clear_pointer(&plan->config->build_lines, g_array_unref);
  return rows != NULL;
}

static bool is_wanted(const Plan *plan, const CampaignRow *row) {
  return row->snapshot && (!plan->config->has_seed || (guint64)row->seed == plan->config->seed) &&
         (plan->shards == 1 || (row->shard == plan->shard && row->shards == plan->shards));
}

static bool can_repeat(const Plan *plan) {
  const Config *config = plan->config;
  bool ok = plan->row->generator == FAMILY_VERSION && plan->shard >= 1 &&
            plan->shard <= plan->shards && config->batch && *config->families;
  for (char **name = config->families; *name; name++)
    ok &= family_find(*name) != NULL;
  return ok;
}

bool plan_resume(Plan *plan, Store *store, GError **error) {
  g_autoptr(GPtrArray) rows = store_all(store, &campaigns_table, error);
  for (unsigned i = rows ? rows->len : 0; !plan->row && i-- > 0;)
    if (is_wanted(plan, rows->pdata[i]))
      plan->row = g_ptr_array_steal_index(rows, i);
  const CampaignRow *row = plan->row;
  if (!row)
    return rows != NULL;
  plan->shard = (unsigned)row->shard;
  plan->shards = (unsigned)row->shards;
  plan->config->seed = (guint64)row->seed;
  plan->config->device = g_str_equal(row->device, "gpu") ? DEVICE_GPU : DEVICE_CPU;
  record_set(&plan->config->arch, row->arch);
  return read_settings(plan, store, error) && read_builds(plan, store, error) &&
         (plan->done = store_block_numbers(store, row->id, error)) &&
         (can_repeat(plan) ||
          wd_fail(error, WD_ERROR_INPUT,
                  "--resume: campaign %" G_GINT64_FORMAT " is from a warpdiff (%s) that makes "
                  "other kernels; start a new one",
                  row->id, row->version));
}

GPtrArray *plan_patterns(const Plan *plan, Store *store, GError **error) {
  g_autoptr(Snapshot) snapshot = store_load(store, &snapshots_table, plan->row->snapshot, error);
  if (!snapshot)
    return NULL;
  g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
  g_auto(GStrv) lines = g_strsplit(snapshot->patterns, "\n", -1);
  for (char **line = lines; *line && **line; line++) {
    Pattern *pattern = pattern_parse(*line);
    if (!pattern) {
      wd_fail(error, WD_ERROR_INPUT, "the campaign's snapshot has a damaged pattern: %s", *line);
      return NULL;
    }
    g_ptr_array_add(patterns, pattern);
  }
  return g_steal_pointer(&patterns);
}

static int by_number(const void *a, const void *b) {
  return (*(const guint64 *)a > *(const guint64 *)b) - (*(const guint64 *)a < *(const guint64 *)b);
}

guint64 plan_next_block(const Plan *plan, guint64 number) {
  const GArray *done = plan->done;
  while (number % plan->shards != plan->shard - 1 ||
         (done && done->len && bsearch(&number, done->data, done->len, sizeof number, by_number)))
    number++;
  return number;
}

unsigned plan_block_size(const Plan *plan, guint64 number) {
  const Config *config = plan->config;
  guint64 left = config->count - MIN(number * config->batch, config->count);
  return config->count ? (unsigned)MIN(left, config->batch) : config->batch;
}
