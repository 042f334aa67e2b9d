// Gives a reduced failure its pattern and its bug.
//
// Take `min(min(-a, b), c)`, which ptxas gets wrong. Its signature (see signature.h) matches no
// bug's. Hiding the inner minimum cures it, so its pattern is (min.32 !(min.32 (neg.32))).
// Breaking that cures no known bug's kernel, and no known pattern cures this one, so it is a new
// bug, which owns that signature and that pattern. A later failure joins it through either.
//
// Three bugs that are each cured by hiding the result of the same intrinsic become one bug, in that
// intrinsic.
#include "harness/bugs/group.h"
#include "generators/families/family.h"
#include "harness/bugs/describe.h"
#include "harness/bugs/history.h"
#include "harness/bugs/match.h"
#include "harness/bugs/recognise.h"
#include "harness/bugs/stored.h"
#include "harness/bugs/title.h"

#define MAX_SUGGESTIONS 12
#define SAMPLE_KERNELS 256
#define COMMON 0.4 // A pattern in more of all kernels than this says nothing about a bug.
#define RARE 0.15  // One in fewer can be avoided at little cost to other bugs.
#define BUGS_FOR_CULPRIT 3
#define HITS_BEFORE_BAN 2 // Other bugs may need a style too, so a rare one does not take it away.

static void *make_sample(void *unused G_GNUC_UNUSED) {
  static Kernel *sample[SAMPLE_KERNELS];
  const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};
  for (uint64_t i = 0; i < SAMPLE_KERNELS; i++) {
    g_autoptr(Generated) generated = family_generate(2 * i, &settings);
    sample[i] = kernel_copy(generated->kernel);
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

bool group_find_pattern(const Runner *runner, const Test *test, const Build *bad, Pattern **pattern,
                        GError **error) {
  *pattern = NULL;
  if (test->batch->len > 1)
    return true;
  const Generated *generated = test->generated;
  g_autoptr(GPtrArray) suggestions = pattern_suggest(generated->kernel);
  unsigned count = MIN(suggestions->len, MAX_SUGGESTIONS);
  for (unsigned i = 0; i < count && !*pattern; i++) {
    bool cured;
    if (!known_one_cures(suggestions->pdata[i], runner, generated, bad, &cured, error))
      return false;
    g_autoptr(Pattern) core = pattern_core(suggestions->pdata[i]);
    if (cured && frequency(core) < RARE)
      *pattern = g_steal_pointer(&core);
    else if (cured && frequency(suggestions->pdata[i]) < COMMON)
      *pattern = g_steal_pointer(&suggestions->pdata[i]);
  }
  return true;
}

// Only the device can tell which pattern cures a bug, so the row stays as it is until the bug
// shows.
static bool renew_pattern(Store *store, const Runner *runner, BugPattern *row, GError **error) {
  g_autoptr(Bug) bug = store_load(store, &bugs_table, row->bug, error);
  if (!bug)
    return false;
  g_autoptr(Build) bad = build_parse_installed(runner->toolchains, bug->bad_build, NULL);
  if (!bad)
    return true;
  Grade grade;
  g_autofree char *note = NULL;
  if (!history_try(store, runner, bug, bad, &grade, &note, error))
    return false;
  if (grade != GRADE_BAD)
    return true;
  g_autoptr(Test) test = stored_generated_load(store, bug->kernel, error);
  g_autoptr(Pattern) pattern = NULL;
  if (!test || !group_find_pattern(runner, test, bad, &pattern, error))
    return false;
  g_autofree char *text = pattern ? pattern_text(pattern) : NULL;
  return store_replace_pattern(store, row, text, error);
}

bool group_prepare(Store *store, const Runner *runner, GError **error) {
  if (!stored_update(store, runner->toolchains, error))
    return false;
  g_autoptr(GPtrArray) rows = store_all(store, &bug_patterns_table, error);
  if (!rows)
    return false;
  for (unsigned i = 0; i < rows->len; i++) {
    BugPattern *row = rows->pdata[i];
    g_autoptr(Pattern) pattern = pattern_parse(row->pattern);
    if (!pattern && !renew_pattern(store, runner, row, error))
      return false;
  }
  return true;
}

// Those after the first that are still new become its duplicates.
static bool join_bugs(Store *store, const GPtrArray *bugs, GError **error) {
  for (unsigned i = 1; i < bugs->len; i++) {
    // Read again, as it may have been marked before the transaction began.
    g_autoptr(Bug) bug = store_load(store, &bugs_table, ((Bug *)bugs->pdata[i])->id, error);
    if (!bug)
      return false;
    if (!g_str_equal(bug->status, "new"))
      continue;
    record_set(&bug->status, "duplicate");
    bug->duplicate_of = ((Bug *)bugs->pdata[0])->id;
    if (!store_save_mark(store, bug, error))
      return false;
  }
  return true;
}

static void take_example(Bug *bug, const Runner *runner, const Filing *filing) {
  const Failure *failure = filing->failure;
  g_autofree char *title = title_of_failure(failure);
  record_set(&bug->title, title);
  record_set(&bug->kind, status_name(failure->result->status));
  record_set(&bug->stage, failure->stage);
  record_set(&bug->toolchain, failure->tool->name);
  record_set(&bug->arch, runner->arch);
  record_set(&bug->bad_build, failure->bad->name);
  record_set(&bug->good_build, failure->good ? failure->good->name : NULL);
  record_set(&bug->detail, failure->result->detail);
  bug->kernel = filing->kernel;
  bug->ops = kernel_ops(failure->test->generated->kernel);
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
    if (!text || has_pattern(known, bug->stage, text))
      continue;
    double limit = pattern_bans_style(wider) ? COMMON : RARE;
    if (frequency(wider) < limit)
      return store_save(store, &bug_patterns_table, &(BugPattern){0, bug->id, bug->stage, text},
                        error);
  }
  return true;
}

