// The pipeline for one translation unit's worth of kernels.
#include "harness/campaign/block.h"
#include "harness/base/json.h"
#include "harness/campaign/ledger.h"
#include "harness/store/progress.h"
#include "harness/triage/exhibit.h"
#include "harness/triage/launch.h"

// A kernel that failed, ready to store.
typedef struct {
  KernelRow *row;
  GPtrArray *divergences;
  const Kernel *kernel;
} Hit;

static void hit_free(void *data) {
  Hit *hit = data;
  kernels_free(hit->row);
  g_ptr_array_unref(hit->divergences);
  g_free(hit);
}

FamilySettings block_family_settings(const Config *config) {
  return (FamilySettings){(const char *const *)config->families,
                          config->generator.min_ops,
                          config->generator.depth,
                          config->generator.narrow,
                          config->generator.wide,
                          config->generator.floats};
}

static Specimen *generate(const Config *config, guint64 seed, const Known *avoided) {
  FamilySettings settings = block_family_settings(config);
  Specimen *specimen = family_generate(seed, &settings);
  // The golden ratio spreads the few that keep their patterns evenly over the seeds.
  if ((double)(seed * 0x9e3779b97f4a7c15 >> 32) < config->triage.avoid * 0x1p32)
    pattern_break((const Pattern **)avoided->patterns->pdata, avoided->patterns->len,
                  specimen->kernel);
  return specimen;
}

// Most builds that get a kernel wrong give the same values, which are large.
static bool has_values(const Hit *hit, const Outcome *outcome) {
  bool found = false;
  for (unsigned i = 0; i < hit->divergences->len; i++) {
    const Divergence *d = hit->divergences->pdata[i];
    found |= d->actual && g_bytes_equal(d->actual, outcome->actual) &&
             !g_strcmp0(d->actual_print, outcome->printed);
  }
  return found;
}

static Divergence *describe(const BlockContext *c, const Hit *hit, const Specimen *specimen,
                            const Build *build, const Outcome *outcome) {
  Divergence d = {.campaign = c->campaign, .build = g_strdup(build->name)};
  d.symptom = g_strdup(symptom_name(outcome->symptom));
  d.detail = g_strdup(outcome->detail);
  d.log = g_strdup(outcome->log);
  d.state = g_strdup("queued");
  if (outcome->actual && !has_values(hit, outcome)) {
    d.expected = launch_expected(specimen);
    d.actual = g_bytes_ref(outcome->actual);
    d.expected_print = g_strdup(specimen->answer->printed);
    d.actual_print = g_strdup(outcome->printed);
  }
  return g_memdup2(&d, sizeof d);
}

// Confirms each of one kernel's failures alone. Adds a Hit for those that repeat so, and another,
// which keeps the whole unit, for those that do not.
static bool collect(const BlockContext *c, const GPtrArray *unit, unsigned index, guint64 seed,
                    const GPtrArray *outcomes, GPtrArray *hits, GError **error) {
  Specimen **specimens = (Specimen **)unit->pdata;
  Hit *found[2] = {0};
  for (unsigned b = 0; b < c->matrix->builds->len; b++) {
    const Build *build = c->matrix->builds->pdata[b];
    const Outcome *outcome = outcomes->pdata[b * unit->len + index];
    unsigned tries = 1, repeats = 1;
    if (!symptom_fails(outcome->symptom))
      continue;
    bool hung_again_alone = outcome->symptom == SYMPTOM_COMPILER_HANG && unit->len > 1;
    if (!hung_again_alone &&
        !trial_confirm(c->lab, specimens[index], build, outcome, &tries, &repeats, error))
      return false;
    Hit **hit = &found[!repeats];
    if (!*hit) {
      *hit = g_new(Hit, 1);
      **hit = (Hit){repeats ? exhibit_row(&specimens[index], 1, 0, (gint64)seed)
                            : exhibit_row(specimens, unit->len, index, (gint64)seed),
                    g_ptr_array_new_with_free_func(divergences_free), specimens[index]->kernel};
      g_ptr_array_add(hits, *hit);
    }
    Divergence *d = describe(c, *hit, specimens[index], build, outcome);
    d->tries = tries;
    d->repeats = repeats;
    g_ptr_array_add((*hit)->divergences, d);
  }
  return true;
}

