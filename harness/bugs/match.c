// Two failures are one bug if their signatures match, or if one does not survive breaking the
// other's pattern, unless a version of the compiler distinguishes them.
#include "harness/bugs/match.h"
#include "harness/bugs/describe.h"
#include "harness/bugs/distinguish.h"

#define MAX_CULPRIT_OPS 10 // Nearly any rewrite may cure a larger kernel.

// How they differ, if one is a known bug and the other has been told apart from that. Else NULL.
static char *compare_names(const Match *m, Naming theirs) {
  if (naming_is_known(theirs) && g_hash_table_contains(m->told_apart, theirs.entry))
    return g_strconcat("is not ", theirs.entry->name, NULL);
  if (theirs.kind == NAMING_UNLIKE && naming_is_known(m->naming) && m->naming.entry == theirs.entry)
    return g_strconcat("is ", theirs.entry->name, NULL);
  return NULL;
}

// Sets *how to what distinguishes the failure from the bug, or to NULL.
static bool find_difference(const Match *m, gint64 id, const char **how, GError **error) {
  void *key = GSIZE_TO_POINTER(id);
  if (!g_hash_table_contains(m->differences, key)) {
    g_autoptr(Bug) bug = store_load(m->store, &bugs_table, id, error);
    if (!bug)
      return false;
    char *difference = compare_names(m, naming_stored(bug));
    if (!difference && !distinguish(m->store, m->runner, m->failure, bug, &difference, error))
      return false;
    g_hash_table_insert(m->differences, key, difference);
  }
  *how = g_hash_table_lookup(m->differences, key);
  return true;
}

bool match_by_signature(const Match *m, gint64 *found, const char **remark, GError **error) {
  g_autoptr(GArray) bugs = signature_find_bugs(m->owned, m->signature);
  *found = 0;
  *remark = NULL;
  for (unsigned i = 0; i < bugs->len; i++) {
    const char *how;
    if (!find_difference(m, g_array_index(bugs, gint64, i), &how, error))
      return false;
    if (!how) {
      *found = g_array_index(bugs, gint64, i);
      return true;
    }
    if (!*remark)
      *remark = how;
  }
  return true;
}

// Sets *cured to whether the bug's own kernel fails as this one does, and passes once the failure's
// pattern is broken.
static bool cures_bug(const Match *m, const Bug *bug, bool *cured, GError **error) {
  const Failure *failure = m->failure;
  *cured = false;
  if (!g_str_equal(bug->stage, failure->stage) || !known_may_show_as(bug, failure->result))
    return true;
  g_autoptr(Test) test = stored_test_load(m->store, bug->kernel, error);
  if (!test)
    return false;
  if (!test->generated) // A saved case has no tree.
    return true;
  if (test->batch->len > 1 || !pattern_occurs(&m->pattern, 1, test->generated->kernel))
    return true;
  g_autoptr(Result) result = test_try(test, failure->bad, m->runner, error);
  if (!result)
    return false;
  if (!result_same_failure(failure->result, result))
    return true;
  return known_one_cures(m->pattern, m->runner, test->generated, failure->bad, cured, error);
}

static bool find_cured_bug(const Match *m, gint64 *found, GError **error) {
  g_autoptr(GPtrArray) bugs = store_all(m->store, &bugs_table, error);
  if (!bugs)
    return false;
  for (unsigned i = 0; i < bugs->len && !*found; i++) {
    const Bug *bug = bugs->pdata[i];
    bool cured;
    if (!cures_bug(m, bug, &cured, error))
      return false;
    if (cured)
      *found = bug->id;
  }
  return true;
}

// In a kernel this small nearly any rewrite is a cure, so *found becomes 0 if anything else speaks
// against the bug.
static bool confirm(const Match *m, gint64 *found, GError **error) {
  const Signature *smallest = signature_smallest(m->owned, *found);
  if (!smallest || signature_rules_out(m->signature, smallest)) {
    *found = 0;
    return true;
  }
  const char *how;
  if (!find_difference(m, *found, &how, error))
    return false;
  if (how)
    *found = 0;
  return true;
}

bool match_by_pattern(const Match *m, gint64 *found, GError **error) {
  const Failure *failure = m->failure;
  *found = 0;
  if (m->signature->kind == SIGNATURE_OF_MESSAGE || failure->test->batch->len > 1)
    return true;
  if (!known_explain(m->known, m->runner, failure, false, found, error))
    return false;
  if (!confirm(m, found, error))
    return false;
  if (*found || !m->pattern)
    return true;
  if (!find_cured_bug(m, found, error))
    return false;
  return confirm(m, found, error);
}

static bool is_lone_kernel(const Test *test) { return test->generated && test->batch->len == 1; }

static bool shares_style(const Match *m, const Styles *ours, const Bug *bug, bool *shares,
                         GError **error) {
  *shares = false;
  if (!g_str_equal(bug->stage, m->failure->stage) || !known_may_show_as(bug, m->failure->result))
    return true;
  g_autoptr(Test) test = stored_test_load(m->store, bug->kernel, error);
  if (!test)
    return false;
  if (!is_lone_kernel(test) || !describe_needs_one_of(test->generated->kernel, ours))
    return true;
  const char *how;
  if (!find_difference(m, bug->id, &how, error))
    return false;
  *shares = !how;
  return true;
}

bool match_by_style(const Match *m, gint64 *found, GError **error) {
  *found = 0;
  if (!is_lone_kernel(m->failure->test))
    return true;
  const Styles ours = describe_needed_styles(m->failure->test->generated->kernel);
  if (!styles_count(&ours) || m->signature->kind == SIGNATURE_OF_MESSAGE)
    return true;
  g_autoptr(GPtrArray) bugs = store_all(m->store, &bugs_table, error);
  if (!bugs)
    return false;
  for (unsigned i = 0; i < bugs->len && !*found; i++) {
    const Bug *bug = bugs->pdata[i];
    bool shares;
    if (!shares_style(m, &ours, bug, &shares, error))
      return false;
    if (shares)
      *found = bug->id;
  }
  return true;
}

const char *match_culprit(const Failure *failure, const Pattern *pattern) {
  if (!pattern || !failure_is_in_front(failure))
    return NULL;
  if (kernel_ops(failure->test->generated->kernel) > MAX_CULPRIT_OPS)
    return NULL;
  return pattern_culprit(pattern);
}

// Only a bug's first pattern counts, as a later one may name an intrinsic that merely folds to what
// the bug needs.
GPtrArray *match_by_culprit(const Match *m, GError **error) {
  const char *culprit = match_culprit(m->failure, m->pattern), *stage = m->failure->stage;
  g_autoptr(GPtrArray) bugs = g_ptr_array_new_with_free_func(bugs_free);
  g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; culprit && i < m->known->rows->len; i++) {
    const BugPattern *row = m->known->rows->pdata[i];
    if (!g_hash_table_add(owners, GSIZE_TO_POINTER(row->bug)))
      continue;
    if (pattern_culprit(m->known->patterns->pdata[i]) != culprit || !g_str_equal(row->stage, stage))
      continue;
    g_autoptr(Bug) bug = store_original_bug(m->store, row->bug, error);
    if (!bug)
      return NULL;
    if (bug->ops > MAX_CULPRIT_OPS || !known_may_show_as(bug, m->failure->result))
      continue;
    if (!g_hash_table_add(originals, GSIZE_TO_POINTER(bug->id)))
      continue;
    const char *how;
    if (!find_difference(m, bug->id, &how, error))
      return NULL;
    if (!how)
      g_ptr_array_add(bugs, g_steal_pointer(&bug));
  }
  return g_steal_pointer(&bugs);
}
