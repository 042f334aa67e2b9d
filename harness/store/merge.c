// Copies records from table to table, and translates the references between them.
#include "harness/store/merge.h"
#include "harness/store/sql.h"

typedef struct {
  Store *to, *from;
  const GPtrArray *signatures; // The source's.
  bool bugs_only;
  MergeCounts *counts;
  GHashTable *campaigns, *snapshots, *bugs; // From the source's ids to the target's.
  gint64 last_block;                        // The target's, before the merge.
  GError **error;
} Merge;

// Takes one of the source's records, and may change it.
typedef bool (*Step)(Merge *m, void *record);

static void link_ids(GHashTable *map, gint64 from, gint64 to) {
  g_hash_table_insert(map, GSIZE_TO_POINTER(from), GSIZE_TO_POINTER(to));
}

static gint64 mapped(GHashTable *map, gint64 id) {
  return (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(map, GSIZE_TO_POINTER(id)));
}

// Saves the record over the target's of this id, or with 0 as a new one.
static bool put(Merge *m, const Table *table, void *record, gint64 id) {
  ((Cell *)record)->integer = id;
  return store_save(m->to, table, record, m->error);
}

#define FIND(m, id, ...) sql_numbers((m)->to, (id), 1, (m)->error, __VA_ARGS__)

// A page at a time, since divergences may not fit in memory.
static bool for_each(Merge *m, const Table *table, Step step) {
  g_autofree char *sql = sql_select(table, "WHERE id > ? ORDER BY id LIMIT 256");
  for (gint64 last = 0;;) {
    g_autoptr(GPtrArray) page = sql_records(m->from, table, m->error, sql, "i", last);
    if (!page || !page->len)
      return page != NULL;
    last = ((const Cell *)page->pdata[page->len - 1])->integer;
    for (unsigned i = 0; i < page->len; i++)
      if (!step(m, page->pdata[i]))
        return false;
  }
}

// Campaigns

static bool merge_snapshot(Merge *m, void *record) {
  const Snapshot *snapshot = record;
  gint64 id = store_snapshot(m->to, snapshot->patterns, m->error);
  link_ids(m->snapshots, snapshot->id, id);
  return id;
}

static bool merge_campaign(Merge *m, void *record) {
  CampaignRow *row = record;
  gint64 source_id = row->id, id;
  if (!FIND(m, &id, "SELECT id FROM campaigns WHERE started = ? AND machine = ? AND seed = ?",
            "tti", row->started, row->machine, row->seed))
    return false;
  // Without its blocks it cannot be resumed, which is what having no snapshot says.
  row->snapshot = m->bugs_only ? 0 : mapped(m->snapshots, row->snapshot);
  bool ahead = true;
  if (id) {
    g_autoptr(CampaignRow) ours = store_load(m->to, &campaigns_table, id, m->error);
    if (!ours)
      return false;
    ahead = !m->bugs_only && (row->seconds > ours->seconds || (row->snapshot && !ours->snapshot));
  }
  row->id = id;
  if (ahead && !store_save(m->to, &campaigns_table, row, m->error))
    return false;
  m->counts->campaigns += !id;
  link_ids(m->campaigns, source_id, row->id);
  return true;
}

static bool merge_build(Merge *m, void *record) {
  BuildRow *row = record;
  gint64 id;
  row->campaign = mapped(m->campaigns, row->campaign);
  return FIND(m, &id, "SELECT id FROM builds WHERE campaign = ? AND name = ?", "it", row->campaign,
              row->name) &&
         (id || put(m, &builds_table, row, 0));
}

static bool find_block(Merge *m, gint64 campaign, gint64 number, gint64 *id) {
  return FIND(m, id, "SELECT id FROM blocks WHERE campaign = ? AND number = ?", "ii", campaign,
              number);
}

static bool merge_block(Merge *m, void *record) {
  Block *block = record;
  gint64 id;
  block->campaign = mapped(m->campaigns, block->campaign);
  block->snapshot = mapped(m->snapshots, block->snapshot);
  return find_block(m, block->campaign, block->number, &id) &&
         (id || put(m, &blocks_table, block, 0));
}