// What matching has decided.
typedef struct {
  gint64 bug;         // 0 for a new one.
  const char *remark; // How it differs from a bug with the same signature, or NULL.
  GPtrArray *joined;  // The bugs that it shows to be one, or NULL.
} Decision;

static bool decide(const Match *m, Decision *decision, GError **error) {
  if (!decision->bug && !match_by_signature(m, &decision->bug, &decision->remark, error))
    return false;
  if (!decision->bug && !match_by_style(m, &decision->bug, error))
    return false;
  if (!decision->bug && !match_by_pattern(m, &decision->bug, error))
    return false;
  if (decision->bug)
    return true;
  g_autoptr(GPtrArray) alike = match_by_culprit(m, error);
  if (!alike)
    return false;
  if (alike->len + 1 >= BUGS_FOR_CULPRIT) {
    decision->bug = ((Bug *)alike->pdata[0])->id;
    decision->joined = g_steal_pointer(&alike);
  }
  return true;
}

// A known bug is no news, unless it shows in a version that should have its fix.
static const char *first_status(const Match *m) {
  if (naming_is_known(m->naming) &&
      catalogue_standing(m->naming.entry, m->failure->tool) != CATALOGUE_FIXED)
    return "known";
  return "new";
}

// A kernel that has been reported stays, since the report is about it.
static bool may_change_example(const Bug *bug) {
  return g_str_equal(bug->status, "new") || !bug->marked;
}

static Bug *save_bug(const Match *m, const Filing *filing, gint64 id, GError **error) {
  const Failure *failure = m->failure;
  g_autoptr(Bug) bug = id ? store_load(m->store, &bugs_table, id, error) : g_new0(Bug, 1);
  if (!bug)
    return NULL;
  if (!id) {
    *bug = (Bug){
        .status = g_strdup(first_status(m)), .campaign = filing->campaign, .created = record_now()};
    naming_store(m->naming, bug);
  }
  bool smaller = kernel_ops(failure->test->generated->kernel) < bug->ops;
  if (!id || (smaller && may_change_example(bug)))
    take_example(bug, m->runner, filing);
  if (!store_save(m->store, &bugs_table, bug, error))
    return NULL;
  return g_steal_pointer(&bug);
}

// A style is turned off for a bug that keeps being hit, or that troubles the device, unless the
// patterns that it has would have avoided this hit.
static bool calls_for_ban(const Match *m, const Bug *bug) {
  if (bug->hits < HITS_BEFORE_BAN && !status_is_trouble(m->failure->result->status))
    return false;
  g_autoptr(GPtrArray) own = known_select(m->known, bug->stage, bug->id);
  return !pattern_occurs((const Pattern **)own->pdata, own->len,
                         m->failure->test->generated->kernel);
}

static bool save_patterns(const Match *m, const Decision *decision, const Bug *bug,
                          GError **error) {
  if (!m->pattern || (pattern_bans_style(m->pattern) && !calls_for_ban(m, bug)))
    return true;
  g_autofree char *text = NULL;
  if (decision->joined) // Any operation after the culprit.
    text = g_strdup_printf("(* !(%s))", pattern_culprit(m->pattern));
  else
    text = pattern_text(m->pattern);
  if (!has_pattern(m->known, bug->stage, text) &&
      !store_save(m->store, &bug_patterns_table, &(BugPattern){0, bug->id, bug->stage, text},
                  error))
    return false;
  return save_wider_pattern(m->store, m->known, bug, m->pattern, error);
}

