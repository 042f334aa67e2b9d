// Writes a campaign's settings, reads them back to resume it, and deals out its batches.
#include "harness/campaign/plan.h"
#include "generators/families/family.h"
#include "generators/shrink/pattern.h"
#include "harness/base/error.h"
#include "harness/base/json.h"
#include "harness/campaign/checksum.h"
#include "harness/store/progress.h"
#include <stdlib.h>

static const struct {
  const char *name;   // In the database.
  const char *option; // As the user gives it.
  char type;          // As in GVariant.
  size_t offset;
} settings[] = {
    {"time", "time", 'd', offsetof(Config, time)},
    {"count", "--count", 't', offsetof(Config, count)},
    {"batch", "batch", 'u', offsetof(Config, batch)},
    {"share_batches", "share_batches", 'b', offsetof(Config, share_batches)},
    {"min_ops", "generator.min_ops", 'u', offsetof(Config, generator.min_ops)},
    {"depth", "generator.depth", 'u', offsetof(Config, generator.depth)},
    {"narrow", "generator.narrow", 'b', offsetof(Config, generator.narrow)},
    {"wide", "generator.wide", 'b', offsetof(Config, generator.wide)},
    {"floats", "generator.floats", 'b', offsetof(Config, generator.floats)},
    {"compile_timeout", "timeouts.compile", 'd', offsetof(Config, timeouts.compile)},
    {"kernel_timeout", "timeouts.kernel", 'd', offsetof(Config, timeouts.kernel)},
    {"triage", "triage.enabled", 'b', offsetof(Config, triage.enabled)},
    {"catalogue", "triage.catalogue", 'b', offsetof(Config, triage.catalogue)},
    {"share", "triage.share", 'd', offsetof(Config, triage.share)},
    {"avoid", "triage.avoid", 'd', offsetof(Config, triage.avoid)},
    {"resample", "triage.resample", 'd', offsetof(Config, triage.resample)},
    {"reduce_time", "triage.reduce_time", 'd', offsetof(Config, triage.reduce_time)},
};

void plan_clear(Plan *plan) {
  g_clear_pointer(&plan->config, config_free);
  g_clear_pointer(&plan->baseline, g_free);
  g_clear_pointer(&plan->checksums, g_strfreev);
  g_clear_pointer(&plan->row, campaigns_free);
  g_clear_pointer(&plan->done, g_array_unref);
  g_clear_pointer(&plan->stored_builds, g_ptr_array_unref);
  g_clear_pointer(&plan->claims, claims_close);
}

