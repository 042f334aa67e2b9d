// Tries two small kernels in each installed version of a compiler.
#include "harness/bugs/distinguish.h"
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
  if (!outcome)
    return false;
  *sighting = SIGHTING_UNTESTED;
  if (symptom_in_results(outcome->symptom))
    *sighting = SIGHTING_SHOWS;
  else if (outcome->symptom == SYMPTOM_NONE)
    *sighting = SIGHTING_PASSES;
  return true;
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

// The first installed version in which just one fails, if the bug shows here at all.
static bool find_version(const Lab *lab, const Side sides[2], const char *stage, char **how,
                         GError **error) {
  g_autofree char *spec = g_strconcat(stage, "@all", NULL);
  g_autoptr(GPtrArray) tools = toolchains_select(lab->toolchains, spec, NULL);
  if (!tools || tools->len < 2)
    return true;
  g_autofree char *first = NULL;
  bool bug_shows = false;
  for (unsigned i = 0; i < tools->len && !(first && bug_shows); i++) {
    const Toolchain *tool = tools->pdata[i];
    Sighting seen[2];
    bool differ;
    if (!compare(lab, sides, tool, seen, &differ, error))
      return false;
    bug_shows |= seen[1] == SIGHTING_SHOWS;
    if (differ && !first)
      first = g_strconcat(seen[0] == SIGHTING_SHOWS ? "fails in " : "passes in ", tool->name, NULL);
  }
  if (bug_shows)
    *how = g_steal_pointer(&first);
  return true;
}

bool distinguish(Store *store, const Lab *lab, const Finding *finding, const Bug *bug, char **how,
                 GError **error) {
  *how = NULL;
  const Blame *blame = finding->blame;
  g_autoptr(Build) bad = history_build(lab->toolchains, bug->bad_build, NULL);
  if (!bad || !symptom_in_results(finding->outcome->symptom) ||
      !symptom_in_results(symptom_find(bug->kind)))
    return true;
  g_autoptr(Exhibit) exhibit = exhibit_load(store, bug->kernel, error);
  if (!exhibit)
    return false;
  const Lab quick = hang_lab(lab);
  const Side sides[] = {{finding->exhibit, blame->bad}, {exhibit, bad}};
  return find_version(&quick, sides, blame_stage(blame), how, error);
}