// Changes *id, unless it is 0, to that of the same kernel in the target, which is added if need be.
static bool bring_kernel(Merge *m, gint64 *id) {
  if (!*id)
    return true;
  g_autoptr(KernelRow) row = store_load(m->from, &kernels_table, *id, m->error);
  if (!row || !FIND(m, id, "SELECT id FROM kernels WHERE seed = ? AND text = ? AND unit IS ?",
                    "itt", row->seed, row->text, row->unit))
    return false;
  if (*id)
    return true;
  if (!put(m, &kernels_table, row, 0))
    return false;
  *id = row->id;
  return true;
}

// What the target has made of one of the source's divergences. All are 0 if it does not have it.
typedef struct {
  gint64 id, is_queued, reduced, bug;
} Twin;

// The divergence is as the source has it.
static bool find_twin(Merge *m, const Divergence *d, Twin *twin) {
  gint64 seed, found[4];
  if (!sql_numbers(m->from, &seed, 1, m->error, "SELECT seed FROM kernels WHERE id = ?", "i",
                   d->kernel) ||
      !sql_numbers(m->to, found, G_N_ELEMENTS(found), m->error,
                   "SELECT d.id, state = 'queued', reduced, bug "
                   "FROM kernels k CROSS JOIN divergences d "
                   "ON kernel = k.id WHERE seed = ? AND +campaign = ? AND build = ?",
                   "iit", seed, mapped(m->campaigns, d->campaign), d->build))
    return false;
  *twin = (Twin){found[0], found[1], found[2], found[3]};
  return true;
}

// Bugs

static bool is_unlike(const Bug *bug) { return g_strcmp0(bug->likeness, "unlike") == 0; }

// Whether triage has taken one for a known bug, and has told the other apart from that.
static bool are_told_apart(const Bug *a, const Bug *b) {
  if (!a->catalogue || g_strcmp0(a->catalogue, b->catalogue) != 0)
    return false;
  return is_unlike(a) != is_unlike(b);
}

// The key with the remark that triage gives such a bug, before the closing brace.
static char *key_with_remark(const char *key, const Bug *bug) {
  const char *verb = is_unlike(bug) ? "is not" : "is";
  return g_strdup_printf("%.*s; %s %s%s", (int)strcspn(key, ";}"), key, verb, bug->catalogue,
                         key + strcspn(key, "}"));
}

// The key that a signature of the source's bug has in the target. It gets a remark if a bug that
// was told apart from this one has it too. Sets *owner to the target's bug with that key, or to 0.
static char *key_in_target(Merge *m, const Bug *bug, const char *key, gint64 *owner) {
  if (!store_find_signature(m->to, key, owner, m->error))
    return NULL;
  if (!*owner)
    return g_strdup(key);
  g_autoptr(Bug) ours = store_load(m->to, &bugs_table, *owner, m->error);
  if (!ours)
    return NULL;
  if (!are_told_apart(bug, ours))
    return g_strdup(key);
  g_autofree char *remarked = key_with_remark(key, bug);
  if (!store_find_signature(m->to, remarked, owner, m->error))
    return NULL;
  return g_steal_pointer(&remarked);
}

// Appends to `equals` the target's bugs that share a signature with this one.
static bool find_by_signatures(Merge *m, const Bug *bug, GArray *equals) {
  for (unsigned i = 0; i < m->signatures->len; i++) {
    const SignatureRow *row = m->signatures->pdata[i];
    if (row->bug != bug->id)
      continue;
    gint64 id;
    g_autofree char *key = key_in_target(m, bug, row->key, &id);
    if (!key)
      return false;
    if (id)
      g_array_append_val(equals, id);
  }
  return true;
}

// Likewise those that share a pattern, a stage and a kind.
static bool find_by_patterns(Merge *m, const Bug *bug, GArray *equals) {
  g_autoptr(GPtrArray) rows =
      store_children(m->from, &bug_patterns_table, "bug", bug->id, -1, m->error);
  if (!rows)
    return false;
  for (unsigned i = 0; i < rows->len; i++) {
    const BugPattern *row = rows->pdata[i];
    gint64 id;
    if (!FIND(m, &id,
              "SELECT bug FROM bug_patterns p JOIN bugs b ON b.id = bug "
              "WHERE p.stage = ? AND kind = ? AND pattern = ?",
              "ttt", row->stage, bug->kind, row->pattern))
      return false;
    if (id)
      g_array_append_val(equals, id);
  }
  return true;
}

