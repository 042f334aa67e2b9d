// Two findings are one bug if their keys are equal or kin, or if one does not survive breaking the
// other's pattern. And three bugs that are each cured by hiding the result of the same intrinsic
// are one bug, in that intrinsic.
#include "harness/triage/group.h"
#include "generators/families/family.h"
#include "harness/triage/key.h"
#include "harness/triage/kinship.h"

#define MAX_SUGGESTIONS 12
#define SAMPLE_KERNELS 256
#define COMMON 0.4          // A pattern in more of all kernels than this says nothing about a bug.
#define RARE 0.15           // One in fewer can be avoided at little cost to other bugs.
#define MAX_COMPARED_OPS 10 // A larger kernel's PTX may hold another's by chance.
#define BUGS_FOR_CULPRIT 3

static void *make_sample(void *unused G_GNUC_UNUSED) {
  static Kernel *sample[SAMPLE_KERNELS];
  const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};
  for (uint64_t i = 0; i < SAMPLE_KERNELS; i++) {
    g_autoptr(Specimen) specimen = family_generate(2 * i, &settings);
    sample[i] = kernel_copy(specimen->kernel);
  }
  return sample;
}

// The share of all kernels that have the pattern.
static double frequency(const Pattern *pattern) {
  static GOnce once = G_ONCE_INIT;
  Kernel *const *sample = g_once(&once, make_sample, NULL);
  double occurrences = 0;
  for (unsigned i = 0; i < SAMPLE_KERNELS; i++)
    occurrences += pattern_occurs(&pattern, 1, sample[i]);
  return occurrences / SAMPLE_KERNELS;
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
    g_autoptr(Pattern) core = pattern_core(suggestions->pdata[i]);
    if (cured && frequency(core) < RARE)
      *pattern = g_steal_pointer(&core);
    else if (cured && frequency(suggestions->pdata[i]) < COMMON)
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
        !known_may_show_as(bug, finding->outcome))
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

// In a kernel this small nearly any rewrite is a cure, so the bug's key must not speak against it.
static void doubt(const GPtrArray *keys, const char *key, gint64 *found) {
  bool possible = false;
  for (unsigned i = 0; i < keys->len; i++) {
    const BugKey *other = keys->pdata[i];
    possible |= other->bug == *found && kinship_possible(key, other->key);
  }
  *found = possible ? *found : 0;
}

static bool find_by_pattern(Store *store, const Lab *lab, const Known *known,
                            const Finding *finding, const Pattern *pattern, const GPtrArray *keys,
                            const char *key, gint64 *found, GError **error) {
  if (key_is_message(finding->outcome) || finding->exhibit->unit->len > 1)
    return true;
  if (!known_explain(known, lab, finding->exhibit->specimen, blame_stage(finding->blame),
                     finding->blame->bad, finding->outcome, false, found, error))
    return false;
  doubt(keys, key, found);
  if (!*found && pattern && !find_cured_bug(store, lab, finding, pattern, found, error))
    return false;
  doubt(keys, key, found);
  return true;
}

static bool is_small(const Finding *finding) {
  return kernel_ops(finding->exhibit->specimen->kernel) <= MAX_COMPARED_OPS;
}

static bool find_by_kinship(Store *store, const GPtrArray *keys, const char *key, gint64 *found,
                            GError **error) {
  for (unsigned i = 0; i < keys->len && !*found; i++) {
    const BugKey *other = keys->pdata[i];
    if (!kinship_same_bug(key, other->key))
      continue;
    g_autoptr(Bug) bug = store_load(store, &bugs_table, other->bug, error);
    if (!bug)
      return false;
    *found = bug->ops <= MAX_COMPARED_OPS ? bug->id : 0;
  }
  return true;
}

// The shortest key of each bug. A longer one may have the shapes of two bugs, and so lead a finding
// of the one to the other.
static GPtrArray *plainest_keys(Store *store, GError **error) {
  GPtrArray *keys = store_all(store, &bug_keys_table, error);
  g_autoptr(GHashTable) plainest = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; keys && i < keys->len; i++) {
    BugKey *key = keys->pdata[i];
    const BugKey *best = g_hash_table_lookup(plainest, GSIZE_TO_POINTER(key->bug));
    if (!best || kinship_is_plainer(key->key, best->key))
      g_hash_table_insert(plainest, GSIZE_TO_POINTER(key->bug), key);
  }
  for (unsigned i = keys ? keys->len : 0; i-- > 0;) {
    const BugKey *key = keys->pdata[i];
    if (g_hash_table_lookup(plainest, GSIZE_TO_POINTER(key->bug)) != key)
      g_ptr_array_remove_index(keys, i);
  }
  return keys;
}

