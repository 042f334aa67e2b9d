// The tables, and the steps from each released version of them to the next.
#include "harness/base/error.h"
#include "harness/store/sql.h"
#include <errno.h>
#include <stdio.h>

#define APPLICATION_ID 0x57446966 // "WDif"

#define FIRST_VERSION 2 // The first that was released.

// The first step makes FIRST_VERSION from nothing, and each later one the next version. A released
// step never changes.
static const char *const steps[] = {
    "CREATE TABLE campaigns (id INTEGER PRIMARY KEY, started TEXT NOT NULL, finished TEXT,"
    "  version TEXT NOT NULL, generator INTEGER NOT NULL, seed INTEGER NOT NULL,"
    "  settings TEXT NOT NULL, machine TEXT NOT NULL, device TEXT NOT NULL,"
    "  device_name TEXT NOT NULL, arch TEXT NOT NULL, driver TEXT, kernels INTEGER NOT NULL,"
    "  seconds REAL NOT NULL, snapshot INTEGER REFERENCES snapshots,"
    "  shard INTEGER NOT NULL DEFAULT 1, shards INTEGER NOT NULL DEFAULT 1);"
    "CREATE TABLE builds (id INTEGER PRIMARY KEY, campaign INTEGER NOT NULL REFERENCES campaigns,"
    "  name TEXT NOT NULL, versions TEXT NOT NULL, command TEXT NOT NULL);"
    "CREATE TABLE snapshots (id INTEGER PRIMARY KEY, patterns TEXT NOT NULL UNIQUE);"
    "CREATE TABLE blocks (id INTEGER PRIMARY KEY, campaign INTEGER NOT NULL REFERENCES campaigns,"
    "  number INTEGER NOT NULL, kernels INTEGER NOT NULL, families TEXT NOT NULL,"
    "  snapshot INTEGER NOT NULL REFERENCES snapshots, seconds REAL NOT NULL, megabytes REAL,"
    "  main_cpu_seconds REAL, child_cpu_seconds REAL, UNIQUE (campaign, number));"
    "CREATE TABLE kernels (id INTEGER PRIMARY KEY AUTOINCREMENT, seed INTEGER NOT NULL,"
    "  family TEXT NOT NULL, ops INTEGER NOT NULL, unit_index INTEGER NOT NULL,"
    "  text TEXT NOT NULL, unit TEXT);"
    "CREATE TABLE divergences (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  campaign INTEGER NOT NULL REFERENCES campaigns, kernel INTEGER NOT NULL REFERENCES kernels,"
    "  build TEXT NOT NULL, symptom TEXT NOT NULL, detail TEXT NOT NULL, tries INTEGER NOT NULL,"
    "  repeats INTEGER NOT NULL, state TEXT NOT NULL, stage TEXT, bug INTEGER REFERENCES bugs,"
    "  reduced INTEGER REFERENCES kernels, reduce_seconds REAL NOT NULL, log TEXT,"
    "  expected BLOB, actual BLOB, expected_print TEXT, actual_print TEXT,"
    "  block_number INTEGER NOT NULL DEFAULT -1);"
    "CREATE INDEX divergences_by_campaign ON divergences (campaign, state, bug);"
    "CREATE INDEX divergences_by_kernel ON divergences (kernel);"
    "CREATE INDEX divergences_by_bug ON divergences (bug);"
    "CREATE INDEX divergences_open ON divergences (state, kernel) WHERE bug IS NULL;"
    "CREATE TABLE bugs (id INTEGER PRIMARY KEY, title TEXT NOT NULL, status TEXT NOT NULL,"
    "  kind TEXT NOT NULL, stage TEXT NOT NULL, toolchain TEXT NOT NULL, arch TEXT NOT NULL,"
    "  kernel INTEGER NOT NULL REFERENCES kernels, ops INTEGER NOT NULL, bad_build TEXT NOT NULL,"
    "  good_build TEXT, detail TEXT NOT NULL, hits INTEGER NOT NULL, url TEXT,"
    "  duplicate_of INTEGER REFERENCES bugs, campaign INTEGER NOT NULL REFERENCES campaigns,"
    "  created TEXT NOT NULL, marked TEXT);"
    "CREATE TABLE bug_keys (id INTEGER PRIMARY KEY, bug INTEGER NOT NULL REFERENCES bugs,"
    "  key TEXT NOT NULL UNIQUE);"
    "CREATE TABLE bug_patterns (id INTEGER PRIMARY KEY, bug INTEGER NOT NULL REFERENCES bugs,"
    "  stage TEXT NOT NULL, pattern TEXT NOT NULL);"
    "CREATE TABLE replays (id INTEGER PRIMARY KEY, bug INTEGER NOT NULL REFERENCES bugs,"
    "  toolchain TEXT NOT NULL, arch TEXT NOT NULL, result TEXT NOT NULL, at TEXT NOT NULL);"
    "CREATE INDEX replays_by_bug ON replays (bug);"
    "CREATE TABLE bisections (id INTEGER PRIMARY KEY, bug INTEGER NOT NULL REFERENCES bugs,"
    "  axis TEXT NOT NULL, arch TEXT NOT NULL, strip TEXT NOT NULL, first_bad TEXT, fixed_in TEXT,"
    "  at TEXT NOT NULL);"
    "CREATE INDEX kernels_by_seed ON kernels (seed);"
    "CREATE INDEX divergences_by_reduced ON divergences (reduced) WHERE reduced IS NOT NULL;"
    "CREATE TABLE counted_hits (id INTEGER PRIMARY KEY,"
    "  campaign INTEGER NOT NULL REFERENCES campaigns, bug INTEGER NOT NULL REFERENCES bugs,"
    "  family TEXT NOT NULL, hits INTEGER NOT NULL, UNIQUE (bug, campaign, family));",
    "ALTER TABLE blocks ADD COLUMN builds TEXT;",
    "ALTER TABLE bugs ADD COLUMN catalogue TEXT; ALTER TABLE bugs ADD COLUMN likeness TEXT;",
};

