// Reads and writes stored tests, and reads stored failures.
#include "harness/bugs/stored_test.h"
#include "generators/lang/text.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bugs/saved.h"
#include <inttypes.h>

#define BETWEEN_KERNELS "\f"

// Returns what is wrong with the row, or NULL.
static const char *read_batch(const KernelRow *row, Test *test) {
  g_auto(GStrv) texts = g_strsplit(row->unit ? row->unit : row->text, BETWEEN_KERNELS, -1);
  if ((guint64)row->unit_index >= g_strv_length(texts))
    return "it is missing";
  for (char **text = texts; *text; text++) {
    const char *problem = NULL;
    Kernel *kernel = text_read(*text, &problem);
    if (!kernel)
      return problem;
    Generated *generated = generated_new(kernel);
    if (!generated)
      return "the interpreter refuses it";
    g_ptr_array_add(test->batch, generated);
  }
  test->index = (unsigned)row->unit_index;
  test->generated = test->batch->pdata[test->index];
  return NULL;
}

static Test *read_row(const KernelRow *row, GError **error) {
  if (saved_is(row))
    return saved_load(row, error);
  g_autoptr(Test) test = generated_test_new(NULL);
  const char *problem = read_batch(row, test);
  if (!problem)
    return g_steal_pointer(&test);
  wd_fail(error, WD_ERROR_INPUT, "%s", problem);
  return NULL;
}

Test *stored_test_load(Store *store, gint64 kernel, GError **error) {
  g_autoptr(KernelRow) row = store_load(store, &kernels_table, kernel, error);
  if (!row)
    return NULL;
  Test *test = read_row(row, error);
  if (!test)
    g_prefix_error(error, "stored kernel %" PRId64 ": ", kernel);
  return test;
}

Test *stored_generated_load(Store *store, gint64 kernel, GError **error) {
  g_autoptr(Test) test = stored_test_load(store, kernel, error);
  if (!test || test->generated)
    return g_steal_pointer(&test);
  wd_fail(error, WD_ERROR_INPUT,
          "this is a saved case, and not a generated kernel; write it out with `warpdiff show ID "
          "--case DIR`, and give DIR/case.yaml in the place of its id");
  return NULL;
}

KernelRow *stored_test_row(const Test *test, gint64 seed) {
  const Kernel *kernel = test->generated->kernel;
  KernelRow row = {.seed = seed, .family = g_strdup(kernel->family), .ops = kernel_ops(kernel)};
  row.text = text_write(kernel);
  if (test->batch->len > 1) {
    g_auto(GStrv) texts = g_new0(char *, test->batch->len + 1);
    for (unsigned i = 0; i < test->batch->len; i++)
      texts[i] = text_write(((const Generated *)test->batch->pdata[i])->kernel);
    row.unit = g_strjoinv(BETWEEN_KERNELS, texts);
    row.unit_index = test->index;
  }
  return g_memdup2(&row, sizeof row);
}

// The columns that bugs and divergences both have.
typedef struct {
  char letter;
  gint64 id, kernel;
  const char *status, *detail, *stage, *arch, *bad, *good;
} Columns;

static Failure *read_failure(Store *store, const Toolchains *set, const Columns *columns,
                             GError **error) {
  g_autoptr(Failure) failure = failure_of_test(stored_test_load(store, columns->kernel, error));
  if (!failure)
    return NULL;
  text_set(&failure->own_test->name, "%c%" PRId64, columns->letter, columns->id);
  failure->result = result_new(status_find(columns->status), NULL);
  failure->result->detail = g_strdup(columns->detail);
  failure->stage = g_intern_string(columns->stage);
  failure->arch = g_intern_string(columns->arch);
  failure->bad = build_read(set, columns->bad, error);
  if (failure->bad && columns->good)
    failure->good = build_read(set, columns->good, error);
  if (failure->bad && (failure->good || !columns->good))
    return g_steal_pointer(&failure);
  g_prefix_error(error, "%s: ", failure->test->name);
  return NULL;
}

Failure *stored_failure_of_bug(Store *store, const Toolchains *set, const Bug *bug,
                               GError **error) {
  const Columns columns = {'B',        bug->id,   bug->kernel,    bug->kind,      bug->detail,
                           bug->stage, bug->arch, bug->bad_build, bug->good_build};
  Failure *failure = read_failure(store, set, &columns, error);
  g_autoptr(Divergence) example = store_example(store, bug, NULL);
  if (failure && example)
    failure->flaky = example->repeats < example->tries;
  return failure;
}

bool stored_fail_as_suspect(const char *id, GError **error) {
  return wd_fail(error, WD_ERROR_UNTESTED,
                 "%s: no build gives the kernel's answer, so suspect warpdiff and not a "
                 "compiler; see `warpdiff show %s`",
                 id, id);
}

Failure *stored_failure_of_divergence(Store *store, const Toolchains *set, const Divergence *d,
                                      GError **error) {
  if (g_str_equal(d->state, "suspect")) {
    g_autofree char *id = g_strdup_printf("D%" PRId64, d->id);
    stored_fail_as_suspect(id, error);
    return NULL;
  }
  g_autoptr(CampaignRow) campaign = store_load(store, &campaigns_table, d->campaign, error);
  if (!campaign)
    return NULL;
  const Columns columns = {'D',      d->id,          d->kernel, d->symptom, d->detail,
                           d->stage, campaign->arch, d->build,  NULL};
  Failure *failure = read_failure(store, set, &columns, error);
  if (failure)
    failure->flaky = d->repeats < d->tries;
  return failure;
}

bool stored_bug_shares_front(const Bug *bug, const Failure *failure) {
  g_autoptr(Build) bad = build_read(NULL, bug->bad_build, NULL);
  const char *needed = failure_front_arch(&(Failure){.bad = bad}, bug->stage);
  return g_strcmp0(needed, failure_front_arch(failure, failure->stage)) == 0;
}

const Toolchain *stored_toolchain_named(const char *name) {
  g_autoptr(Build) build = build_read(NULL, name ? name : "", NULL);
  if (!build)
    return NULL;
  return build->front.tool;
}

bool stored_bug_shows(const Bug *bug, const Result *result) {
  const Result stored = {.status = status_find(bug->kind), .detail = bug->detail};
  return result_same_failure(&stored, result);
}
