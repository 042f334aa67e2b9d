// Between stored kernels and kernels that can be tried.
#include "harness/triage/exhibit.h"
#include "generators/lang/text.h"
#include "harness/base/error.h"

#define BETWEEN_KERNELS "\f"

Exhibit *exhibit_new(Specimen *specimen) {
  Exhibit exhibit = {g_ptr_array_new_with_free_func((GDestroyNotify)specimen_free), 0, specimen};
  if (specimen)
    g_ptr_array_add(exhibit.unit, specimen);
  return g_memdup2(&exhibit, sizeof exhibit);
}

Exhibit *exhibit_load(Store *store, gint64 kernel, GError **error) {
  g_autoptr(KernelRow) row = store_load(store, &kernels_table, kernel, error);
  if (!row)
    return NULL;
  g_autoptr(Exhibit) exhibit = exhibit_new(NULL);
  g_auto(GStrv) texts = g_strsplit(row->unit ? row->unit : row->text, BETWEEN_KERNELS, -1);
  const char *problem = (guint64)row->unit_index < g_strv_length(texts) ? NULL : "it is missing";
  for (char **text = texts; *text && !problem; text++) {
    Kernel *read = text_read(*text, &problem);
    Specimen *specimen = read ? specimen_new(read) : NULL;
    problem = read && !specimen ? "the interpreter refuses it" : problem;
    g_ptr_array_add(exhibit->unit, specimen);
  }
  if (problem) {
    wd_fail(error, WD_ERROR_INPUT, "stored kernel %" G_GINT64_FORMAT ": %s", kernel, problem);
    return NULL;
  }
  exhibit->index = (unsigned)row->unit_index;
  exhibit->specimen = exhibit->unit->pdata[exhibit->index];
  return g_steal_pointer(&exhibit);
}

void exhibit_free(Exhibit *exhibit) {
  if (exhibit)
    g_ptr_array_unref(exhibit->unit);
  g_free(exhibit);
}

KernelRow *exhibit_row(Specimen *const *unit, unsigned count, unsigned index, gint64 seed) {
  const Kernel *kernel = unit[index]->kernel;
  KernelRow row = {.seed = seed, .family = g_strdup(kernel->family), .ops = kernel_ops(kernel)};
  row.text = text_write(kernel);
  if (count > 1) {
    g_auto(GStrv) texts = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++)
      texts[i] = text_write(unit[i]->kernel);
    row.unit = g_strjoinv(BETWEEN_KERNELS, texts);
    row.unit_index = index;
  }
  return g_memdup2(&row, sizeof row);
}

Outcome *exhibit_try(const Lab *lab, const Exhibit *exhibit, const Build *build, GError **error) {
  g_autoptr(GPtrArray) outcomes =
      trial_run(lab, (Specimen **)exhibit->unit->pdata, exhibit->unit->len, &build, 1, error);
  return outcomes ? g_ptr_array_steal_index(outcomes, exhibit->index) : NULL;
}

char *exhibit_source(const Exhibit *exhibit, Dialect dialect) {
  g_autofree const Kernel **kernels = g_new(const Kernel *, exhibit->unit->len);
  for (unsigned i = 0; i < exhibit->unit->len; i++)
    kernels[i] = ((const Specimen *)exhibit->unit->pdata[i])->kernel;
  return print_unit(kernels, exhibit->unit->len, dialect);
}

Build *exhibit_build(const Toolchains *set, const char *name, GError **error) {
  g_autoptr(GPtrArray) builds = build_parse(set, name, error);
  return builds ? build_ref(builds->pdata[builds->len - 1]) : NULL;
}