// In a transaction, as the bug's hits and status may change at any time.
static Bug *save(const Match *m, const Filing *filing, const Decision *decision, GError **error) {
  if (decision->joined && !join_bugs(m->store, decision->joined, error))
    return NULL;
  g_autoptr(Bug) bug = save_bug(m, filing, decision->bug, error);
  if (!bug || !stored_add(m->store, bug->id, m->signature, decision->remark, error))
    return NULL;
  if (!save_patterns(m, decision, bug, error))
    return NULL;
  return g_steal_pointer(&bug);
}

bool group_find_by_message(Store *store, const Failure *failure, bool *by_message, gint64 *bug,
                           GError **error) {
  g_autoptr(Signature) signature =
      describe_message(failure->stage, failure->result->status, failure->result->detail);
  *bug = 0;
  *by_message = signature != NULL;
  if (!signature)
    return true;
  g_autofree char *text = signature_text(signature, NULL);
  return store_find_signature(store, text, bug, error);
}

static Signature *signature_of_failure(const Runner *runner, const Failure *failure,
                                       GError **error) {
  Description description = {failure->stage, failure->result->status, failure->result->detail,
                             failure->test->generated->kernel,
                             .among_others = failure->test->batch->len > 1};
  if (!failure_is_in_front(failure))
    description.build = failure->bad;
  const CompileOptions options = {
      .arch = runner->arch, .timeout = runner->compile_timeout, .cache = runner->cache};
  bool compiled;
  return describe_failure(&description, &options, &compiled, error);
}

struct Grouping {
  Filing filing;
  Match match;
  Signature *signature;
  GPtrArray *owned;
  Decision decision;
};

void grouping_free(Grouping *grouping) {
  g_clear_pointer(&grouping->signature, signature_free);
  g_clear_pointer(&grouping->owned, g_ptr_array_unref);
  g_clear_pointer(&grouping->decision.joined, g_ptr_array_unref);
  g_hash_table_unref(grouping->match.told_apart);
  g_hash_table_unref(grouping->match.differences);
  g_free(grouping);
}

static bool decide_anew(Grouping *grouping, GError **error) {
  g_clear_pointer(&grouping->owned, g_ptr_array_unref);
  g_clear_pointer(&grouping->decision.joined, g_ptr_array_unref);
  grouping->decision = (Decision){.bug = grouping->filing.own_bug};
  grouping->match.owned = grouping->owned = stored_signatures(grouping->match.store, error);
  if (!grouping->owned)
    return false;
  return decide(&grouping->match, &grouping->decision, error);
}

Grouping *group_match(Store *store, const Runner *runner, const Known *known, const Filing *filing,
                      const Pattern *pattern, GError **error) {
  g_autoptr(Grouping) grouping = g_new0(Grouping, 1);
  grouping->filing = *filing;
  grouping->signature = signature_of_failure(runner, filing->failure, error);
  grouping->match = (Match){store,
                            runner,
                            known,
                            .failure = filing->failure,
                            .signature = grouping->signature,
                            .pattern = pattern,
                            .told_apart = g_hash_table_new(NULL, NULL),
                            .differences = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  if (!grouping->signature)
    return NULL;
  if (filing->catalogue && !recognise(runner, filing->failure, grouping->signature, pattern,
                                      &grouping->match.naming, grouping->match.told_apart, error))
    return NULL;
  if (!decide_anew(grouping, error))
    return NULL;
  return g_steal_pointer(&grouping);
}

Bug *group_file(Grouping *grouping, const Known *known, bool *is_new, GError **error) {
  Store *store = grouping->match.store;
  const Decision *decision = &grouping->decision;
  // A match still holds after other failures have been filed, but the lack of one may not.
  bool is_stale = known != grouping->match.known && (!decision->bug || decision->joined);
  grouping->match.known = known;
  if (is_stale && !decide_anew(grouping, error))
    return NULL;
  *is_new = !decision->bug;
  if (!store_begin(store, error))
    return NULL;
  g_autoptr(Bug) bug = save(&grouping->match, &grouping->filing, decision, error);
  if (!store_end(store, bug != NULL, error))
    return NULL;
  return g_steal_pointer(&bug);
}