static char *count_families(const GPtrArray *unit) {
  GVariantDict counts;
  g_variant_dict_init(&counts, NULL);
  for (unsigned i = 0; i < unit->len; i++) {
    const char *family = ((const Specimen *)unit->pdata[i])->kernel->family;
    guint32 count = 0;
    g_variant_dict_lookup(&counts, family, "u", &count);
    g_variant_dict_insert(&counts, family, "u", count + 1);
  }
  return json_from_variant(g_variant_dict_end(&counts));
}

static bool save(Store *store, Block *block, const GPtrArray *hits, GError **error) {
  bool ok = store_add_block(store, block, error);
  for (unsigned i = 0; i < hits->len && ok; i++) {
    Hit *hit = hits->pdata[i];
    ok = store_save(store, &kernels_table, hit->row, error);
    for (unsigned j = 0; j < hit->divergences->len && ok; j++) {
      Divergence *d = hit->divergences->pdata[j];
      d->kernel = hit->row->id;
      d->block_number = block->number;
      ok = store_save(store, &divergences_table, d, error);
    }
  }
  return ok;
}

static void count_results(const GPtrArray *unit, const GPtrArray *outcomes, BlockCounts *counts) {
  counts->kernels = unit->len;
  for (unsigned i = 0; i < unit->len; i++)
    counts->sizes[MIN(kernel_ops(((const Specimen *)unit->pdata[i])->kernel), BLOCK_MAX_OPS)]++;
  for (unsigned i = 0; i < outcomes->len; i++) {
    Symptom symptom = ((const Outcome *)outcomes->pdata[i])->symptom;
    counts->divergences += symptom_fails(symptom);
    counts->compared += symptom != SYMPTOM_UNCHECKED && !symptom_in_compiler(symptom);
  }
}

// A device that is lost makes every kernel hang or fault.
static bool check_device(const BlockContext *c, const GPtrArray *outcomes, unsigned count,
                         GError **error) {
  for (unsigned b = 0; b < c->matrix->builds->len; b++)
    for (unsigned i = 0; i < count; i++) {
      Symptom symptom = ((const Outcome *)outcomes->pdata[b * count + i])->symptom;
      if (symptom == SYMPTOM_HANG || symptom == SYMPTOM_FAULT)
        return matrix_check_device(c->lab, c->matrix->builds->pdata[b], error);
    }
  return true;
}

bool block_run(const BlockContext *c, guint64 number, unsigned count, const Known *avoided,
               BlockCounts *counts, GError **error) {
  guint64 first = c->config->seed + number * c->config->batch;
  g_autoptr(GPtrArray) unit = g_ptr_array_new_with_free_func((GDestroyNotify)specimen_free);
  for (unsigned i = 0; i < count; i++)
    g_ptr_array_add(unit, generate(c->config, first + i, avoided));
  const GPtrArray *builds = c->matrix->builds;
  g_autoptr(GPtrArray) outcomes = trial_run(c->lab, (Specimen **)unit->pdata, count,
                                            (const Build **)builds->pdata, builds->len, error);
  if (!outcomes || !check_device(c, outcomes, count, error))
    return false;
  g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func(hit_free);
  for (unsigned i = 0; i < count; i++)
    if (!collect(c, unit, i, first + i, outcomes, hits, error))
      return false;
  g_autofree char *families = count_families(unit);
  Block block = {0,
                 c->campaign,
                 (gint64)number,
                 count,
                 families,
                 avoided->snapshot,
                 .seconds = (double)(g_get_monotonic_time() - c->start) / G_USEC_PER_SEC};
  ledger_measure(&block);
  counts->unsaved = !store_begin(c->store, error) ||
                    !store_end(c->store, save(c->store, &block, hits, error), error);
  if (counts->unsaved)
    return false;
  for (unsigned i = 0; i < hits->len && c->triage; i++)
    triage_enqueue(c->triage, ((Hit *)hits->pdata[i])->row->id, ((Hit *)hits->pdata[i])->kernel);
  count_results(unit, outcomes, counts);
  return true;
}
