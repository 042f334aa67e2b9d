// Describes each record's fields, for the code that treats all tables alike.
#include "harness/store/records.h"

G_STATIC_ASSERT(sizeof(Cell) == sizeof(char *));

static void free_record(const Table *table, void *record) {
  Cell *cell = record;
  for (const Field *field = table->fields; record && field->name; field++, cell++)
    if (field->kind == FIELD_TEXT)
      g_free(cell->text);
    else if (field->kind == FIELD_BLOB)
      g_bytes_unref(cell->blob);
  g_free(record);
}

// clang-format off
#define DESCRIBE(kind, name) {#name, FIELD_##kind},
#define DEFINE(Type, table, FIELDS) \
  void table##_free(void *record) { free_record(&table##_table, record); } \
  const Table table##_table = { \
      #table, sizeof(Type), (const Field[]){{"id", FIELD_REF}, FIELDS(DESCRIBE) {0}}, table##_free};
RECORDS(DEFINE)
// clang-format on

void record_set(char **field, const char *text) {
  char *copy = g_strdup(text);
  g_free(*field);
  *field = copy;
}

GVariantDict *record_to_dict(const Table *table, const void *record) {
  GVariantDict *dict = g_variant_dict_new(NULL);
  const Cell *cell = record;
  for (const Field *field = table->fields; field->name; field++, cell++)
    if (field->kind == FIELD_TEXT)
      g_variant_dict_insert(dict, field->name, "m@ay",
                            cell->text ? g_variant_new_bytestring(cell->text) : NULL);
    else if (field->kind == FIELD_REAL)
      g_variant_dict_insert(dict, field->name, "d", cell->real);
    else if (field->kind != FIELD_BLOB)
      g_variant_dict_insert(dict, field->name, "mx", field->kind == FIELD_INT || cell->integer,
                            cell->integer);
  return dict;
}

char *record_now(void) {
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  return g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
}