// For a finding whose key is new.
static bool find_related(Store *store, const Lab *lab, const Known *known, const Finding *finding,
                         const Pattern *pattern, const char *key, gint64 *found, GError **error) {
  g_autoptr(GPtrArray) keys = plainest_keys(store, error);
  if (!keys || (is_small(finding) && !find_by_kinship(store, keys, key, found, error)))
    return false;
  return *found || find_by_pattern(store, lab, known, finding, pattern, keys, key, found, error);
}

// The bugs like the finding, oldest first, that have a pattern with this culprit.
static GPtrArray *bugs_with_culprit(Store *store, const Known *known, const Finding *finding,
                                    const char *culprit, GError **error) {
  const char *stage = blame_stage(finding->blame);
  g_autoptr(GPtrArray) bugs = g_ptr_array_new_with_free_func(bugs_free);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < known->rows->len; i++) {
    const BugPattern *row = known->rows->pdata[i];
    if (pattern_culprit(known->patterns->pdata[i]) != culprit || !g_str_equal(row->stage, stage))
      continue;
    g_autoptr(Bug) bug = store_original_bug(store, row->bug, error);
    if (!bug)
      return NULL;
    if (bug->ops <= MAX_COMPARED_OPS && known_may_show_as(bug, finding->outcome) &&
        g_hash_table_add(seen, GSIZE_TO_POINTER(bug->id)))
      g_ptr_array_add(bugs, g_steal_pointer(&bug));
  }
  return g_steal_pointer(&bugs);
}

// If this finding would be the third bug with its culprit, it joins the first, as do those between
// that nobody has marked. The pattern then has any operation after the culprit.
static bool find_by_culprit(Store *store, const Known *known, const Finding *finding,
                            const char *culprit, gint64 *found, char **pattern, GError **error) {
  g_autoptr(GPtrArray) bugs = bugs_with_culprit(store, known, finding, culprit, error);
  if (!bugs || bugs->len + 1 < BUGS_FOR_CULPRIT)
    return bugs != NULL;
  *found = ((Bug *)bugs->pdata[0])->id;
  g_free(*pattern);
  *pattern = g_strdup_printf("(* !(%s))", culprit);
  bool ok = true;
  for (unsigned i = 1; i < bugs->len && ok; i++) {
    Bug *bug = bugs->pdata[i];
    if (!g_str_equal(bug->status, "new"))
      continue;
    record_set(&bug->status, "duplicate");
    bug->duplicate_of = *found;
    ok = store_save_mark(store, bug, error);
  }
  return ok;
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

// A bug that has shown in two spellings will show in more, so what the two share is avoided too.
static bool save_wider_pattern(Store *store, const Known *known, const Bug *bug,
                               const Pattern *pattern, GError **error) {
  g_autoptr(GPtrArray) earlier = known_select(known, bug->stage, bug->id);
  for (unsigned i = 0; pattern && i < earlier->len; i++) {
    g_autoptr(Pattern) wider = pattern_widen(earlier->pdata[i], pattern);
    g_autofree char *text = wider ? pattern_text(wider) : NULL;
    if (text && !has_pattern(known, bug->stage, text) && frequency(wider) < RARE)
      return store_save(store, &bug_patterns_table, &(BugPattern){0, bug->id, bug->stage, text},
                        error);
  }
  return true;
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

bool group_find_by_message(Store *store, const Blame *blame, const Outcome *outcome, gint64 *bug,
                           GError **error) {
  *bug = 0;
  g_autofree char *key =
      symptom_in_compiler(outcome->symptom) ? key_of_message(blame, outcome) : NULL;
  return !key || store_find_key(store, key, bug, error);
}

Bug *group_file(Store *store, const Lab *lab, const Known *known, const Finding *finding,
                const Pattern *pattern, bool *is_new, GError **error) {
  g_autofree char *key = key_make(lab, finding->exhibit, finding->blame, finding->outcome, error);
  const char *stage = blame_stage(finding->blame);
  gint64 id;
  if (!key || !group_find_by_message(store, finding->blame, finding->outcome, &id, error) ||
      (!id && !store_find_key(store, key, &id, error)))
    return NULL;
  if (id)
    g_clear_pointer(&key, g_free);
  else if (!find_related(store, lab, known, finding, pattern, key, &id, error))
    return NULL;
  g_autofree char *text = pattern ? pattern_text(pattern) : NULL;
  const char *culprit = pattern && !id && is_small(finding) && !kinship_is_everyday(key)
                            ? pattern_culprit(pattern)
                            : NULL;
  if (!store_begin(store, error))
    return NULL;
  bool ok = !culprit || find_by_culprit(store, known, finding, culprit, &id, &text, error);
  if (text && has_pattern(known, stage, text))
    g_clear_pointer(&text, g_free);
  *is_new = !id;
  g_autoptr(Bug) bug = NULL;
  ok = ok && save(store, lab, finding, id, key, text, &bug, error) &&
       save_wider_pattern(store, known, bug, pattern, error);
  return store_end(store, ok, error) ? g_steal_pointer(&bug) : NULL;
}
