// Compares two small kernels: the constants in their PTX, and the versions in which they fail.
#include "harness/triage/apart.h"
#include "harness/triage/hang.h"
#include "harness/triage/history.h"
#include "harness/triage/kinship.h"
#include "harness/triage/ptx_flow.h"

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

// The first installed version in which just one fails, if the bug shows here at all.
static bool tell_by_version(const Lab *lab, const Side sides[2], const char *stage, char **how,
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
  *how = bug_shows ? g_steal_pointer(&first) : NULL;
  return true;
}

// An assembler has other code for an instruction with a constant operand, and other bugs in it.
static bool tell_by_constants(const Lab *lab, const Side sides[2], char **how, GError **error) {
  g_auto(GStrv) uses = g_new0(char *, 3);
  for (int i = 0; i < 2; i++) {
    g_autoptr(Compiled) compiled =
        trial_compile(lab, sides[i].exhibit->specimen->kernel, sides[0].bad, error);
    if (!compiled || !compiled->ptx)
      return compiled != NULL;
    g_autofree char *ptx = compiled_ptx_text(compiled);
    uses[i] = ptx_constants(ptx);
  }
  *how = kinship_constants_differ(uses[0], uses[1]);
  return true;
}

bool apart_tell(Store *store, const Lab *lab, const Finding *finding, const Bug *bug, char **how,
                GError **error) {
  *how = NULL;
  const Blame *blame = finding->blame;
  g_autoptr(Build) bad = history_build(lab->toolchains, bug->bad_build, NULL);
  if (!bad || !symptom_in_results(finding->outcome->symptom) ||
      !symptom_in_results(symptom_find(bug->kind)))
    return true;
  g_autoptr(Exhibit) exhibit = exhibit_load(store, bug->kernel, error);
  const Lab quick = hang_lab(lab);
  const Side sides[] = {{finding->exhibit, blame->bad}, {exhibit, bad}};
  if (!exhibit || (!blame_is_on_front(blame) && !tell_by_constants(&quick, sides, how, error)))
    return false;
  return *how || tell_by_version(&quick, sides, blame_stage(blame), how, error);
}
