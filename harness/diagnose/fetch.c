// Installs the versions that a bisection needs, and no more.
#include "harness/base/error.h"
#include "harness/diagnose/sweep.h"
#include "harness/toolchain/install.h"

static bool fetch(const Sweep *sweep, const char *name, GError **error) {
  sweep_say(sweep, "Getting %s…", name);
  g_autofree char *installed = install_toolchain(name, NULL, error);
  return installed != NULL;
}

bool fetch_named(const Sweep *sweep, GError **error) {
  g_autoptr(Toolchains) set = sweep->options->toolchains ? toolchains_discover() : NULL;
  for (const char *const *spec = sweep->options->toolchains; spec && *spec; spec++) {
    g_autoptr(GPtrArray) some = toolchains_select(set, *spec, NULL);
    if (some && !strchr(*spec, '@'))
      continue;
    g_auto(GStrv) names = install_expand(*spec, error);
    if (!names)
      return false;
    for (char **name = names; *name; name++) {
      g_autoptr(GPtrArray) there = toolchains_select(set, *name, NULL);
      if (!there && !fetch(sweep, *name, error))
        return false;
    }
  }
  return true;
}

static int compare_names(const char *a, const char *b) {
  return toolchain_compare_versions(strchr(a, '@') + 1, strchr(b, '@') + 1);
}

static int by_version(const void *a, const void *b) {
  return compare_names((*(Step *const *)a)->toolchain, (*(Step *const *)b)->toolchain);
}

// Adds the offers that lie between two versions and are not in the strip. NULL is no bound.
static void add_gap(GPtrArray *gap, GStrv offers, const GPtrArray *strip, const Step *low,
                    const Step *high) {
  for (; *offers; offers++) {
    bool wanted = (!low || compare_names(*offers, low->toolchain) > 0) &&
                  (!high || compare_names(*offers, high->toolchain) < 0);
    for (guint i = 0; wanted && i < strip->len; i++)
      wanted = !toolchain_spec_admits(*offers, ((const Step *)strip->pdata[i])->toolchain);
    if (wanted)
      g_ptr_array_add(gap, *offers);
  }
}

// The newest and the oldest come first, then the middle of each gap between a good and a bad
// version. While none is bad, any might be.
static const char *next_offer(const Sweep *sweep, GStrv offers, const GPtrArray *strip) {
  g_autoptr(GPtrArray) gap = g_ptr_array_new(), judged = g_ptr_array_new();
  for (guint i = 0; i < strip->len; i++)
    if (sweep_grade(sweep, strip->pdata[i]) != GRADE_SKIP)
      g_ptr_array_add(judged, strip->pdata[i]);
  Step **at = (Step **)judged->pdata;
  add_gap(gap, offers, strip, judged->len ? at[judged->len - 1] : NULL, NULL);
  if (gap->len || !judged->len)
    return gap->len ? gap->pdata[gap->len - 1] : NULL;
  add_gap(gap, offers, strip, NULL, at[0]);
  if (gap->len)
    return gap->pdata[0];
  for (guint i = 1; i < judged->len && !gap->len; i++)
    if (!sweep_last(sweep, judged, GRADE_BAD) ||
        sweep_grade(sweep, at[i - 1]) != sweep_grade(sweep, at[i]))
      add_gap(gap, offers, strip, at[i - 1], at[i]);
  return gap->len ? gap->pdata[gap->len / 2] : NULL;
}

// With no GPU and no crash in sight, more versions would only be more skips.
static bool is_hopeless(const Sweep *sweep, const GPtrArray *strip) {
  bool builds = false;
  for (guint i = 0; i < strip->len; i++)
    builds |= ((const Step *)strip->pdata[i])->artifact != NULL;
  return builds && !sweep_last(sweep, strip, GRADE_GOOD) && !sweep_last(sweep, strip, GRADE_BAD);
}

// A version that cannot be fetched joins `lost`, to be shown as skipped.
static bool fetch_or_skip(Sweep *sweep, const char *axis, const char *name, GPtrArray *lost,
                          GError **error) {
  g_autoptr(GError) cause = NULL;
  if (fetch(sweep, name, &cause)) {
    if (!sweep_discover(sweep, error))
      return false;
    g_autoptr(GPtrArray) there = toolchains_select(sweep->runner.toolchains, name, &cause);
    if (there)
      return true;
  }
  if (cause->code != WD_ERROR_UNTESTED)
    return wd_fail(error, (WdErrorCode)cause->code, "%s", cause->message);
  Step *step = sweep_step(sweep, axis, name, NULL);
  step_set(step, result_new(STATUS_NOT_RUN, g_strdelimit(cause->message, "\n", ' ')));
  g_ptr_array_add(lost, step);
  return true;
}

GPtrArray *fetch_sweep(Sweep *sweep, ToolchainKind kind, const Build *like, GError **error) {
  const char *axis = toolchain_kind_name(kind);
  g_autofree char *spec = g_strconcat(axis, "@all", NULL);
  g_auto(GStrv) offers = install_available(spec, error);
  g_autoptr(GPtrArray) lost = g_ptr_array_new();
  while (offers) {
    g_autoptr(GPtrArray) strip = toolchains_default(sweep->runner.toolchains, kind)
                                     ? plan_axis(sweep, kind, like, error)
                                     : g_ptr_array_new();
    if (!strip || !sweep_try(sweep, strip, error))
      return NULL;
    g_ptr_array_extend(strip, lost, NULL, NULL);
    g_ptr_array_sort(strip, by_version);
    const char *name = is_hopeless(sweep, strip) ? NULL : next_offer(sweep, offers, strip);
    if (!name)
      return g_steal_pointer(&strip);
    if (!fetch_or_skip(sweep, axis, name, lost, error))
      return NULL;
  }
  return NULL;
}
