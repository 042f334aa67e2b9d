// The SQLite database, and all SQL. Many threads may share a Store.
//
// Failures are WD_ERROR_INPUT for a file that is not ours or an id that is not there, and otherwise
// WD_ERROR_MACHINE. Lists are GPtrArrays that own their records.
#pragma once

#include "harness/store/records.h"
#include <stdbool.h>

typedef struct Store Store;

#define STORE_CASE_FAMILY "case" // Of a row of `kernels` that holds a user's case.

// With `create`, makes the file and its folder if they are not there. A file that is not a
// warpdiff database, or is a newer one, is refused untouched.
Store *store_open(const char *path, bool create, GError **error);
// The database as it is at this moment. Nothing is written to it or beside it.
Store *store_open_to_read(const char *path, GError **error);
// Whether store_open would take the file, without making it.
bool store_check(const char *path, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

// A transaction keeps other threads out. store_end commits if `ok`, else rolls back, and returns
// whether it committed: `return store_begin(s, e) && store_end(s, work(s, e), e);`
bool store_begin(Store *store, GError **error);
bool store_end(Store *store, bool ok, GError **error);

// Inserts a record whose id is 0, and sets its id. Otherwise updates it.
bool store_save(Store *store, const Table *table, void *record, GError **error);
void *store_load(Store *store, const Table *table, gint64 id, GError **error);
GPtrArray *store_all(Store *store, const Table *table, GError **error);
// The records whose `column`, a reference, is `id`, oldest first. A limit of -1 is none.
GPtrArray *store_children(Store *store, const Table *table, const char *column, gint64 id,
                          gint64 limit, GError **error);

// The id of the snapshot of these patterns, which is added if it is new. 0 on failure.
gint64 store_snapshot(Store *store, const char *patterns, GError **error);
// The gint64 ids of the kernels that have divergences still to triage.
GArray *store_queued_kernels(Store *store, GError **error);
// Sets *bug to the bug that owns the signature with this text, or to 0.
bool store_find_signature(Store *store, const char *text, gint64 *bug, GError **error);
// Sets *id to the bug of the saved case with this text that has the stage and kind of `like`, or to
// 0.
bool store_find_case(Store *store, const char *text, const Bug *like, gint64 *id, GError **error);
bool store_delete_signature(Store *store, const char *text, GError **error);
// Deletes the row, and gives its bug `text` in its place unless that is NULL or stored already.
bool store_replace_pattern(Store *store, const BugPattern *row, const char *text, GError **error);
// The gint64 ids of the bug's own kernel and of its hits' reduced kernels, smallest first.
GArray *store_bug_kernels(Store *store, gint64 bug, gint64 limit, GError **error);
// Sets *seconds to the time spent so far on reducing the bug's divergences.
bool store_reduce_seconds(Store *store, gint64 bug, gint64 *seconds, GError **error);
// The bug, or the one that it is a duplicate of.
Bug *store_original_bug(Store *store, gint64 id, GError **error);
// The bugs in order. Without `duplicates`, those are left out and their hits go to the original.
GPtrArray *store_bugs(Store *store, bool duplicates, GError **error);
// Saves a bug whose status changed. If it is now a duplicate, its own duplicates follow it.
bool store_save_mark(Store *store, Bug *bug, GError **error);
// The divergence that the bug's kernel came from.
Divergence *store_example(Store *store, const Bug *bug, GError **error);
// How many divergences are queued, and the first of them.
bool store_count_open(Store *store, gint64 *count, gint64 *first, GError **error);
bool store_add_hits(Store *store, gint64 bug, gint64 hits, GError **error);

// The bugs that the campaign hit, with originals for duplicates, and none that is invalid.
GPtrArray *store_campaign_bugs(Store *store, gint64 campaign, GError **error);
// Sets *hit to whether a build with this toolchain hit the bug in the campaign, or with 0 in any.
bool store_was_hit(Store *store, gint64 bug, const char *toolchain, const char *arch,
                   gint64 campaign, bool *hit, GError **error);

// What became of a campaign's divergences, or with a campaign of 0 of all.
typedef struct {
  gint64 divergences; // With those that are only counted.
  gint64 queued, unconfirmed, suspect;
  gint64 first_queued, first_suspect; // Their ids, or 0.
  gint64 bugs, new_bugs;              // Those hit, and those first seen. Duplicates do not count.
} Tally;
bool store_tally(Store *store, gint64 campaign, Tally *tally, GError **error);
