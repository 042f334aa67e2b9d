// Chooses a campaign's builds, and proves each on a trivial kernel.
#include "harness/campaign/matrix.h"
#include "generators/families/family.h"
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/campaign/batch.h"
#include "harness/toolchain/defaults.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/promise.h"
#include "harness/toolchain/release.h"

#define SAMPLE_SEEDS 32

static const char trivial_kernel[] =
    "warpdiff-kernel 1 trivial 1 1 1 4 1 1 output u32 1 4 "
    "(program (block (store 0 0 (builtin u32 0) (builtin u32 0))))";

static Generated *make_trivial(void) {
  const char *problem;
  return generated_new(text_read(trivial_kernel, &problem));
}

// A build on trial for the matrix.
typedef struct {
  const Runner *runner;
  Build *build;
  char *place; // "file:line: " if the config asks for it, or else NULL.
  char *command, *problem;
  bool launched; // It compiled and is for this device, so a problem is the device's.
  GError *error;
} Entry;

static void entry_free(void *data) {
  Entry *entry = data;
  build_unref(entry->build);
  g_free(entry->place);
  g_free(entry->command);
  g_free(entry->problem);
  g_clear_error(&entry->error);
  g_free(entry);
}

static bool add_entries(const Runner *runner, GPtrArray *entries, const char *text,
                        const char *place, GError **error) {
  g_autoptr(GPtrArray) builds = build_parse(runner->toolchains, text, error);
  for (unsigned i = 0; builds && i < builds->len; i++) {
    Entry entry = {runner, build_without_contraction(builds->pdata[i]), .place = g_strdup(place)};
    g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
  }
  return builds != NULL;
}

// So that one config can share its batches with a front end that only newer releases have.
static void excuse_lacking_fronts(GPtrArray *entries) {
  for (unsigned i = 0; i < entries->len; i++) {
    Entry *entry = entries->pdata[i];
    g_autofree char *lack = front_arch_lack(entry->build);
    if (lack)
      g_clear_pointer(&entry->place, g_free);
  }
}

static bool add_configured(const Runner *runner, const Config *config, GPtrArray *entries,
                           GError **error) {
  for (unsigned i = 0; config->builds[i]; i++) {
    g_autofree char *place =
        g_strdup_printf("%s:%u: ", config->path, g_array_index(config->build_lines, guint, i));
    if (!add_entries(runner, entries, config->builds[i], place, error)) {
      g_prefix_error(error, "%s", place);
      return false;
    }
  }
  if (config->share_batches)
    excuse_lacking_fronts(entries);
  return true;
}

static void note(Matrix *matrix, char *sentence) {
  if (g_ptr_array_find_with_equal_func(matrix->notes, sentence, g_str_equal, NULL))
    g_free(sentence);
  else
    g_ptr_array_add(matrix->notes, sentence);
}

static void add_defaults(const Runner *runner, const GPtrArray *chosen, GPtrArray *entries,
                         Matrix *matrix) {
  DeviceChoice device = device_info(runner->device)->kind;
  g_autoptr(GPtrArray) texts =
      defaults_for_campaign(runner->toolchains, chosen, device, runner->arch);
  for (unsigned i = 0; i < texts->len; i++) {
    g_autoptr(GError) missing = NULL;
    if (!add_entries(runner, entries, texts->pdata[i], NULL, &missing))
      note(matrix, g_strconcat("skipped: ", missing->message, NULL));
  }
}

// Where the builds share the batches, one more costs little.
static void add_other_versions(const Runner *runner, GPtrArray *entries) {
  DeviceChoice device = device_info(runner->device)->kind;
  const GPtrArray *all = toolchains_all(runner->toolchains);
  for (unsigned i = 0; i < all->len; i++) {
    const Toolchain *tool = all->pdata[i];
    if (tool == toolchains_default(runner->toolchains, tool->kind))
      continue;
    if (toolchain_is(tool, TRAIT_HOST) && device != DEVICE_CPU)
      continue;
    g_autoptr(GPtrArray) builds =
        promise_best_builds(runner->toolchains, tool, device, runner->arch);
    for (unsigned b = 0; b < builds->len; b++) {
      Entry entry = {runner, .build = build_without_contraction(builds->pdata[b])};
      g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
    }
  }
}