// Likewise the one that is the same saved case.
static bool find_by_case(Merge *m, const Bug *bug, GArray *equals) {
  g_autoptr(KernelRow) row = store_load(m->from, &kernels_table, bug->kernel, m->error);
  gint64 id = 0;
  if (!row || !store_find_case(m->to, row->text, bug, &id, m->error))
    return false;
  if (id)
    g_array_append_val(equals, id);
  return true;
}

// Likewise the one that was reduced from the same hit, where both databases have triaged it.
static bool find_by_hit(Merge *m, const Bug *bug, GArray *equals) {
  g_autofree char *sql =
      sql_select(&divergences_table, "WHERE bug = ? AND reduced ORDER BY id LIMIT 1");
  g_autoptr(GPtrArray) hits = sql_records(m->from, &divergences_table, m->error, sql, "i", bug->id);
  if (!hits)
    return false;
  Twin twin = {0};
  if (hits->len && !find_twin(m, hits->pdata[0], &twin))
    return false;
  if (twin.reduced && twin.bug)
    g_array_append_val(equals, twin.bug);
  return true;
}

static bool drop_told_apart(Merge *m, const Bug *bug, GArray *equals) {
  for (unsigned i = equals->len; i-- > 0;) {
    g_autoptr(Bug) ours =
        store_load(m->to, &bugs_table, g_array_index(equals, gint64, i), m->error);
    if (!ours)
      return false;
    if (are_told_apart(bug, ours))
      g_array_remove_index(equals, i);
  }
  return true;
}

// The bug may show two of the target's to be one. Those after the first that are still new become
// its duplicates, unless somebody has marked them or triage has told them apart from it.
static bool join_equals(Merge *m, const GArray *equals) {
  g_autoptr(Bug) first = store_original_bug(m->to, g_array_index(equals, gint64, 0), m->error);
  for (unsigned i = 1; first && i < equals->len; i++) {
    g_autoptr(Bug) other = store_original_bug(m->to, g_array_index(equals, gint64, i), m->error);
    if (!other)
      return false;
    if (other->id == first->id || other->marked || !g_str_equal(other->status, "new"))
      continue;
    if (are_told_apart(first, other))
      continue;
    record_set(&other->status, "duplicate");
    other->duplicate_of = first->id;
    if (!sql_save_mark(m->to, other, m->error))
      return false;
  }
  return first != NULL;
}

static bool has_later_mark(const Bug *theirs, const Bug *ours) {
  int order = g_strcmp0(theirs->marked, ours->marked);
  return order > 0 || (!order && g_str_equal(ours->status, "new") && !ours->marked &&
                       !g_str_equal(theirs->status, "new"));
}

// A report is about one kernel, which therefore goes with the mark.
static bool update_example(Merge *m, Bug *theirs, gint64 id) {
  g_autoptr(Bug) ours = store_load(m->to, &bugs_table, id, m->error);
  if (!ours)
    return false;
  bool reported = has_later_mark(theirs, ours) && g_str_equal(theirs->status, "reported");
  bool may_change = g_str_equal(ours->status, "new") || !ours->marked;
  if (!reported && !(may_change && theirs->ops < ours->ops))
    return true;
  return bring_kernel(m, &theirs->kernel) &&
         sql_numbers(m->to, NULL, 0, m->error,
                     "UPDATE bugs SET (title, kind, stage, toolchain, arch, kernel, ops, bad_build,"
                     "  good_build, detail) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
                     "tttttiittti", theirs->title, theirs->kind, theirs->stage, theirs->toolchain,
                     theirs->arch, theirs->kernel, theirs->ops, theirs->bad_build,
                     theirs->good_build, theirs->detail, id);
}

// Its mark follows once all bugs are there.
static bool add_bug(Merge *m, Bug *bug) {
  m->counts->bugs++;
  m->counts->unmarked_bugs += g_str_equal(bug->status, "new");
  record_set(&bug->status, "new");
  record_set(&bug->marked, NULL);
  bug->duplicate_of = 0;
  bug->campaign = mapped(m->campaigns, bug->campaign);
  return bring_kernel(m, &bug->kernel) && put(m, &bugs_table, bug, 0);
}

