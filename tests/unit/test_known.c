// How stored bugs that triage has named are merged, matched and followed.
#include "harness/base/scratch.h"
#include "harness/bugs/history.h"
#include "harness/bugs/match.h"
#include "harness/bugs/stored.h"
#include "harness/store/merge.h"

#define NAME "min-of-negated"
#define KEY(remark) "v" G_STRINGIFY(SIGNATURE_VERSION) " ptx{0=neg.32" remark "} head"

static Store *new_store(Scratch *scratch, const char *name) {
  Store *store = store_open(scratch_write(scratch, name, "", -1, NULL), true, NULL);
  g_assert_nonnull(store);
  return store;
}

static void save(Store *store, const Table *table, void *record) {
  g_autoptr(GError) error = NULL;
  store_save(store, table, record, &error);
  g_assert_no_error(error);
}

// `likeness` is to NAME, or NULL.
static Bug *add_bug(Store *store, char *likeness, gint64 ops, char *key) {
  g_autofree char *now = record_now();
  CampaignRow campaign = {.started = now,
                          .version = "",
                          .settings = "",
                          .machine = "",
                          .device = "",
                          .device_name = "",
                          .arch = "sm_90"};
  save(store, &campaigns_table, &campaign);
  KernelRow kernel = {.family = "arith", .ops = ops, .text = now};
  save(store, &kernels_table, &kernel);
  Bug bug = {.title = "",
             .status = "new",
             .kind = "wrong-value",
             .stage = "ptxas",
             .toolchain = "ptxas@13.0",
             .arch = "sm_90",
             .kernel = kernel.id,
             .ops = ops,
             .bad_build = "",
             .detail = "",
             .campaign = campaign.id,
             .created = now,
             .likeness = likeness};
  if (likeness)
    bug.catalogue = NAME;
  if (g_strcmp0(likeness, "same") == 0)
    bug.status = "known";
  save(store, &bugs_table, &bug);
  save(store, &bug_keys_table, &(SignatureRow){0, bug.id, key});
  return store_load(store, &bugs_table, bug.id, NULL);
}

// Returns how many bugs were added.
static gint64 merge(Store *target, Store *source) {
  g_autoptr(GPtrArray) signatures = store_all(source, &bug_keys_table, NULL);
  g_autoptr(GError) error = NULL;
  MergeCounts counts = {0};
  store_merge(target, source, signatures, true, &counts, &error);
  g_assert_no_error(error);
  return counts.bugs;
}

static void test_merge_keeps_signature(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  g_autoptr(Store) team = new_store(scratch, "team");
  g_autoptr(Store) first = new_store(scratch, "first"), second = new_store(scratch, "second");
  bugs_free(add_bug(team, "same", 5, KEY("")));
  bugs_free(add_bug(first, "unlike", 5, KEY("")));
  bugs_free(add_bug(second, "unlike", 5, KEY("")));
  g_assert_cmpint(merge(team, first), ==, 1);
  gint64 owner;
  g_assert_true(store_find_signature(team, KEY("; is not " NAME), &owner, NULL));
  g_assert_cmpint(owner, ==, 2);
  g_assert_cmpint(merge(team, second), ==, 0);
}

static void test_merge_of_unnamed_bug(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  g_autoptr(Store) team = new_store(scratch, "team"), shard = new_store(scratch, "shard");
  bugs_free(add_bug(team, "same", 5, KEY("")));
  bugs_free(add_bug(team, "unlike", 5, KEY(" 1=abs.32")));
  g_autoptr(Bug) unnamed = add_bug(shard, NULL, 3, KEY(""));
  save(shard, &bug_keys_table, &(SignatureRow){0, unnamed->id, KEY(" 1=abs.32")});
  g_assert_cmpint(merge(team, shard), ==, 0);
  g_autoptr(Bug) known = store_load(team, &bugs_table, 1, NULL);
  g_autoptr(Bug) unlike = store_load(team, &bugs_table, 2, NULL);
  g_assert_cmpstr(unlike->status, ==, "new");
  g_assert_cmpint(known->ops, ==, 3);
}

static void test_regression_in_driver(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  g_autoptr(Store) store = new_store(scratch, "db");
  g_autoptr(Bug) bug = add_bug(store, "same", 5, KEY(""));
  const Toolchain affected = {TOOLCHAIN_DRIVER, "driver@580", .path = "libcuda.so.1", .cuda = 1300};
  const Toolchain fixed = {TOOLCHAIN_DRIVER, "driver@999", .path = "libcuda.so.1", .cuda = 1304};
  const char *result;
  g_assert_true(history_note(store, bug, &affected, "sm_90", true, &result, NULL));
  g_assert_cmpstr(result, ==, "fails");
  g_assert_true(history_note(store, bug, &fixed, "sm_90", true, &result, NULL));
  g_assert_cmpstr(result, ==, "regressed");
}

static void test_told_apart_from_two(void) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  g_autoptr(Store) store = new_store(scratch, "db");
  bugs_free(add_bug(store, "same", 5, KEY("")));
  g_autoptr(GPtrArray) owned = stored_signatures(store, NULL);
  g_autoptr(GHashTable) differences = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) told_apart = g_hash_table_new(NULL, NULL);
  const Naming naming = {NAMING_UNLIKE, catalogue_find("lop3-compared-crash")};
  g_hash_table_add(told_apart, (void *)naming.entry);
  g_hash_table_add(told_apart, (void *)catalogue_find(NAME));
  const Match match = {store,
                       .owned = owned,
                       .signature = owned->pdata[0],
                       .naming = naming,
                       .told_apart = told_apart,
                       .differences = differences};
  gint64 found;
  const char *remark;
  g_assert_true(match_by_signature(&match, &found, &remark, NULL));
  g_assert_cmpint(found, ==, 0);
  g_assert_cmpstr(remark, ==, "is not " NAME);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/known/merge-keeps-signature", test_merge_keeps_signature);
  g_test_add_func("/known/merge-of-unnamed-bug", test_merge_of_unnamed_bug);
  g_test_add_func("/known/regression-in-driver", test_regression_in_driver);
  g_test_add_func("/known/told-apart-from-two", test_told_apart_from_two);
  return g_test_run();
}
