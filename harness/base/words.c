// Sets of words as text.
#include "harness/base/words.h"

static int compare(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

char *words_join_set(GPtrArray *words) {
  g_ptr_array_sort(words, compare);
  GString *out = g_string_new(NULL);
  for (unsigned i = 0; i < words->len; i++)
    if (!i || !g_str_equal(words->pdata[i - 1], words->pdata[i]))
      g_string_append_printf(out, "%s%s", i ? " " : "", (char *)words->pdata[i]);
  return g_string_free(out, FALSE);
}
