// Runs statements, and moves records in and out of their tables.
#include "harness/store/sql.h"
#include "harness/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool fail(Store *store, GError **error) {
  int code = sqlite3_errcode(store->db);
  const char *cause = sqlite3_errmsg(store->db);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_CANTOPEN ||
      code == SQLITE_READONLY)
    return wd_fail(error, WD_ERROR_INPUT, "%s: %s", store->path, cause);
  if (code == SQLITE_FULL || code == SQLITE_IOERR)
    return wd_fail(error, WD_ERROR_MACHINE,
                   "%s: %s; check that the disk has room. All that was stored before is safe",
                   store->path, cause);
  return wd_fail(error, WD_ERROR_MACHINE, "%s: %s", store->path, cause);
}

static sqlite3_stmt *prepare(Store *store, const char *sql, const char *types, va_list values) {
  sqlite3_stmt *statement = NULL;
  sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL);
  for (int i = 0; statement && types[i]; i++)
    if (types[i] == 'i')
      sqlite3_bind_int64(statement, i + 1, va_arg(values, gint64));
    else
      sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
  return statement;
}

static void *read_record(sqlite3_stmt *statement, const Table *table) {
  Cell *cells = g_malloc0(table->size);
  for (int i = 0; table->fields[i].name; i++) {
    FieldKind kind = table->fields[i].kind;
    if (kind == FIELD_TEXT) {
      cells[i].text = g_strdup((const char *)sqlite3_column_text(statement, i));
    } else if (kind == FIELD_REAL) {
      cells[i].real = sqlite3_column_double(statement, i);
    } else if (kind != FIELD_BLOB) {
      cells[i].integer = sqlite3_column_int64(statement, i);
    } else if (sqlite3_column_type(statement, i) != SQLITE_NULL) {
      const void *data = sqlite3_column_blob(statement, i);
      cells[i].blob = g_bytes_new(data, (gsize)sqlite3_column_bytes(statement, i));
    }
  }
  return cells;
}

static GPtrArray *read_records(Store *store, const Table *table, GError **error, const char *sql,
                               const char *types, va_list values) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  g_autoptr(sqlite3_stmt) statement = prepare(store, sql, types, values);
  g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(table->free);
  int status = SQLITE_ERROR;
  while (statement && (status = sqlite3_step(statement)) == SQLITE_ROW)
    g_ptr_array_add(records, read_record(statement, table));
  if (status == SQLITE_DONE)
    return g_steal_pointer(&records);
  fail(store, error);
  return NULL;
}

GPtrArray *sql_records(Store *store, const Table *table, GError **error, const char *sql,
                       const char *types, ...) {
  va_list values;
  va_start(values, types);
  GPtrArray *records = read_records(store, table, error, sql, types, values);
  va_end(values);
  return records;
}

GArray *sql_integers(Store *store, GError **error, const char *sql, const char *types, ...) {
  const Table column = {"", sizeof(Cell), (const Field[]){{"", FIELD_INT}, {0}}, g_free};
  va_list values;
  va_start(values, types);
  g_autoptr(GPtrArray) rows = read_records(store, &column, error, sql, types, values);
  va_end(values);
  if (!rows)
    return NULL;
  GArray *integers = g_array_new(FALSE, FALSE, sizeof(gint64));
  for (unsigned i = 0; i < rows->len; i++)
    g_array_append_vals(integers, rows->pdata[i], 1);
  return integers;
}

GStrv sql_strings(Store *store, GError **error, const char *sql, const char *types, ...) {
  const Table column = {"", sizeof(Cell), (const Field[]){{"", FIELD_TEXT}, {0}}, g_free};
  va_list values;
  va_start(values, types);
  g_autoptr(GPtrArray) rows = read_records(store, &column, error, sql, types, values);
  va_end(values);
  if (!rows)
    return NULL;
  GStrv strings = g_new0(char *, rows->len + 1);
  for (unsigned i = 0; i < rows->len; i++) {
    char *text = ((const Cell *)rows->pdata[i])->text;
    strings[i] = text ? text : g_strdup("");
  }
  return strings;
}

bool sql_numbers(Store *store, gint64 *numbers, int count, GError **error, const char *sql,
                 const char *types, ...) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  va_list values;
  va_start(values, types);
  g_autoptr(sqlite3_stmt) statement = prepare(store, sql, types, values);
  va_end(values);
  int status = statement ? sqlite3_step(statement) : SQLITE_ERROR;
  for (int i = 0; i < count; i++)
    numbers[i] = status == SQLITE_ROW ? sqlite3_column_int64(statement, i) : 0;
  return status == SQLITE_ROW || status == SQLITE_DONE || fail(store, error);
}

bool sql_script(Store *store, const char *sql, GError **error) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

// The table's columns, each written by `format` with its name.
static char *columns(const Table *table, const char *format) {
  GString *list = g_string_new(NULL);
  for (const Field *field = table->fields; field->name; field++) {
    if (list->len)
      g_string_append(list, ", ");
    g_string_append_printf(list, format, field->name);
  }
  return g_string_free(list, FALSE);
}

char *sql_select(const Table *table, const char *rest) {
  g_autofree char *names = columns(table, "%s");
  return g_strdup_printf("SELECT %s FROM %s %s", names, table->name, rest);
}

static void bind_record(sqlite3_stmt *statement, const Table *table, const Cell *cells) {
  for (int i = 0; table->fields[i].name; i++) {
    FieldKind kind = table->fields[i].kind;
    if (kind == FIELD_TEXT)
      sqlite3_bind_text(statement, i + 1, cells[i].text, -1, SQLITE_STATIC);
    else if (kind == FIELD_REAL)
      sqlite3_bind_double(statement, i + 1, cells[i].real);
    else if (kind == FIELD_BLOB && cells[i].blob)
      sqlite3_bind_blob64(statement, i + 1, g_bytes_get_data(cells[i].blob, NULL),
                          g_bytes_get_size(cells[i].blob), SQLITE_STATIC);
    else if (kind == FIELD_INT || (kind == FIELD_REF && cells[i].integer))
      sqlite3_bind_int64(statement, i + 1, cells[i].integer);
  }
}

bool store_save(Store *store, const Table *table, void *record, GError **error) {
  Cell *id = record;
  g_autofree char *names = columns(table, "%s"), *marks = columns(table, ":%s");
  g_autofree char *sql = NULL;
  if (id->integer)
    sql = g_strdup_printf("UPDATE %s SET (%s) = (%s) WHERE id = :id", table->name, names, marks);
  else
    sql = g_strdup_printf("INSERT INTO %s (%s) VALUES (%s)", table->name, names, marks);
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&store->lock);
  g_autoptr(sqlite3_stmt) statement = NULL;
  if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
    return fail(store, error);
  bind_record(statement, table, record);
  if (sqlite3_step(statement) != SQLITE_DONE)
    return fail(store, error);
  if (!id->integer)
    id->integer = sqlite3_last_insert_rowid(store->db);
  return true;
}
