// Gives a finding its pattern and its bug. Three bugs that are each cured by hiding the result of
// the same intrinsic become one bug, in that intrinsic.
#include "harness/triage/group.h"
#include "generators/families/family.h"
#include "harness/triage/key.h"
#include "harness/triage/related.h"

#define MAX_SUGGESTIONS 12
#define SAMPLE_KERNELS 256
#define COMMON 0.4 // A pattern in more of all kernels than this says nothing about a bug.
#define RARE 0.15  // One in fewer can be avoided at little cost to other bugs.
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

bool group_find_pattern(const Lab *lab, const Finding *finding, Pattern **pattern, GError **error) {
  const Specimen *specimen = finding->exhibit->specimen;
  g_autoptr(GPtrArray) suggestions = pattern_suggest(specimen->kernel);
  unsigned count = finding->exhibit->unit->len > 1 ? 0 : MIN(suggestions->len, MAX_SUGGESTIONS);
  *pattern = NULL;
  for (unsigned i = 0; i < count && !*pattern; i++) {
    bool cured;
    if (!known_one_cures(suggestions->pdata[i], lab, specimen, finding->blame->bad, &cured, error))
      return false;
    g_autoptr(Pattern) core = pattern_core(suggestions->pdata[i]);
    if (cured && frequency(core) < RARE)
      *pattern = g_steal_pointer(&core);
    else if (cured && frequency(suggestions->pdata[i]) < COMMON)
      *pattern = g_steal_pointer(&suggestions->pdata[i]);
  }
  return true;
}

// The finding joins the first of the bugs with its culprit, as do those between that nobody has
// marked. The pattern then has any operation after the culprit.
static bool join_by_culprit(Store *store, const GPtrArray *bugs, const char *culprit, gint64 *found,
                            char **pattern, GError **error) {
  *found = ((Bug *)bugs->pdata[0])->id;
  g_free(*pattern);
  *pattern = g_strdup_printf("(* !(%s))", culprit);
  bool ok = true;
  for (unsigned i = 1; i < bugs->len && ok; i++) {
    // Read again, as it may have been marked before the transaction began.
    g_autoptr(Bug) bug = store_load(store, &bugs_table, ((Bug *)bugs->pdata[i])->id, error);
    ok = bug != NULL;
    if (!ok || !g_str_equal(bug->status, "new"))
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

// A stored key for failures among other kernels may lack the flow, and then stands for them all.
static bool find_by_head(Store *store, const Finding *finding, gint64 *bug, GError **error) {
  g_autofree char *head = key_head(finding->exhibit, finding->blame, finding->outcome);
  return finding->exhibit->unit->len == 1 || store_find_key(store, head, bug, error);
}

Bug *group_file(Store *store, const Lab *lab, const Known *known, const Finding *finding,
                const Pattern *pattern, bool *is_new, GError **error) {
  g_autofree char *plain = key_make(lab, finding->exhibit, finding->blame, finding->outcome, error);
  g_autoptr(GHashTable) told = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  const Inquiry inquiry = {store, lab, known, finding, pattern, plain, told};
  const char *stage = blame_stage(finding->blame);
  g_autofree char *key = NULL;
  g_autoptr(GPtrArray) alike = NULL;
  gint64 id;
  if (!plain || !group_find_by_message(store, finding->blame, finding->outcome, &id, error) ||
      (!id && !find_by_head(store, finding, &id, error)) ||
      (!id && !related_by_key(&inquiry, &id, &key, error)))
    return NULL;
  id = finding->own_bug ? finding->own_bug : id;
  if ((!id && !related_by_shape(&inquiry, &id, error)) ||
      (!id && !(alike = related_by_culprit(&inquiry, error))) || !store_begin(store, error))
    return NULL;
  g_autofree char *text = pattern ? pattern_text(pattern) : NULL;
  bool ok = id || alike->len + 1 < BUGS_FOR_CULPRIT ||
            join_by_culprit(store, alike, pattern_culprit(pattern), &id, &text, error);
  if (text && has_pattern(known, stage, text))
    g_clear_pointer(&text, g_free);
  *is_new = !id;
  g_autoptr(Bug) bug = NULL;
  ok = ok && save(store, lab, finding, id, key, text, &bug, error) &&
       save_wider_pattern(store, known, bug, pattern, error);
  return store_end(store, ok, error) ? g_steal_pointer(&bug) : NULL;
}
