// Replays stored bugs, and works out from earlier results whether one is fixed or back.
#include "harness/triage/history.h"
#include "harness/base/error.h"
#include "harness/triage/blame.h"

static int compare_names(const char *a, const char *b) {
  return toolchain_compare_versions(a + strcspn(a, "@"), b + strcspn(b, "@"));
}

// The latest result for this version, or else for the nearest older one. A build with a label, such
// as a patched one, says nothing about the others.
static const Replay *nearest(const GPtrArray *replays, const Toolchain *tool, const char *arch) {
  const Replay *found = NULL;
  for (unsigned i = 0; i < replays->len; i++) {
    const Replay *replay = replays->pdata[i];
    const char *label = toolchain_name_label(replay->toolchain);
    if (label && g_strcmp0(label, toolchain_name_label(tool->name)) != 0)
      continue;
    if (g_str_equal(replay->arch, arch) && compare_names(replay->toolchain, tool->name) <= 0 &&
        (!found || compare_names(replay->toolchain, found->toolchain) >= 0))
      found = replay;
  }
  return found;
}

bool history_note(Store *store, const Bug *bug, const Toolchain *tool, const char *arch, bool shows,
                  const char **result, GError **error) {
  g_autoptr(GPtrArray) replays = store_children(store, &replays_table, "bug", bug->id, -1, error);
  if (!replays)
    return false;
  const Replay *before = nearest(replays, tool, arch);
  bool was_there = (before && !g_str_equal(before->result, "absent")) ||
                   (g_str_equal(arch, bug->arch) && compare_names(tool->name, bug->toolchain) >= 0);
  *result = !shows                                           ? was_there ? "fixed" : "absent"
            : before && g_str_equal(before->result, "fixed") ? "regressed"
                                                             : "fails";
  if (before && g_str_equal(before->toolchain, tool->name) && g_str_equal(before->result, *result))
    return true;
  g_autofree char *now = record_now();
  Replay replay = {0, bug->id, tool->name, (char *)arch, (char *)*result, now};
  return store_save(store, &replays_table, &replay, error);
}

Build *history_build(const Toolchains *set, const char *name, GError **error) {
  g_auto(GStrv) stages = g_strsplit(name, " | ", 2);
  for (char **stage = stages; *stage; stage++) {
    size_t end = strcspn(*stage, " "), at = strcspn(*stage, "@ ");
    g_autofree char *spec = g_strndup(*stage, end);
    g_autoptr(GPtrArray) installed = toolchains_select(set, spec, NULL);
    if (!installed)
      memmove(*stage + at, *stage + end, strlen(*stage + end) + 1);
  }
  g_autofree char *today = g_strjoinv(" | ", stages);
  return exhibit_build(set, today, error);
}

bool history_shows(const Bug *bug, const Outcome *outcome) {
  return outcome_same(&(Outcome){.symptom = symptom_find(bug->kind), .detail = bug->detail},
                      outcome);
}

bool history_try(Store *store, const Lab *lab, const Bug *bug, const Build *build,
                 Sighting *sighting, char **note, GError **error) {
  *sighting = SIGHTING_UNTESTED;
  bool compile_only = symptom_in_compiler(symptom_find(bug->kind));
  if (!compile_only && !trial_can_run(lab, build)) {
    *note = g_strdup(build_is_host(build) ? "it needs --device cpu" : "it needs a GPU");
    return true;
  }
  g_autoptr(Exhibit) exhibit = exhibit_load(store, bug->kernel, error);
  g_autoptr(Outcome) outcome = NULL;
  // A bug that shows only now and then is not fixed by one clean run.
  for (int i = 0; exhibit && i < 3 && !(outcome && symptom_fails(outcome->symptom)); i++) {
    outcome_free(outcome);
    if (!(outcome = exhibit_try(lab, exhibit, build, error)))
      return false;
  }
  if (!outcome)
    return false;
  if (history_shows(bug, outcome))
    *sighting = SIGHTING_SHOWS;
  else if (compile_only ? !symptom_in_compiler(outcome->symptom) : !outcome->symptom)
    *sighting = SIGHTING_PASSES;
  else
    *note = g_strdup(outcome->detail ? outcome->detail : "its result cannot be checked");
  return true;
}

bool history_replay(Store *store, const Lab *lab, const Bug *bug, const Toolchain *tool,
                    const char **result, char **note, GError **error) {
  *result = "skip";
  g_autoptr(GError) missing = NULL;
  g_autoptr(Build) stored = history_build(lab->toolchains, bug->bad_build, &missing);
  if (!stored) {
    *note = g_strdup(missing->message);
    return true;
  }
  g_autoptr(Build) build = blame_swap_tool(lab->toolchains, stored, tool);
  Sighting sighting;
  return history_try(store, lab, bug, build, &sighting, note, error) &&
         (sighting == SIGHTING_UNTESTED ||
          history_note(store, bug, tool, lab->arch, sighting == SIGHTING_SHOWS, result, error));
}
