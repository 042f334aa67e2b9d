// Two findings are one bug if their keys are equal or kin, or if one does not survive breaking the
// other's pattern, unless something tells them apart.
#include "harness/triage/related.h"
#include "harness/triage/apart.h"
#include "harness/triage/key.h"
#include "harness/triage/kinship.h"

#define MAX_COMPARED_OPS 10 // A larger kernel's PTX may hold another's by chance.
#define REMARK " // "       // In a key, before what sets it apart from an equal one.

static bool is_small(const Finding *finding) {
  return kernel_ops(finding->exhibit->specimen->kernel) <= MAX_COMPARED_OPS;
}

static bool tell(const Inquiry *q, const Bug *bug, const char **how, GError **error) {
  void *id = GSIZE_TO_POINTER(bug->id);
  if (!g_hash_table_contains(q->told, id)) {
    char *told;
    if (!apart_tell(q->store, q->lab, q->finding, bug, &told, error))
      return false;
    g_hash_table_insert(q->told, id, told);
  }
  *how = g_hash_table_lookup(q->told, id);
  return true;
}

// Sets *found to the bug, or to 0 if something sets the finding apart from it.
static bool consider(const Inquiry *q, const Bug *bug, gint64 *found, GError **error) {
  const char *how = NULL;
  bool ok = tell(q, bug, &how, error);
  *found = how ? 0 : bug->id;
  return ok;
}

bool related_by_key(const Inquiry *q, gint64 *found, char **free_key, GError **error) {
  g_autoptr(GString) key = g_string_new(q->key);
  while (store_find_key(q->store, key->str, found, error)) {
    if (!*found) {
      *free_key = g_strdup(key->str);
      return true;
    }
    g_autoptr(Bug) bug = store_load(q->store, &bugs_table, *found, error);
    const char *how;
    if (!bug || !tell(q, bug, &how, error))
      return false;
    if (!how)
      return true;
    g_string_append_printf(key, REMARK "%s", how);
  }
  return false;
}

// The shortest key of each bug, without remarks. A longer one may have the shapes of two bugs, and
// so lead a finding of the one to the other.
static GPtrArray *plainest_keys(Store *store, GError **error) {
  GPtrArray *keys = store_all(store, &bug_keys_table, error);
  g_autoptr(GHashTable) plainest = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; keys && i < keys->len; i++) {
    BugKey *key = keys->pdata[i];
    char *remark = strstr(key->key, REMARK);
    if (remark)
      *remark = '\0';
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

static bool find_by_kinship(const Inquiry *q, const GPtrArray *keys, gint64 *found,
                            GError **error) {
  for (unsigned i = 0; i < keys->len && !*found; i++) {
    const BugKey *other = keys->pdata[i];
    if (!kinship_same_bug(q->key, other->key))
      continue;
    g_autoptr(Bug) bug = store_load(q->store, &bugs_table, other->bug, error);
    if (!bug || (bug->ops <= MAX_COMPARED_OPS && !consider(q, bug, found, error)))
      return false;
  }
  return true;
}

// Sets *found to a bug whose own kernel the finding's pattern cures.
static bool find_cured_bug(const Inquiry *q, gint64 *found, GError **error) {
  const Finding *finding = q->finding;
  const Build *bad = finding->blame->bad;
  g_autoptr(GPtrArray) bugs = store_all(q->store, &bugs_table, error);
  for (unsigned i = 0; bugs && i < bugs->len && !*found; i++) {
    const Bug *bug = bugs->pdata[i];
    if (!g_str_equal(bug->stage, blame_stage(finding->blame)) ||
        !known_may_show_as(bug, finding->outcome))
      continue;
    g_autoptr(Exhibit) exhibit = exhibit_load(q->store, bug->kernel, error);
    if (!exhibit)
      return false;
    if (exhibit->unit->len > 1 || !pattern_occurs(&q->pattern, 1, exhibit->specimen->kernel))
      continue;
    g_autoptr(Outcome) outcome = exhibit_try(q->lab, exhibit, bad, error);
    bool cured = false;
    if (!outcome || (outcome_same(finding->outcome, outcome) &&
                     !known_one_cures(q->pattern, q->lab, exhibit->specimen, bad, &cured, error)))
      return false;
    *found = cured ? bug->id : 0;
  }
  return bugs != NULL;
}

// In a kernel this small nearly any rewrite is a cure, so nothing else may speak against the bug.
static bool doubt(const Inquiry *q, const GPtrArray *keys, gint64 *found, GError **error) {
  bool possible = false;
  for (unsigned i = 0; i < keys->len; i++) {
    const BugKey *other = keys->pdata[i];
    possible |= other->bug == *found && kinship_possible(q->key, other->key);
  }
  if (!possible) {
    *found = 0;
    return true;
  }
  g_autoptr(Bug) bug = store_load(q->store, &bugs_table, *found, error);
  return bug && consider(q, bug, found, error);
}

static bool find_by_pattern(const Inquiry *q, const GPtrArray *keys, gint64 *found,
                            GError **error) {
  const Finding *finding = q->finding;
  if (key_is_message(finding->outcome) || finding->exhibit->unit->len > 1)
    return true;
  if (!known_explain(q->known, q->lab, finding->exhibit->specimen, blame_stage(finding->blame),
                     finding->blame->bad, finding->outcome, false, found, error) ||
      !doubt(q, keys, found, error))
    return false;
  return *found || !q->pattern || (find_cured_bug(q, found, error) && doubt(q, keys, found, error));
}

bool related_by_shape(const Inquiry *q, gint64 *found, GError **error) {
  *found = 0;
  g_autoptr(GPtrArray) keys = plainest_keys(q->store, error);
  if (!keys || (is_small(q->finding) && !find_by_kinship(q, keys, found, error)))
    return false;
  return *found || find_by_pattern(q, keys, found, error);
}

// An assembler has several bugs around one instruction. And only a bug's first pattern counts, as
// a later one may name an intrinsic that merely folds to what the bug needs.
GPtrArray *related_by_culprit(const Inquiry *q, GError **error) {
  const Blame *blame = q->finding->blame;
  const char *culprit = q->pattern && blame_is_on_front(blame) && is_small(q->finding)
                            ? pattern_culprit(q->pattern)
                            : NULL;
  g_autoptr(GPtrArray) bugs = g_ptr_array_new_with_free_func(bugs_free);
  g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; culprit && i < q->known->rows->len; i++) {
    const BugPattern *row = q->known->rows->pdata[i];
    if (!g_hash_table_add(owners, GSIZE_TO_POINTER(row->bug)) ||
        pattern_culprit(q->known->patterns->pdata[i]) != culprit ||
        !g_str_equal(row->stage, blame_stage(blame)))
      continue;
    g_autoptr(Bug) bug = store_original_bug(q->store, row->bug, error);
    gint64 alike = 0;
    if (!bug || (bug->ops <= MAX_COMPARED_OPS && known_may_show_as(bug, q->finding->outcome) &&
                 g_hash_table_add(originals, GSIZE_TO_POINTER(bug->id)) &&
                 !consider(q, bug, &alike, error)))
      return NULL;
    if (alike)
      g_ptr_array_add(bugs, g_steal_pointer(&bug));
  }
  return g_steal_pointer(&bugs);
}
