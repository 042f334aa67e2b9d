// The pipeline for kernels that are compiled together. The database calls a batch a block.
#include "harness/campaign/batch.h"
#include "harness/base/json.h"
#include "harness/bugs/stored_test.h"
#include "harness/campaign/usage.h"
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

FamilySettings batch_family_settings(const Config *config) {
  return (FamilySettings){(const char *const *)config->families,
                          config->generator.min_ops,
                          config->generator.depth,
                          config->generator.narrow,
                          config->generator.wide,
                          config->generator.floats};
}

static Generated *generate(const Config *config, guint64 seed, const Known *avoided) {
  FamilySettings settings = batch_family_settings(config);
  Generated *generated = family_generate(seed, &settings);
  // The golden ratio spreads the few that keep their patterns evenly over the seeds.
  if ((double)(seed * 0x9e3779b97f4a7c15 >> 32) < config->triage.avoid * 0x1p32)
    pattern_break((const Pattern **)avoided->patterns->pdata, avoided->patterns->len,
                  generated->kernel);
  answer_drop_writers(generated->answer);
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

static Divergence *describe(const BatchContext *c, const Hit *hit, const Generated *generated,
                            const Build *build, const Result *result) {
  Divergence d = {.campaign = c->campaign, .build = g_strdup(build->name)};
  d.symptom = g_strdup(status_name(result->status));
  d.detail = g_strdup(result->detail);
  d.log = g_strdup(result->log);
  d.state = g_strdup("queued");
  g_autoptr(GBytes) actual = NULL;
  if (result->outputs)
    actual = launch_actual(result);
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
  const Runner wary = runner_expecting(runner, first->status);
  g_autoptr(Result) again = test_confirm(alone, build, PTX_UNPROBED, &wary, error);
  if (!again)
    return false;
  *tries = again->runs;
  *repeats = 0;
  if (result_same_failure(first, again))
    *repeats = again->failures;
  return true;
}

// Confirms each of one kernel's failures alone. Adds a Hit for those that repeat so, and another,
// which keeps the whole batch, for those that do not.
static bool collect(const BatchContext *c, GPtrArray *batch, unsigned index, guint64 seed,
                    const GPtrArray *builds, const GPtrArray *results, GPtrArray *hits,
                    GError **error) {
  Generated **kernels = (Generated **)batch->pdata;
  g_autoptr(GPtrArray) only = g_ptr_array_new();
  g_ptr_array_add(only, kernels[index]);
  const Test alone = generated_test_in(only, 0), among_others = generated_test_in(batch, index);
  Hit *found[2] = {0};
  for (unsigned b = 0; b < builds->len; b++) {
    const Build *build = builds->pdata[b];
    const Result *result = results->pdata[b * batch->len + index];
    unsigned tries = 1, repeats = 1;
    if (!status_fails(result->status))
      continue;
    bool hung_again_alone = result->status == STATUS_COMPILER_HANG && batch->len > 1;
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

static char *count_families(const GPtrArray *batch) {
  GVariantDict counts;
  g_variant_dict_init(&counts, NULL);
  for (unsigned i = 0; i < batch->len; i++) {
    const char *family = ((const Generated *)batch->pdata[i])->kernel->family;
    guint32 count = 0;
    g_variant_dict_lookup(&counts, family, "u", &count);
    g_variant_dict_insert(&counts, family, "u", count + 1);
  }
  return json_from_variant(g_variant_dict_end(&counts));
}

// NULL if they are all of the campaign's.
static char *name_builds(const Matrix *matrix, const GPtrArray *builds) {
  if (builds->len == matrix->builds->len)
    return NULL;
  GVariantBuilder names = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
  for (unsigned b = 0; b < builds->len; b++)
    g_variant_builder_add(&names, "^ay", ((const Build *)builds->pdata[b])->name);
  return json_from_variant(g_variant_builder_end(&names));
}

static bool save_rows(Store *store, Block *row, const GPtrArray *hits, GError **error) {
  if (!store_add_block(store, row, error))
    return false;
  for (unsigned i = 0; i < hits->len; i++) {
    Hit *hit = hits->pdata[i];
    if (!store_save(store, &kernels_table, hit->row, error))
      return false;
    for (unsigned j = 0; j < hit->divergences->len; j++) {
      Divergence *d = hit->divergences->pdata[j];
      d->kernel = hit->row->id;
      d->block_number = row->number;
      if (!store_save(store, &divergences_table, d, error))
        return false;
    }
  }
  return true;
}

static bool save(Store *store, Block *row, const GPtrArray *hits, GError **error) {
  if (!store_begin(store, error))
    return false;
  bool saved = save_rows(store, row, hits, error);
  return store_end(store, saved, error);
}

void batch_add_unrun(Unrun *sum, guint64 kernels, const char *message) {
  if (!sum->kernels)
    g_strlcpy(sum->message, message, sizeof sum->message);
  sum->kernels += kernels;
}

void batch_counts_add(BatchCounts *sum, const BatchCounts *more, unsigned builds) {
  sum->kernels += more->kernels;
  sum->divergences += more->divergences;
  sum->taken += more->taken;
  sum->compared += more->compared;
  for (unsigned ops = 0; ops <= BATCH_MAX_OPS; ops++)
    sum->sizes[ops] += more->sizes[ops];
  for (unsigned b = 0; b < builds; b++) {
    const BuildCounts *build = &more->builds[b];
    sum->builds[b].kernels += build->kernels;
    sum->builds[b].ran += build->ran;
    batch_add_unrun(&sum->builds[b].not_loaded, build->not_loaded.kernels,
                    build->not_loaded.message);
    batch_add_unrun(&sum->builds[b].refused, build->refused.kernels, build->refused.message);
    batch_add_unrun(&sum->builds[b].unsupported, build->unsupported.kernels,
                    build->unsupported.message);
    batch_add_unrun(&sum->builds[b].undecided, build->undecided.kernels, build->undecided.message);
  }
}

void batch_counts_clear(BatchCounts *counts) { g_clear_pointer(&counts->builds, g_free); }

static void count_results(const Matrix *matrix, const GArray *builds, const GPtrArray *batch,
                          const GPtrArray *results, BatchCounts *counts) {
  counts->kernels = batch->len;
  for (unsigned i = 0; i < batch->len; i++)
    counts->sizes[MIN(kernel_ops(((const Generated *)batch->pdata[i])->kernel), BATCH_MAX_OPS)]++;
  counts->builds = g_new0(BuildCounts, matrix->builds->len);
  for (unsigned i = 0; i < results->len; i++) {
    const Result *result = results->pdata[i];
    BuildCounts *build = &counts->builds[g_array_index(builds, unsigned, i / batch->len)];
    build->kernels++;
    if (status_fails(result->status))
      counts->divergences++;
    if (result->status == STATUS_NOT_LOADED) {
      batch_add_unrun(&build->not_loaded, 1, result->detail);
    } else if (result->status == STATUS_REFUSED) {
      batch_add_unrun(&build->refused, 1, result->detail);
    } else if (result->status == STATUS_NOT_RUN && result->outputs) {
      batch_add_unrun(&build->undecided, 1, result->detail);
    } else if (result->status == STATUS_NOT_RUN && result->interpreted) {
      batch_add_unrun(&build->unsupported, 1, result->detail);
    } else if (result->status != STATUS_NOT_RUN && !status_in_compiler(result->status)) {
      build->ran++;
      counts->compared++;
    }
  }
}

static bool is_taken(const Runner *runner, const GPtrArray *builds, const Generated *generated) {
  for (unsigned b = 0; b < builds->len; b++)
    if (generated_can_compile(runner->arch, builds->pdata[b], generated->kernel))
      return true;
  return false;
}

// A device that is lost makes every kernel hang or fault.
static bool check_device(const Runner *runner, const GPtrArray *builds, const GPtrArray *results,
                         unsigned count, GError **error) {
  for (unsigned b = 0; b < builds->len; b++)
    for (unsigned i = 0; i < count; i++) {
      Status status = ((const Result *)results->pdata[b * count + i])->status;
      if (status_is_trouble(status))
        return matrix_check_device(runner, builds->pdata[b], error);
    }
  return true;
}

bool batch_fuzz(const BatchContext *c, const Batch *job, const Known *avoided, BatchCounts *counts,
                GError **error) {
  guint64 first = c->config->seed + job->number * c->config->batch;
  unsigned count = job->size;
  g_autoptr(GPtrArray) batch = g_ptr_array_new_with_free_func((GDestroyNotify)generated_free);
  for (unsigned i = 0; i < count; i++)
    g_ptr_array_add(batch, generate(c->config, first + i, avoided));
  g_autoptr(GPtrArray) builds = g_ptr_array_new();
  for (unsigned b = 0; b < job->builds->len; b++)
    g_ptr_array_add(builds, c->matrix->builds->pdata[g_array_index(job->builds, unsigned, b)]);
  g_autoptr(GPtrArray) results = batch_run(c->runner, (Generated **)batch->pdata, count,
                                           (const Build **)builds->pdata, builds->len, error);
  if (!results || !check_device(c->runner, builds, results, count, error))
    return false;
  g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func(hit_free);
  for (unsigned i = 0; i < count; i++)
    if (!collect(c, batch, i, first + i, builds, results, hits, error))
      return false;
  g_autofree char *families = count_families(batch);
  g_autofree char *names = name_builds(c->matrix, builds);
  Block row = {0,
               c->campaign,
               (gint64)job->number,
               count,
               families,
               avoided->snapshot,
               .seconds = (double)(g_get_monotonic_time() - c->start) / G_USEC_PER_SEC,
               .builds = names};
  usage_measure(&row);
  counts->unsaved = !save(c->store, &row, hits, error);
  if (counts->unsaved)
    return false;
  for (unsigned i = 0; i < hits->len && c->triage; i++)
    triage_enqueue(c->triage, ((Hit *)hits->pdata[i])->row->id, ((Hit *)hits->pdata[i])->kernel);
  count_results(c->matrix, job->builds, batch, results, counts);
  for (unsigned i = 0; i < count; i++)
    counts->taken += is_taken(c->runner, builds, batch->pdata[i]);
  return true;
}
