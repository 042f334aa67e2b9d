// The queries behind resuming a campaign and keeping it small.
#include "harness/store/progress.h"
#include "harness/store/sql.h"

bool store_add_block(Store *store, Block *block, GError **error) {
  return store_save(store, &blocks_table, block, error) &&
         sql_numbers(store, NULL, 0, error,
                     "UPDATE campaigns AS c SET kernels = c.kernels + b.kernels,"
                     "  seconds = max(c.seconds, b.seconds) "
                     "FROM blocks b WHERE b.id = ? AND c.id = b.campaign",
                     "i", block->id);
}

GArray *store_block_numbers(Store *store, gint64 campaign, GError **error) {
  return sql_integers(store, error, "SELECT number FROM blocks WHERE campaign = ? ORDER BY 1", "i",
                      campaign);
}

GStrv store_setting(Store *store, gint64 campaign, const char *name, GError **error) {
  return sql_strings(store, error,
                     "SELECT value FROM campaigns c, json_each(settings, '$.' || ?) "
                     "WHERE c.id = ? AND value IS NOT NULL",
                     "ti", name, campaign);
}

static bool thin_out(Store *store, gint64 kernel, GError **error) {
  static const char *const steps[] = {
      "INSERT INTO counted_hits (campaign, bug, family, hits) SELECT campaign, bug, family, 1 "
      "FROM divergences JOIN kernels k ON k.id = kernel WHERE kernel = ? "
      "ON CONFLICT (bug, campaign, family) DO UPDATE SET hits = hits + 1",
      "DELETE FROM divergences WHERE kernel = ?", "DELETE FROM kernels WHERE id = ?"};
  gint64 needed;
  bool ok = sql_numbers(
      store, &needed, 1, error,
      "SELECT 1 FROM bugs WHERE kernel = ?1 UNION ALL SELECT 1 FROM divergences WHERE reduced = ?1 "
      "UNION ALL SELECT 1 FROM divergences d WHERE kernel = ?1 AND (reduced OR ?2 >= ("
      "  SELECT count(*) FROM divergences WHERE campaign = d.campaign AND state = 'grouped'"
      "  AND bug = d.bug AND build = d.build))",
      "ii", kernel, (gint64)STORE_HITS_KEPT);
  for (size_t i = 0; ok && !needed && i < G_N_ELEMENTS(steps); i++)
    ok = sql_numbers(store, NULL, 0, error, steps[i], "i", kernel);
  return ok;
}

bool store_thin_out(Store *store, gint64 kernel, GError **error) {
  return store_begin(store, error) && store_end(store, thin_out(store, kernel, error), error);
}
