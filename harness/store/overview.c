// The dashboard's queries. None reads a row of `divergences` for each hit, only the indexes.
#include "harness/store/overview.h"
#include "harness/store/sql.h"

// Without those that follow the machine, or that `--resume` may change.
#define SHARED_SETTINGS(row) "json_remove(" row ".settings, '$.jobs', '$.time', '$.checksums')"

// `latest` is the campaign that started last, with its other shards. That of a saved case, which
// has no generator, does not count. `originals` are the bugs that are not duplicates, each with the
// hits and the first sighting of its duplicates.
static const char views[] =
    "WITH last AS (SELECT * FROM campaigns WHERE generator"
    "  ORDER BY started DESC, id DESC LIMIT 1),"
    "latest AS (SELECT max(c.id) AS id, max(c.started) AS started FROM campaigns c, last l"
    "  WHERE c.id = l.id OR (l.shards > 1 AND c.shards = l.shards AND c.seed = l.seed"
    "    AND c.shard != l.shard AND " SHARED_SETTINGS("c") " = " SHARED_SETTINGS(
        "l") ")"
             "  GROUP BY c.shard),"
             "originals AS (SELECT ifnull(duplicate_of, id) AS id, sum(hits) AS hits,"
             "  min(created) AS created, id AS first, campaign FROM bugs GROUP BY 1) ";

static const struct {
  const char *name, *sql;
} members[] = {
    {"campaigns",
     "SELECT json_group_array(json_object('id', id, 'started', started, 'finished', finished,"
     "  'device', device, 'deviceName', device_name, 'arch', arch, 'kernels', kernels,"
     "  'seconds', seconds, 'saved', NOT generator,"
     "  'latest', id IN (SELECT id FROM latest))) FROM campaigns"},
    {"bugs",
     "SELECT json_group_array(json_object('id', b.id, 'title', title, 'status', status,"
     "  'kind', kind, 'stage', stage, 'arch', arch, 'ops', ops, 'bad', bad_build,"
     "  'good', good_build, 'detail', detail, 'url', url, 'hits', o.hits, 'created', o.created,"
     "  'campaign', o.campaign, 'likeness', likeness,"
     "  'family', (SELECT family FROM kernels WHERE id = ifnull("
     "    (SELECT kernel FROM divergences WHERE bug = o.first ORDER BY id LIMIT 1), b.kernel))))"
     "FROM originals o JOIN bugs b ON b.id = o.id"},
    {"duplicates", "SELECT json_group_array(json_object('id', id, 'bug', duplicate_of))"
                   "FROM bugs WHERE duplicate_of"},
    {"latestHits",
     "SELECT json_group_array(json_object('bug', ifnull(duplicate_of, id), 'hits', h.hits)) FROM ("
     "  SELECT bug, count(*) AS hits FROM divergences WHERE campaign IN (SELECT id FROM latest)"
     "    GROUP BY campaign, state, bug"
     "  UNION ALL SELECT bug, hits FROM counted_hits WHERE campaign IN (SELECT id FROM latest)"
     ") h JOIN bugs ON id = bug"},
    {"open", "SELECT json_group_object(state, json_object('count', n, 'first', first)) FROM ("
             "  SELECT state, count(*) AS n, min(id) AS first FROM divergences"
             "  INDEXED BY divergences_open WHERE bug IS NULL GROUP BY state)"},
    {"replays", "SELECT json_group_array(json_object('bug', bug, 'toolchain', toolchain,"
                "  'arch', arch, 'result', result, 'at', at))"
                "FROM (SELECT * FROM replays ORDER BY at, id)"},
    {"bisections",
     "SELECT json_group_array(json_object('bug', bug, 'axis', axis, 'arch', arch, 'strip', strip,"
     "  'firstBad', first_bad, 'fixedIn', fixed_in, 'at', at))"
     "FROM (SELECT *, max(at) FROM bisections GROUP BY bug, axis, arch)"},
    // Kernels by family. Past 50,000 blocks, only one in each `step` is read.
    {"families",
     ", stride AS (SELECT max(id) AS top, 1 + max(id) / 50000 AS step FROM blocks),"
     "sample(id) AS (SELECT 1 UNION ALL SELECT id + step FROM sample, stride WHERE id < top) "
     "SELECT json_group_array(json_object('name', name, 'kernels', n * step, 'sampled', step > 1))"
     "FROM stride, (SELECT key AS name, sum(value) AS n FROM sample"
     "  CROSS JOIN blocks b ON b.id = sample.id, json_each(families) GROUP BY key)"},
};

bool overview_begin(Store *store, GError **error) {
  g_rec_mutex_lock(&store->lock);
  bool ok = sql_script(store, "BEGIN DEFERRED", error);
  if (!ok)
    g_rec_mutex_unlock(&store->lock);
  return ok;
}

char *overview_json(Store *store, GError **error) {
  g_autoptr(GString) json = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
    g_autofree char *sql = g_strconcat(views, members[i].sql, NULL);
    g_auto(GStrv) rows = sql_strings(store, error, sql, "");
    if (!rows)
      return NULL;
    g_string_append_printf(json, "%s\"%s\":%s", i ? ",\n" : "", members[i].name, rows[0]);
  }
  return g_strconcat("{", json->str, "}", NULL);
}