#define VERSION (FIRST_VERSION - 1 + (gint64)G_N_ELEMENTS(steps))

static bool check_identity(const char *path, gint64 application, gint64 version, GError **error) {
  if (application != APPLICATION_ID)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s: not a warpdiff database; name another file with --db", path);
  if (version != 0 && version < FIRST_VERSION)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s: no release of warpdiff wrote schema %" G_GINT64_FORMAT
                   "; name another file with --db",
                   path, version);
  if (version > VERSION)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s: made by a newer warpdiff (schema %" G_GINT64_FORMAT
                   ", and this one reads up to %" G_GINT64_FORMAT "); upgrade warpdiff",
                   path, version, VERSION);
  return true;
}

bool schema_check_file(const char *path, bool create, GError **error) {
  guint32 header[25] = {0}; // https://sqlite.org/fileformat.html#the_database_header
  FILE *file = fopen(path, "rbe");
  size_t size = 0;
  int cause = errno;
  if (file) {
    size = fread(header, 1, sizeof header, file);
    cause = ferror(file) ? errno : 0;
    fclose(file);
  }
  if (cause && cause != ENOENT)
    return wd_fail(error, WD_ERROR_INPUT, "%s: %s", path, g_strerror(cause));
  if (!size)
    return create ||
           wd_fail(error, WD_ERROR_INPUT,
                   "%s: no database here; run `warpdiff fuzz` first, or name one with --db", path);
  bool sqlite = !memcmp(header, "SQLite format 3", 16);
  return check_identity(path, sqlite ? GUINT32_FROM_BE(header[17]) : 0, GUINT32_FROM_BE(header[15]),
                        error);
}

static bool read_version(Store *store, gint64 *version, GError **error) {
  return sql_numbers(store, version, 1, error, "PRAGMA user_version", "") &&
         check_identity(store->path, APPLICATION_ID, *version, error);
}

static bool migrate(Store *store, GError **error) {
  gint64 version; // Again, as another process may have been first.
  if (!read_version(store, &version, error))
    return false;
  for (gint64 next = MAX(version + 1, FIRST_VERSION); next <= VERSION; next++)
    if (!sql_script(store, steps[next - FIRST_VERSION], error))
      return false;
  g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                           APPLICATION_ID, (int)VERSION);
  return sql_script(store, stamp, error);
}

bool schema_prepare(Store *store, bool create, GError **error) {
  gint64 version;
  if (!read_version(store, &version, error))
    return false;
  if (version != VERSION &&
      !(store_begin(store, error) && store_end(store, migrate(store, error), error)))
    return false;
  // The log lets others read while a campaign writes. It comes last, so that the header that
  // schema_check_file reads is in the file itself.
  return !create || sql_script(store, "PRAGMA journal_mode = WAL", error);
}

// Puts a temporary copy in the place of the store's connection.
static bool turn_to_copy(Store *store, GError **error) {
  sqlite3 *copy = NULL;
  int status = sqlite3_open("", &copy);
  sqlite3_backup *backup = NULL;
  if (status == SQLITE_OK)
    backup = sqlite3_backup_init(copy, "main", store->db, "main");
  if (backup)
    status = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (status != SQLITE_DONE) {
    sqlite3_close(copy);
    return wd_fail(error, WD_ERROR_MACHINE,
                   "%s: made by an older warpdiff, and cannot be copied to be read: %s; check that "
                   "TMPDIR has room",
                   store->path, sqlite3_errstr(status));
  }
  sqlite3_close(store->db);
  store->db = copy;
  return true;
}

bool schema_prepare_to_read(Store *store, GError **error) {
  gint64 version;
  if (!read_version(store, &version, error))
    return false;
  if (version == VERSION)
    return true;
  if (!turn_to_copy(store, error) || !migrate(store, error))
    return false;
  return sql_script(store, "PRAGMA query_only = ON", error);
}
