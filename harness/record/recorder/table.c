// A hash table with open addressing.
#include "harness/record/recorder/recorder.h"
#include <stdlib.h>

typedef struct TableEntry {
  uint64_t key;
  void *value;
} TableEntry;

static TableEntry *place(const Table *table, uint64_t key) {
  size_t at = (key * 0x9e3779b97f4a7c15 >> 32) % table->capacity;
  while (table->entries[at].key && table->entries[at].key != key)
    at = (at + 1) % table->capacity;
  return &table->entries[at];
}

void *table_get(const Table *table, uint64_t key) {
  if (!table->capacity)
    return NULL;
  return place(table, key)->value;
}

static bool grow(Table *table) {
  Table larger = {.count = table->count, .capacity = 2 * table->capacity + 16};
  larger.entries = calloc(larger.capacity, sizeof *larger.entries);
  if (!larger.entries)
    return false;
  for (size_t i = 0; i < table->capacity; i++)
    if (table->entries[i].key)
      *place(&larger, table->entries[i].key) = table->entries[i];
  free(table->entries);
  *table = larger;
  return true;
}

void table_put(Table *table, uint64_t key, void *value) {
  if (!key)
    return;
  if (2 * table->count >= table->capacity && !grow(table))
    return;
  TableEntry *entry = place(table, key);
  table->count += !entry->key;
  *entry = (TableEntry){key, value};
}

uint64_t table_key(const Hash *hash) {
  return strtoull(hash->text + HASH_DIGITS / 2, NULL, 16) | 1;
}