// Removes from `entries` those whose builds can take the kernel.
static void remove_takers(GPtrArray *entries, const Kernel *kernel) {
  for (unsigned i = entries->len; i-- > 0;) {
    const Entry *entry = entries->pdata[i];
    if (generated_can_compile(entry->runner->arch, entry->build, kernel))
      g_ptr_array_remove_index(entries, i);
  }
}

// Removes those that can take some kernel of the family, going by its first seeds.
static void remove_takers_of_family(GPtrArray *entries, const Config *config, const char *family) {
  FamilySettings settings = batch_family_settings(config);
  settings.families = (const char *const[]){family, NULL};
  for (unsigned seed = 0; seed < SAMPLE_SEEDS && entries->len; seed++) {
    g_autoptr(Generated) sample = family_generate(seed, &settings);
    remove_takers(entries, sample->kernel);
  }
}

// Such a build would be dealt batches, and could take none of their kernels. One that cannot take
// even a trivial kernel stays, for its trial to say why.
static bool drop_idle_builds(const Config *config, GPtrArray *entries, Matrix *matrix,
                             GError **error) {
  g_autoptr(Generated) trivial = make_trivial();
  g_autoptr(GPtrArray) idle = g_ptr_array_new();
  for (unsigned i = 0; i < entries->len; i++) {
    Entry *entry = entries->pdata[i];
    if (generated_can_compile(entry->runner->arch, entry->build, trivial->kernel))
      g_ptr_array_add(idle, entry);
  }
  for (char **family = config->families; *family; family++)
    remove_takers_of_family(idle, config, *family);
  g_autofree char *families = g_strjoinv(" or ", config->families);
  if (idle->len && idle->len == entries->len)
    return wd_fail(error, WD_ERROR_UNTESTED,
                   "none of the builds can take kernels of the %s family; choose another family, "
                   "toolchain, device or architecture",
                   families);
  for (unsigned i = 0; i < idle->len; i++) {
    Entry *entry = idle->pdata[i];
    note(matrix, g_strdup_printf("skipped \"%s\": it cannot take kernels of the %s family",
                                 entry->build->name, families));
    g_ptr_array_remove(entries, entry);
  }
  return true;
}

static void prove(void *data, void *trivial) {
  Entry *entry = data;
  const Runner *runner = entry->runner;
  g_autoptr(Artifact) artifact = test_compile(trivial, entry->build, runner, &entry->error);
  g_autoptr(Result) result = NULL;
  if (artifact)
    result = test_run(trivial, artifact, runner, NULL, &entry->error);
  if (g_error_matches(entry->error, WD_ERROR, WD_ERROR_UNTESTED))
    entry->problem = g_strdup(entry->error->message);
  if (!result)
    return;
  test_judge(trivial, result);
  entry->command = g_strdup(artifact->compiled->command);
  entry->launched =
      artifact->compiled->status == COMPILE_OK && runner_can_run(runner, entry->build);
  if (artifact->unfit || (result->status != STATUS_OK && result->status != STATUS_NOT_RUN))
    entry->problem = g_strdup(result_words(result));
  else if (build_is_host(entry->build) && !runner_can_run(runner, entry->build))
    entry->problem = g_strdup("it is for --device cpu");
  else if (build_ends_at_ptx(entry->build) && runner_has_gpu(runner))
    entry->problem = g_strdup(result->detail);
}

bool matrix_prove(const Runner *runner, const Build *build, GError **error) {
  g_autoptr(Generated) trivial = make_trivial();
  g_autoptr(Result) result = generated_try(trivial, build, runner, error);
  if (!result)
    return false;
  if (!generated_can_compile(runner->arch, build, trivial->kernel))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s is too old for warpdiff's kernels", runner->arch);
  if (status_in_compiler(result->status))
    return wd_fail(error, WD_ERROR_UNTESTED, "cannot compile for %s: %s", runner->arch,
                   result_words(result));
  if (result->status != STATUS_OK)
    return wd_fail(error, WD_ERROR_UNTESTED, "fails on a trivial kernel: %s", result->detail);
  return true;
}

