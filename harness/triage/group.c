// Two findings are one bug if their keys are equal, or if one does not survive breaking the other's
// pattern.
#include "harness/triage/group.h"
#include "generators/families/family.h"
#include "harness/triage/key.h"

#define MAX_SUGGESTIONS 12
#define SAMPLE_KERNELS 24

static bool is_common(const Pattern *pattern) {
  const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};
  unsigned occurrences = 0;
  for (unsigned seed = 0; seed < SAMPLE_KERNELS; seed++) {
    g_autoptr(Specimen) sample = family_generate(2 * seed, &settings);
    occurrences += pattern_occurs(&pattern, 1, sample->kernel);
  }
  return occurrences > SAMPLE_KERNELS / 2;
}

static bool cures(const Pattern *pattern, const Lab *lab, const Specimen *specimen,
                  const Build *bad, bool *cured, GError **error) {
  g_autoptr(GPtrArray) alone = g_ptr_array_new();
  g_ptr_array_add(alone, (Pattern *)pattern);
  return known_cures(alone, lab, specimen, bad, cured, error);
}

bool group_find_pattern(const Lab *lab, const Finding *finding, Pattern **pattern, GError **error) {
  const Specimen *specimen = finding->exhibit->specimen;
  g_autoptr(GPtrArray) suggestions = pattern_suggest(specimen->kernel);
  unsigned count = finding->exhibit->unit->len > 1 ? 0 : MIN(suggestions->len, MAX_SUGGESTIONS);
  *pattern = NULL;
  for (unsigned i = 0; i < count && !*pattern; i++) {
    bool cured;
    if (!cures(suggestions->pdata[i], lab, specimen, finding->blame->bad, &cured, error))
      return false;
    if (cured && !is_common(suggestions->pdata[i]))
      *pattern = g_steal_pointer(&suggestions->pdata[i]);
  }
  return true;
}

// Sets *found to a bug whose own kernel the pattern cures.
static bool find_cured_bug(Store *store, const Lab *lab, const Finding *finding,
                           const Pattern *pattern, gint64 *found, GError **error) {
  g_autoptr(GPtrArray) bugs = store_all(store, &bugs_table, error);
  for (unsigned i = 0; bugs && i < bugs->len && !*found; i++) {
    const Bug *bug = bugs->pdata[i];
    if (!g_str_equal(bug->stage, blame_stage(finding->blame)) ||
        symptom_in_compiler(symptom_find(bug->kind)))
      continue;
    g_autoptr(Exhibit) exhibit = exhibit_load(store, bug->kernel, error);
    if (!exhibit)
      return false;
    if (!pattern_occurs(&pattern, 1, exhibit->specimen->kernel))
      continue;
    g_autoptr(Outcome) outcome = exhibit_try(lab, exhibit, finding->blame->bad, error);
    bool cured = false;
    if (!outcome || (outcome_same(finding->outcome, outcome) &&
                     !cures(pattern, lab, exhibit->specimen, finding->blame->bad, &cured, error)))
      return false;
    *found = cured ? bug->id : 0;
  }
  return bugs != NULL;
}

static bool find_by_pattern(Store *store, const Lab *lab, const Known *known,
                            const Finding *finding, const Pattern *pattern, gint64 *found,
                            GError **error) {
  if (symptom_in_compiler(finding->outcome->symptom) || finding->exhibit->unit->len > 1)
    return true;
  return known_explain(known, lab, finding->exhibit->specimen, blame_stage(finding->blame),
                       finding->blame->bad, false, found, error) &&
         (*found || !pattern || find_cured_bug(store, lab, finding, pattern, found, error));
}

static void take_example(Bug *bug, const Lab *lab, const Finding *finding) {
  const Blame *blame = finding->blame;
  g_autofree char *title = key_title(finding->exhibit, blame, finding->outcome);
  record_set(&bug->title, title);
  record_set(&bug->kind, symptom_name(finding->outcome->symptom));
  record_set(&bug->stage, blame_stage(blame));
  record_set(&bug->toolchain, blame->tool->name);
  record_set(&bug->arch, lab->arch);
  record_set(&bug->bad_build, blame->bad->name);
  record_set(&bug->good_build, blame->good ? blame->good->name : NULL);
  record_set(&bug->detail, finding->outcome->detail);
  bug->kernel = finding->kernel;
  bug->ops = kernel_ops(finding->exhibit->specimen->kernel);
}

static bool has_pattern(const Known *known, const char *stage, const char *text) {
  bool found = false;
  for (unsigned i = 0; i < known->rows->len; i++) {
    const BugPattern *row = known->rows->pdata[i];
    found |= g_str_equal(row->stage, stage) && g_str_equal(row->pattern, text);
  }
  return found;
}

// In a transaction, as the bug's hits and status may change at any time. `key` is NULL if stored.
static bool save(Store *store, const Lab *lab, const Finding *finding, gint64 id, char *key,
                 char *pattern, Bug **saved, GError **error) {
  Bug *bug = *saved = id ? store_load(store, &bugs_table, id, error) : g_new0(Bug, 1);
  if (!bug)
    return false;
  if (!id)
    *bug = (Bug){.status = g_strdup("new"), .campaign = finding->campaign, .created = record_now()};
  // A kernel that has been reported stays, since the report is about it.
  if (!id || (kernel_ops(finding->exhibit->specimen->kernel) < bug->ops &&
              g_str_equal(bug->status, "new")))
    take_example(bug, lab, finding);
  return store_save(store, &bugs_table, bug, error) &&
         (!key || store_save(store, &bug_keys_table, &(BugKey){0, bug->id, key}, error)) &&
         (!pattern || store_save(store, &bug_patterns_table,
                                 &(BugPattern){0, bug->id, bug->stage, pattern}, error));
}

Bug *group_file(Store *store, const Lab *lab, const Known *known, const Finding *finding,
                const Pattern *pattern, bool *is_new, GError **error) {
  g_autofree char *key = key_make(lab, finding->exhibit, finding->blame, finding->outcome, error);
  gint64 id;
  if (!key || !store_find_key(store, key, &id, error))
    return NULL;
  if (id)
    g_clear_pointer(&key, g_free);
  else if (!find_by_pattern(store, lab, known, finding, pattern, &id, error))
    return NULL;
  g_autofree char *text = pattern ? pattern_text(pattern) : NULL;
  if (text && has_pattern(known, blame_stage(finding->blame), text))
    g_clear_pointer(&text, g_free);
  *is_new = !id;
  g_autoptr(Bug) bug = NULL;
  if (!store_begin(store, error) ||
      !store_end(store, save(store, lab, finding, id, key, text, &bug, error), error))
    return NULL;
  return g_steal_pointer(&bug);
}
