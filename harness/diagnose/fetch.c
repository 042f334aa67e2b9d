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
  if (!sweep->options->toolchains)
    return true;
  g_autoptr(Toolchains) set = toolchains_discover();
  for (const char *const *spec = sweep->options->toolchains; *spec; spec++) {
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

static bool is_among(const char *offer, const GPtrArray *steps) {
  for (guint i = 0; i < steps->len; i++)
    if (toolchain_spec_admits(offer, ((const Step *)steps->pdata[i])->toolchain))
      return true;
  return false;
}

typedef enum { PICK_OLDEST, PICK_MIDDLE, PICK_NEWEST } Pick;

// One of the offers that lie between two versions and have no step, or NULL. NULL is no bound.
static const char *pick_between(GStrv offers, const GPtrArray *steps, const Step *low,
                                const Step *high, Pick pick) {
  g_autoptr(GPtrArray) gap = g_ptr_array_new();
  for (char **offer = offers; *offer; offer++) {
    bool above = !low || compare_names(*offer, low->toolchain) > 0;
    bool below = !high || compare_names(*offer, high->toolchain) < 0;
    if (above && below && !is_among(*offer, steps))
      g_ptr_array_add(gap, *offer);
  }
  if (!gap->len)
    return NULL;
  const guint places[] = {
      [PICK_OLDEST] = 0, [PICK_MIDDLE] = gap->len / 2, [PICK_NEWEST] = gap->len - 1};
  return gap->pdata[places[pick]];
}

// The newest and the oldest come first, then the middle of each gap between a good and a bad
// version. While none is bad, any might be.
static const char *next_offer(const Sweep *sweep, GStrv offers, const GPtrArray *steps) {
  g_autoptr(GPtrArray) graded = g_ptr_array_new();
  for (guint i = 0; i < steps->len; i++) {
    Step *step = steps->pdata[i];
    // Right PTX alone is a skip, but another version's may be wrong.
    bool passed = step->runs && step->result->status == STATUS_OK;
    if (passed || sweep_grade(sweep, step) != GRADE_SKIP)
      g_ptr_array_add(graded, step);
  }
  // If they compile but cannot be run here, more versions would only be more skips.
  if (!graded->len && steps_have_artifact(steps))
    return NULL;
  if (!graded->len)
    return pick_between(offers, steps, NULL, NULL, PICK_NEWEST);
  Step **at = (Step **)graded->pdata;
  const char *offer = pick_between(offers, steps, at[graded->len - 1], NULL, PICK_NEWEST);
  if (!offer)
    offer = pick_between(offers, steps, NULL, at[0], PICK_OLDEST);
  bool none_is_bad = !sweep_last(sweep, graded, GRADE_BAD);
  for (guint i = 1; i < graded->len && !offer; i++)
    if (none_is_bad || sweep_grade(sweep, at[i - 1]) != sweep_grade(sweep, at[i]))
      offer = pick_between(offers, steps, at[i - 1], at[i], PICK_MIDDLE);
  return offer;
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

static GPtrArray *installed_steps(Sweep *sweep, ToolchainKind kind, const Build *like,
                                  GError **error) {
  if (!toolchains_default(sweep->runner.toolchains, kind))
    return g_ptr_array_new();
  return plan_axis(sweep, kind, like, error);
}

GPtrArray *fetch_sweep(Sweep *sweep, ToolchainKind kind, const Build *like, GError **error) {
  const char *axis = toolchain_kind_name(kind);
  g_autofree char *spec = g_strconcat(axis, "@all", NULL);
  g_auto(GStrv) offers = install_available(spec, error);
  if (!offers)
    return NULL;
  g_autoptr(GPtrArray) lost = g_ptr_array_new();
  for (;;) {
    g_autoptr(GPtrArray) installed = installed_steps(sweep, kind, like, error);
    if (!installed)
      return NULL;
    g_autoptr(GPtrArray) steps = sweep_try_axis(sweep, installed, error);
    if (!steps)
      return NULL;
    g_ptr_array_extend(steps, lost, NULL, NULL);
    g_ptr_array_sort(steps, by_version);
    const char *name = next_offer(sweep, offers, steps);
    if (!name)
      return g_steal_pointer(&steps);
    if (!fetch_or_skip(sweep, axis, name, lost, error))
      return NULL;
  }
}
