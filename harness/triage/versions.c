// Compares the versions in which two small kernels fail.
#include "harness/triage/versions.h"
#include "harness/triage/hang.h"
#include "harness/triage/history.h"

#define TRIES 3 // A difference must repeat, since some bugs show only now and then.

typedef struct {
  const Exhibit *exhibit;
  const Build *bad;
} Side;

static bool sight(const Lab *lab, const Side *side, const Toolchain *tool, Sighting *sighting,
                  GError **error) {
  g_autoptr(Build) build = blame_swap_tool(lab->toolchains, side->bad, tool);
  g_autoptr(Outcome) outcome = exhibit_try(lab, side->exhibit, build, error);
  *sighting = !outcome                               ? SIGHTING_UNTESTED
              : symptom_in_results(outcome->symptom) ? SIGHTING_SHOWS
              : outcome->symptom == SYMPTOM_NONE     ? SIGHTING_PASSES
                                                     : SIGHTING_UNTESTED;
  return outcome != NULL;
}

// Sets seen[0] and seen[1] for the two sides, and *differ to whether just one fails, each time.
static bool compare(const Lab *lab, const Side sides[2], const Toolchain *tool, Sighting seen[2],
                    bool *differ, GError **error) {
  *differ = true;
  for (int i = 0; i < TRIES && *differ; i++) {
    if (!sight(lab, &sides[0], tool, &seen[0], error) ||
        !sight(lab, &sides[1], tool, &seen[1], error))
      return false;
    *differ = seen[0] != SIGHTING_UNTESTED && seen[1] != SIGHTING_UNTESTED && seen[0] != seen[1];
  }
  return true;
}

bool versions_differ(Store *store, const Lab *lab, const Finding *finding, const Bug *bug,
                     char **how, GError **error) {
  *how = NULL;
  g_autofree char *spec = g_strconcat(blame_stage(finding->blame), "@all", NULL);
  g_autoptr(GPtrArray) tools = toolchains_select(lab->toolchains, spec, NULL);
  g_autoptr(Build) bad = history_build(lab->toolchains, bug->bad_build, NULL);
  if (!tools || tools->len < 2 || !bad || !symptom_in_results(finding->outcome->symptom) ||
      !symptom_in_results(symptom_find(bug->kind)))
    return true;
  g_autoptr(Exhibit) exhibit = exhibit_load(store, bug->kernel, error);
  if (!exhibit)
    return false;
  const Lab quick = hang_lab(lab);
  const Side sides[] = {{finding->exhibit, finding->blame->bad}, {exhibit, bad}};
  g_autofree char *first = NULL;
  bool bug_shows = false;
  for (unsigned i = 0; i < tools->len && !(first && bug_shows); i++) {
    const Toolchain *tool = tools->pdata[i];
    Sighting seen[2];
    bool differ;
    if (!compare(&quick, sides, tool, seen, &differ, error))
      return false;
    bug_shows |= seen[1] == SIGHTING_SHOWS;
    if (differ && !first)
      first = g_strconcat(seen[0] == SIGHTING_SHOWS ? "fails in " : "passes in ", tool->name, NULL);
  }
  *how = bug_shows ? g_steal_pointer(&first) : NULL;
  return true;
}