static BuildRow *describe(const Entry *entry) {
  const Toolchain *front = entry->build->front.tool, *last = entry->build->assembler.tool;
  BuildRow row = {.name = g_strdup(entry->build->name), .command = g_strdup(entry->command)};
  text_set(&row.versions, "%s %s", toolchain_kind_name(front->kind), front->version);
  if (last && build_has_front(entry->build))
    text_set(&row.versions, "%s, %s %s", row.versions, toolchain_kind_name(last->kind),
             last->version);
  return g_memdup2(&row, sizeof row);
}

static bool admit(Matrix *matrix, Entry *entry, GError **error) {
  bool gpu_failed = entry->launched && !build_is_host(entry->build);
  if (entry->problem && entry->place)
    return wd_fail(error, gpu_failed ? WD_ERROR_UNTESTED : WD_ERROR_INPUT,
                   "%s\"%s\" fails on a trivial kernel: %s", entry->place, entry->build->name,
                   entry->problem);
  if (entry->problem) {
    note(matrix, g_strdup_printf("skipped \"%s\": %s", entry->build->name, entry->problem));
    return true;
  }
  if (entry->error) {
    g_propagate_error(error, g_steal_pointer(&entry->error));
    return false;
  }
  for (unsigned i = 0; i < matrix->builds->len; i++)
    if (g_str_equal(((Build *)matrix->builds->pdata[i])->name, entry->build->name))
      return true;
  g_ptr_array_add(matrix->builds, build_ref(entry->build));
  g_ptr_array_add(matrix->rows, describe(entry));
  return true;
}