static GVariant *get_setting(char type, const void *place) {
  switch (type) {
  case 'd':
    return g_variant_new_double(*(const double *)place);
  case 't':
    return g_variant_new_uint64(*(const guint64 *)place);
  case 'u':
    return g_variant_new_uint32(*(const guint *)place);
  default:
    return g_variant_new_boolean(*(const bool *)place);
  }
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

static const char *const *families_of(const Config *config) {
  return config->families ? (const char *const *)config->families : family_names();
}

char *plan_settings(const Plan *plan) {
  const Config *config = plan->config;
  GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
    g_variant_builder_add(&all, "{sv}", settings[i].name,
                          get_setting(settings[i].type, (const char *)config + settings[i].offset));
  g_variant_builder_add_parsed(&all, "{'jobs', <%u>}", config->jobs);
  g_variant_builder_add_parsed(&all, "{'baseline', <%ms>}", plan->baseline);
  g_variant_builder_add_parsed(&all, "{'families', <%^as>}", families_of(config));
  g_variant_builder_add_parsed(&all, "{'checksums', <%^as>}", plan->checksums);
  return json_from_variant(g_variant_builder_end(&all));
}

// Resuming

bool plan_refuse(const Plan *plan, const char *what, const char *stored, const char *given,
                 GError **error) {
  return wd_fail(error, WD_ERROR_INPUT,
                 "--resume: campaign %" G_GINT64_FORMAT
                 " has %s %s, not %s; resume it as it was, or "
                 "start a new campaign",
                 plan->row->id, what, stored, given);
}

static char *show_setting(char type, const void *place) {
  if (type == 'd')
    return g_strdup_printf("%.15g", *(const double *)place);
  g_autoptr(GVariant) value = g_variant_ref_sink(get_setting(type, place));
  return g_variant_print(value, FALSE);
}

static bool read_setting(Plan *plan, Store *store, size_t index, GError **error) {
  char type = settings[index].type;
  void *place = (char *)plan->config + settings[index].offset;
  if (place == &plan->config->time && plan->new_time)
    return true;
  g_auto(GStrv) value = store_setting(store, plan->row->id, settings[index].name, error);
  if (!value)
    return false;
  g_autofree char *given = show_setting(type, place);
  if (*value)
    set_setting(type, place, *value);
  g_autofree char *stored = show_setting(type, place);
  if (config_is_given(plan->config, place) && !g_str_equal(stored, given))
    return plan_refuse(plan, settings[index].option, stored, given, error);
  return true;
}

static bool read_families(Plan *plan, Store *store, GError **error) {
  Config *config = plan->config;
  g_auto(GStrv) chosen = config->families;
  config->families = store_setting(store, plan->row->id, "families", error);
  if (!config->families)
    return false;
  if (!chosen)
    return true;
  g_autofree char *stored = g_strjoinv(",", config->families), *given = g_strjoinv(",", chosen);
  if (g_ascii_strcasecmp(stored, given) != 0)
    return plan_refuse(plan, "--family", stored, given, error);
  return true;
}

static bool read_device(Plan *plan, GError **error) {
  Config *config = plan->config;
  const CampaignRow *row = plan->row;
  DeviceChoice device = DEVICE_CPU;
  for (DeviceChoice kind = DEVICE_AUTO; device_names[kind]; kind++)
    if (g_str_equal(row->device, device_names[kind]))
      device = kind;
  if (config->device != DEVICE_AUTO && config->device != device)
    return plan_refuse(plan, "--device", row->device, device_names[config->device], error);
  if (config->arch && !g_str_equal(config->arch, row->arch))
    return plan_refuse(plan, "--arch", row->arch, config->arch, error);
  config->device = device;
  record_set(&config->arch, row->arch);
  return true;
}

static bool read_settings(Plan *plan, Store *store, GError **error) {
  plan->shard = (unsigned)plan->row->shard;
  plan->shards = (unsigned)plan->row->shards;
  plan->config->seed = (guint64)plan->row->seed;
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
    if (!read_setting(plan, store, i, error))
      return false;
  g_auto(GStrv) baseline = store_setting(store, plan->row->id, "baseline", error);
  if (!baseline)
    return false;
  record_set(&plan->baseline, *baseline);
  plan->checksums = store_setting(store, plan->row->id, "checksums", error);
  if (!plan->checksums || !read_families(plan, store, error))
    return false;
  return read_device(plan, error);
}

static bool is_wanted(const Plan *plan, const CampaignRow *row) {
  if (plan->config->has_seed && (guint64)row->seed != plan->config->seed)
    return false;
  if (plan->has_shard && (row->shard != plan->shard || row->shards != plan->shards))
    return false;
  return row->snapshot != 0;
}

// Sets *id to the campaign's, or to 0.
static bool find_campaign(const Plan *plan, Store *store, gint64 *id, GError **error) {
  g_autoptr(GPtrArray) rows = store_all(store, &campaigns_table, error);
  if (!rows)
    return false;
  *id = 0;
  for (unsigned i = 0; i < rows->len; i++)
    if (is_wanted(plan, rows->pdata[i]))
      *id = ((const CampaignRow *)rows->pdata[i])->id;
  return true;
}

static bool check_repeatable(const Plan *plan, GError **error) {
  const Config *config = plan->config;
  bool ok = plan->row->generator == FAMILY_VERSION && plan->shard >= 1 &&
            plan->shard <= plan->shards && config->batch && *config->families;
  for (char **name = config->families; *name; name++)
    ok &= family_find(*name) != NULL;
  if (ok)
    return true;
  return wd_fail(error, WD_ERROR_INPUT,
                 "--resume: campaign %" G_GINT64_FORMAT " is from a warpdiff (%s) that makes "
                 "other kernels; start a new one",
                 plan->row->id, plan->row->version);
}

bool plan_resume(Plan *plan, Store *store, GError **error) {
  const Config *config = plan->config;
  if (config->has_seed &&
      !claims_take_seed(plan->claims, config->seed, plan->shard, plan->shards, error))
    return false;
  gint64 id;
  if (!find_campaign(plan, store, &id, error))
    return false;
  if (!id)
    return true;
  if (!claims_take_campaign(plan->claims, id, error))
    return false;
  // Read again, now that nobody else can add to it.
  plan->row = store_load(store, &campaigns_table, id, error);
  if (!plan->row || !read_settings(plan, store, error) || !check_repeatable(plan, error))
    return false;
  plan->stored_builds = store_children(store, &builds_table, "campaign", id, -1, error);
  if (!plan->stored_builds)
    return false;
  plan->done = store_block_numbers(store, id, error);
  return plan->done != NULL;
}

static const BuildRow *find_build(const GPtrArray *rows, const char *name) {
  for (unsigned i = 0; i < rows->len; i++)
    if (g_str_equal(((const BuildRow *)rows->pdata[i])->name, name))
      return rows->pdata[i];
  return NULL;
}

bool plan_check_builds(const Plan *plan, const GPtrArray *rows, GError **error) {
  for (unsigned i = 0; i < plan->stored_builds->len; i++) {
    const BuildRow *stored = plan->stored_builds->pdata[i], *today = find_build(rows, stored->name);
    g_autofree char *name = g_strdup_printf("\"%s\"", stored->name);
    if (!today)
      return plan_refuse(plan, "the build", name, "among those asked for now", error);
    if (g_strcmp0(stored->versions, today->versions) != 0)
      return plan_refuse(plan, "been built with", stored->versions, today->versions, error);
  }
  for (unsigned i = 0; i < rows->len; i++) {
    const BuildRow *today = rows->pdata[i];
    g_autofree char *name = g_strdup_printf("\"%s\"", today->name);
    if (!find_build(plan->stored_builds, today->name))
      return plan_refuse(plan, "other", "builds", name, error);
  }
  return true;
}

bool plan_set_toolchains(Plan *plan, const GPtrArray *tools, GError **error) {
  g_auto(GStrv) stored = plan->checksums;
  plan->checksums = checksum_toolchains(tools, error);
  if (!plan->checksums)
    return false;
  if (!stored)
    return true;
  g_autofree char *changed = checksum_find_changed(stored, plan->checksums);
  if (!changed)
    return true;
  return wd_fail(error, WD_ERROR_INPUT,
                 "--resume: %s has been rebuilt or replaced since campaign %" G_GINT64_FORMAT
                 " began; start a new campaign",
                 changed, plan->row->id);
}

// Batches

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

bool plan_shares_batches(const Plan *plan) {
  return plan->config->share_batches && !plan->baseline;
}

bool plan_is_repeatable(const Plan *plan) { return plan->config->count || plan->shards > 1; }

guint64 plan_next_batch(const Plan *plan, guint64 number) {
  const GArray *done = plan->done;
  while (number % plan->shards != plan->shard - 1 ||
         (done && done->len && bsearch(&number, done->data, done->len, sizeof number, by_number)))
    number++;
  return number;
}

unsigned plan_batch_size(const Plan *plan, guint64 number) {
  const Config *config = plan->config;
  if (!config->count)
    return config->batch;
  guint64 left = config->count - MIN(number * config->batch, config->count);
  return (unsigned)MIN(left, config->batch);
}
