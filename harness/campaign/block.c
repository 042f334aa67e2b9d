// The pipeline for one translation unit's worth of kernels.
#include "harness/campaign/block.h"
#include "harness/base/json.h"
#include "harness/bugs/stored_test.h"
#include "harness/campaign/ledger.h"
#include "harness/store/progress.h"
#include "harness/test/generated_launch.h"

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

static Generated *generate(const Config *config, guint64 seed, const Known *avoided) {
  FamilySettings settings = block_family_settings(config);
  Generated *generated = family_generate(seed, &settings);
  // The golden ratio spreads the few that keep their patterns evenly over the seeds.
  if ((double)(seed * 0x9e3779b97f4a7c15 >> 32) < config->triage.avoid * 0x1p32)
    pattern_break((const Pattern **)avoided->patterns->pdata, avoided->patterns->len,
                  generated->kernel);
  return generated;
}

// Most builds that get a kernel wrong give the same values, which are large.
static bool has_values(const Hit *hit, GBytes *actual, const char *printed) {
  bool found = false;
  for (unsigned i = 0; i < hit->divergences->len; i++) {
    const Divergence *d = hit->divergences->pdata[i];
    found |= d->actual && g_bytes_equal(d->actual, actual) && !g_strcmp0(d->actual_print, printed);
  }
  return found;
}

static Divergence *describe(const BlockContext *c, const Hit *hit, const Generated *generated,
                            const Build *build, const Result *result) {
  Divergence d = {.campaign = c->campaign, .build = g_strdup(build->name)};
  d.symptom = g_strdup(status_name(result->status));
  d.detail = g_strdup(result->detail);
  d.log = g_strdup(result->log);
  d.state = g_strdup("queued");
  g_autoptr(GBytes) actual = result->outputs ? launch_actual(result) : NULL;
  if (actual && !has_values(hit, actual, result->out)) {
    d.expected = launch_expected(generated);
    d.actual = g_bytes_ref(actual);
    d.expected_print = g_strdup(generated->answer->printed);
    d.actual_print = g_strdup(result->out);
  }
  return g_memdup2(&d, sizeof d);
}

// Tries the kernel alone, and counts how often it fails as `first` did.
static bool confirm(const Test *alone, const Build *build, const Result *first,
                    const Runner *runner, unsigned *tries, unsigned *repeats, GError **error) {
  g_autoptr(Result) again = test_confirm(alone, build, PTX_UNPROBED, runner, error);
  if (!again)
    return false;
  *tries = again->runs;
  *repeats = result_same_failure(first, again) ? again->failures : 0;
  return true;
}

// Confirms each of one kernel's failures alone. Adds a Hit for those that repeat so, and another,
// which keeps the whole unit, for those that do not.
static bool collect(const BlockContext *c, GPtrArray *unit, unsigned index, guint64 seed,
                    const GPtrArray *results, GPtrArray *hits, GError **error) {
  Generated **kernels = (Generated **)unit->pdata;
  g_autoptr(GPtrArray) only = g_ptr_array_new();
  g_ptr_array_add(only, kernels[index]);
  const Test alone = generated_test_in(only, 0), among_others = generated_test_in(unit, index);
  Hit *found[2] = {0};
  for (unsigned b = 0; b < c->matrix->builds->len; b++) {
    const Build *build = c->matrix->builds->pdata[b];
    const Result *result = results->pdata[b * unit->len + index];
    unsigned tries = 1, repeats = 1;
    if (!status_fails(result->status))
      continue;
    bool hung_again_alone = result->status == STATUS_COMPILER_HANG && unit->len > 1;
    if (!hung_again_alone && !confirm(&alone, build, result, c->runner, &tries, &repeats, error))
      return false;
    Hit **hit = &found[!repeats];
    if (!*hit) {
      *hit = g_new(Hit, 1);
      **hit = (Hit){stored_test_row(repeats ? &alone : &among_others, (gint64)seed),
                    g_ptr_array_new_with_free_func(divergences_free), kernels[index]->kernel};
      g_ptr_array_add(hits, *hit);
    }
    Divergence *d = describe(c, *hit, kernels[index], build, result);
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
    const char *family = ((const Generated *)unit->pdata[i])->kernel->family;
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

static void count_results(const GPtrArray *unit, const GPtrArray *results, BlockCounts *counts) {
  counts->kernels = unit->len;
  for (unsigned i = 0; i < unit->len; i++)
    counts->sizes[MIN(kernel_ops(((const Generated *)unit->pdata[i])->kernel), BLOCK_MAX_OPS)]++;
  for (unsigned i = 0; i < results->len; i++) {
    Status status = ((const Result *)results->pdata[i])->status;
    counts->divergences += status_fails(status);
    counts->compared +=
        status == STATUS_OK || (status_fails(status) && !status_in_compiler(status));
  }
}

// A device that is lost makes every kernel hang or fault.
static bool check_device(const BlockContext *c, const GPtrArray *results, unsigned count,
                         GError **error) {
  for (unsigned b = 0; b < c->matrix->builds->len; b++)
    for (unsigned i = 0; i < count; i++) {
      Status status = ((const Result *)results->pdata[b * count + i])->status;
      if (status == STATUS_HANG || status == STATUS_FAULT)
        return matrix_check_device(c->runner, c->matrix->builds->pdata[b], error);
    }
  return true;
}

bool block_run(const BlockContext *c, guint64 number, unsigned count, const Known *avoided,
               BlockCounts *counts, GError **error) {
  guint64 first = c->config->seed + number * c->config->batch;
  g_autoptr(GPtrArray) unit = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  for (unsigned i = 0; i < count; i++)
    g_ptr_array_add(unit, generate(c->config, first + i, avoided));
  const GPtrArray *builds = c->matrix->builds;
  g_autoptr(GPtrArray) results = batch_run(c->runner, (Generated **)unit->pdata, count,
                                           (const Build **)builds->pdata, builds->len, error);
  if (!results || !check_device(c, results, count, error))
    return false;
  g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func(hit_free);
  for (unsigned i = 0; i < count; i++)
    if (!collect(c, unit, i, first + i, results, hits, error))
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
  count_results(unit, results, counts);
  return true;
}