static bool admit_all(Matrix *matrix, const GPtrArray *entries, unsigned jobs, GError **error) {
  g_autoptr(Test) trivial = generated_test_new(make_trivial());
  GThreadPool *pool = g_thread_pool_new(prove, trivial, (int)jobs, FALSE, NULL);
  for (unsigned i = 0; i < entries->len; i++)
    g_thread_pool_push(pool, entries->pdata[i], NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
  for (unsigned i = 0; i < entries->len; i++)
    if (!admit(matrix, entries->pdata[i], error))
      return false;
  return true;
}

GPtrArray *matrix_toolchains(const Matrix *matrix) {
  GPtrArray *used = g_ptr_array_new();
  for (unsigned i = 0; i < matrix->builds->len; i++) {
    const Build *build = matrix->builds->pdata[i];
    g_ptr_array_add(used, (Toolchain *)build->front.tool);
    if (build->assembler.tool)
      g_ptr_array_add(used, (Toolchain *)build->assembler.tool);
  }
  return used;
}

static bool check_coverage(const Runner *runner, const Matrix *matrix, const GPtrArray *chosen,
                           GError **error) {
  g_autoptr(GPtrArray) used = matrix_toolchains(matrix);
  const char *why = "it is not a compiler";
  if (matrix->notes->len)
    why = matrix->notes->pdata[matrix->notes->len - 1];
  for (unsigned i = 0; i < chosen->len; i++)
    if (!g_ptr_array_find(used, chosen->pdata[i], NULL))
      return wd_fail(error, WD_ERROR_UNTESTED, "no build with %s works; %s",
                     ((const Toolchain *)chosen->pdata[i])->name, why);
  if (matrix->builds->len)
    return true;
  return wd_fail(error, WD_ERROR_UNTESTED, "no compiler for the %s works; run `warpdiff doctor`",
                 device_title(device_info(runner->device)->kind));
}

GPtrArray *matrix_choose(const Toolchains *set, const char *const *specs, GError **error) {
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  for (; specs && *specs; specs++) {
    g_autoptr(GPtrArray) tools = toolchains_select(set, *specs, error);
    if (!tools)
      return NULL;
    g_ptr_array_extend(chosen, tools, NULL, NULL);
  }
  return g_steal_pointer(&chosen);
}

static Matrix *matrix_new_empty(void) {
  Matrix *matrix = g_new(Matrix, 1);
  *matrix =
      (Matrix){g_ptr_array_new_with_free_func((GDestroyNotify)build_unref),
               g_ptr_array_new_with_free_func(builds_free), g_ptr_array_new_with_free_func(g_free)};
  return matrix;
}

Matrix *matrix_from_rows(const Runner *runner, const GPtrArray *rows, unsigned jobs,
                         GError **error) {
  g_autoptr(Matrix) matrix = matrix_new_empty();
  g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
  for (unsigned i = 0; i < rows->len; i++) {
    const BuildRow *row = rows->pdata[i];
    g_autoptr(GError) missing = NULL;
    if (add_entries(runner, entries, row->name, "--resume: ", &missing))
      continue;
    wd_fail(error, WD_ERROR_INPUT,
            "--resume: the campaign was built with %s, but %s. Or start a new campaign",
            row->versions, missing->message);
    return NULL;
  }
  if (!admit_all(matrix, entries, jobs, error))
    return NULL;
  return g_steal_pointer(&matrix);
}

Matrix *matrix_new(const Runner *runner, const Config *config, const char *const *toolchains,
                   GError **error) {
  g_autoptr(Matrix) matrix = matrix_new_empty();
  g_autoptr(GPtrArray) chosen = matrix_choose(runner->toolchains, toolchains, error);
  if (!chosen)
    return NULL;
  g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
  if (chosen->len || !config->builds)
    add_defaults(runner, chosen, entries, matrix);
  else if (!add_configured(runner, config, entries, error))
    return NULL;
  if (config->share_batches && !chosen->len && !config->builds)
    add_other_versions(runner, entries);
  if (config->families && !drop_idle_builds(config, entries, matrix, error))
    return NULL;
  if (!admit_all(matrix, entries, config->jobs, error) ||
      !check_coverage(runner, matrix, chosen, error))
    return NULL;
  return g_steal_pointer(&matrix);
}

bool matrix_add_baseline(Matrix *matrix, const Runner *runner, const Config *config,
                         const Toolchain *baseline, GError **error) {
  g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
  for (unsigned i = 0; i < matrix->builds->len; i++) {
    const Build *build = matrix->builds->pdata[i];
    g_autoptr(Build) twin = build_with_release(runner->toolchains, build, baseline);
    if (!g_str_equal(twin->name, build->name))
      g_ptr_array_add(entries,
                      g_memdup2(&(Entry){runner, .build = build_ref(twin)}, sizeof(Entry)));
  }
  if (!entries->len)
    return wd_fail(error, WD_ERROR_INPUT,
                   "--baseline: no build has another version in the place of %s; name one to "
                   "compare it with in --toolchain",
                   baseline->name);
  if (!admit_all(matrix, entries, config->jobs, error))
    return false;
  for (unsigned i = 0; i < entries->len; i++)
    if (!((const Entry *)entries->pdata[i])->problem)
      return true;
  return wd_fail(error, WD_ERROR_UNTESTED, "--baseline: no build with %s works: %s", baseline->name,
                 ((const Entry *)entries->pdata[0])->problem);
}

bool matrix_check_device(const Runner *runner, const Build *build, GError **error) {
  g_autoptr(Generated) trivial = make_trivial();
  g_autoptr(Result) result = generated_try(trivial, build, runner, error);
  if (!result)
    return false;
  if (!status_fails(result->status))
    return true;
  return wd_fail(error, WD_ERROR_MACHINE,
                 "%s no longer runs even a trivial kernel (%s); run `warpdiff doctor`",
                 device_info(runner->device)->name, result->detail);
}

void matrix_free(Matrix *matrix) {
  g_ptr_array_unref(matrix->builds);
  g_ptr_array_unref(matrix->rows);
  g_ptr_array_unref(matrix->notes);
  g_free(matrix);
}