static bool merge_bug(Merge *m, void *record) {
  Bug *bug = record;
  g_autoptr(GArray) equals = g_array_new(FALSE, FALSE, sizeof(gint64));
  gint64 source_id = bug->id, id;
  if (!FIND(m, &id, "SELECT id FROM bugs WHERE created = ? AND campaign = ? AND title = ?", "tit",
            bug->created, mapped(m->campaigns, bug->campaign), bug->title))
    return false;
  if (id)
    g_array_append_val(equals, id);
  if (!find_by_signatures(m, bug, equals) || !find_by_patterns(m, bug, equals) ||
      !find_by_case(m, bug, equals))
    return false;
  if (!equals->len && !find_by_hit(m, bug, equals))
    return false;
  if (!drop_told_apart(m, bug, equals))
    return false;
  if (!equals->len) {
    if (!add_bug(m, bug))
      return false;
    link_ids(m->bugs, source_id, bug->id);
    return true;
  }
  id = g_array_index(equals, gint64, 0);
  link_ids(m->bugs, source_id, id);
  return join_equals(m, equals) && update_example(m, bug, id);
}

// A later mark with no URL does not cost the one that another finder gave. On a copy of the same
// record, it was taken away on purpose.
static bool keep_url(Merge *m, const Bug *theirs, Bug *ours) {
  if (ours->url || !theirs->url || g_str_equal(ours->created, theirs->created))
    return true;
  record_set(&ours->url, theirs->url);
  return store_save(m->to, &bugs_table, ours, m->error);
}

static bool merge_mark(Merge *m, void *record) {
  const Bug *theirs = record;
  g_autoptr(Bug) ours = store_load(m->to, &bugs_table, mapped(m->bugs, theirs->id), m->error);
  if (!ours)
    return false;
  if (!has_later_mark(theirs, ours))
    return keep_url(m, theirs, ours);
  gint64 other = mapped(m->bugs, theirs->duplicate_of);
  ours->duplicate_of = 0;
  if (other) {
    g_autoptr(Bug) original = store_original_bug(m->to, other, m->error);
    if (!original)
      return false;
    if (original->id == ours->id) // Here the two are one already.
      return true;
    ours->duplicate_of = original->id;
  }
  record_set(&ours->status, theirs->status);
  record_set(&ours->marked, theirs->marked);
  if (!ours->catalogue) {
    record_set(&ours->catalogue, theirs->catalogue);
    record_set(&ours->likeness, theirs->likeness);
  }
  if (theirs->url)
    record_set(&ours->url, theirs->url);
  return sql_save_mark(m->to, ours, m->error);
}

static bool merge_signatures(Merge *m) {
  for (unsigned i = 0; i < m->signatures->len; i++) {
    SignatureRow row = *(const SignatureRow *)m->signatures->pdata[i];
    g_autoptr(Bug) theirs = store_load(m->from, &bugs_table, row.bug, m->error);
    if (!theirs)
      return false;
    gint64 owner;
    g_autofree char *key = key_in_target(m, theirs, row.key, &owner);
    if (!key)
      return false;
    row.bug = mapped(m->bugs, row.bug);
    row.key = key;
    if (!owner && !put(m, &bug_keys_table, &row, 0))
      return false;
  }
  return true;
}

static bool merge_pattern(Merge *m, void *record) {
  BugPattern *row = record;
  gint64 id;
  row->bug = mapped(m->bugs, row->bug);
  return FIND(m, &id, "SELECT id FROM bug_patterns WHERE stage = ? AND pattern = ?", "tt",
              row->stage, row->pattern) &&
         (id || put(m, &bug_patterns_table, row, 0));
}

// The last row counts, so these two add none that is older than the target's.
static bool merge_replay(Merge *m, void *record) {
  Replay *row = record;
  gint64 id;
  row->bug = mapped(m->bugs, row->bug);
  return FIND(m, &id,
              "SELECT id FROM replays WHERE bug = ? AND toolchain = ? AND arch = ? AND at >= ?",
              "ittt", row->bug, row->toolchain, row->arch, row->at) &&
         (id || put(m, &replays_table, row, 0));
}

