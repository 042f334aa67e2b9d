// Lists of words.
#include "harness/base/words.h"

GPtrArray *words_new(void) { return g_ptr_array_new_with_free_func(g_free); }

void words_add(GPtrArray *words, const char *const *more) {
  for (; more && *more; more++)
    g_ptr_array_add(words, g_strdup(*more));
}

int words_compare(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *const *words_get(GPtrArray *words) {
  g_ptr_array_add(words, NULL);
  words->len--;
  return (const char *const *)words->pdata;
}

void words_store(GStrv *list, GPtrArray *words) {
  g_strfreev(*list);
  *list = g_strdupv((char **)words_get(words));
}