static bool merge_bisection(Merge *m, void *record) {
  BisectionRow *row = record;
  gint64 id;
  row->bug = mapped(m->bugs, row->bug);
  return FIND(m, &id,
              "SELECT id FROM bisections WHERE bug = ? AND axis = ? AND arch = ? AND at >= ?",
              "ittt", row->bug, row->axis, row->arch, row->at) &&
         (id || put(m, &bisections_table, row, 0));
}

// Hits

// A reduction says more than any other triage, and its bug may have no other hit.
static bool settles(const Divergence *theirs, const Twin *ours) {
  if (ours->is_queued)
    return !g_str_equal(theirs->state, "queued");
  return theirs->reduced && theirs->bug && !ours->reduced;
}

static bool merge_divergence(Merge *m, void *record) {
  Divergence *d = record;
  Twin ours;
  if (!find_twin(m, d, &ours))
    return false;
  d->campaign = mapped(m->campaigns, d->campaign);
  d->bug = mapped(m->bugs, d->bug);
  gint64 block;
  if (!find_block(m, d->campaign, d->block_number, &block))
    return false;
  bool had_block = block && block <= m->last_block; // Then one that is missing was thinned out.
  if ((ours.id || had_block) && !settles(d, &ours))
    return true;
  m->counts->divergences += !ours.id;
  return bring_kernel(m, &d->kernel) && bring_kernel(m, &d->reduced) &&
         put(m, &divergences_table, d, ours.id);
}

static bool merge_example(Merge *m, void *record) {
  const Bug *bug = record;
  if (!bug->hits)
    return true;
  g_autoptr(Divergence) example = store_example(m->from, bug, m->error);
  return example && merge_divergence(m, example);
}

// Two of the source's bugs may be one here, so their counts are summed first.
static bool merge_counted(Merge *m, void *record) {
  const CountedHits *row = record;
  return sql_numbers(m->to, NULL, 0, m->error, "INSERT INTO incoming VALUES (?, ?, ?, ?)", "iiti",
                     mapped(m->campaigns, row->campaign), mapped(m->bugs, row->bug), row->family,
                     row->hits);
}

static bool merge_hits(Merge *m) {
  if (m->bugs_only)
    return for_each(m, &bugs_table, merge_example);
  return for_each(m, &blocks_table, merge_block) &&
         for_each(m, &divergences_table, merge_divergence) &&
         sql_script(m->to, "CREATE TEMP TABLE incoming (campaign, bug, family, hits)", m->error) &&
         for_each(m, &counted_hits_table, merge_counted) &&
         sql_script(m->to,
                    "INSERT INTO counted_hits (campaign, bug, family, hits) "
                    "SELECT campaign, bug, family, sum(hits) FROM incoming GROUP BY 1, 2, 3 "
                    "ON CONFLICT (bug, campaign, family) DO UPDATE SET hits = excluded.hits "
                    "WHERE excluded.hits > hits; DROP TABLE incoming",
                    m->error);
}

static bool merge_all(Merge *m) {
  static const struct {
    const Table *table;
    Step step;
  } steps[] = {
      {&snapshots_table, merge_snapshot}, {&campaigns_table, merge_campaign},
      {&builds_table, merge_build},       {&bugs_table, merge_bug},
      {&bugs_table, merge_mark},          {&bug_patterns_table, merge_pattern},
      {&replays_table, merge_replay},     {&bisections_table, merge_bisection},
  };
  bool ok = FIND(m, &m->last_block, "SELECT max(id) FROM blocks", "");
  for (size_t i = 0; ok && i < G_N_ELEMENTS(steps); i++)
    ok = for_each(m, steps[i].table, steps[i].step);
  return ok && merge_signatures(m) && merge_hits(m) &&
         sql_script(m->to,
                    "UPDATE bugs SET hits = (SELECT count(*) FROM divergences WHERE bug = bugs.id)"
                    "  + (SELECT ifnull(sum(hits), 0) FROM counted_hits WHERE bug = bugs.id)",
                    m->error);
}

bool store_merge(Store *target, Store *source, const GPtrArray *signatures, bool bugs_only,
                 MergeCounts *counts, GError **error) {
  g_autoptr(GHashTable) campaigns = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) snapshots = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) bugs = g_hash_table_new(NULL, NULL);
  Merge m = {target, source, signatures, bugs_only, counts, campaigns, snapshots, bugs, 0, error};
  return store_begin(target, error) && store_end(target, merge_all(&m), error);
}
