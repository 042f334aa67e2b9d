// Regular expressions and sentences.
#include "harness/base/text.h"

GRegex *text_regex(const char *pattern) {
  static GMutex lock;
  static GHashTable *known;
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
  if (!known)
    known = g_hash_table_new(g_str_hash, g_str_equal);
  GRegex *regex = g_hash_table_lookup(known, pattern);
  if (!regex) {
    regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_assert(regex);
    g_hash_table_insert(known, g_strdup(pattern), regex);
  }
  return regex;
}

bool text_has(const char *text, const char *pattern) {
  return g_regex_match(text_regex(pattern), text, 0, NULL);
}

char *text_find(const char *text, const char *pattern) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(text_regex(pattern), text, 0, &match))
    return NULL;
  return g_match_info_fetch(match, 1);
}

GStrv text_find_all(const char *text, const char *pattern) {
  GPtrArray *found = g_ptr_array_new();
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(pattern), text, 0, &match);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL))
    g_ptr_array_add(found, g_match_info_fetch(match, 1));
  g_ptr_array_add(found, NULL);
  return (GStrv)g_ptr_array_free(found, FALSE);
}

char *text_replace(const char *text, const char *pattern, const char *replacement) {
  char *changed = g_regex_replace(text_regex(pattern), text, -1, 0, replacement, 0, NULL);
  return changed ? changed : g_strdup(text);
}

char *text_first_line(const char *text) { return g_strndup(text, strcspn(text, "\n")); }

char *text_list(const GPtrArray *names) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < names->len; i++) {
    if (i > 0)
      g_string_append(list, i + 1 < names->len ? ", " : " and ");
    g_string_append(list, names->pdata[i]);
  }
  return g_string_free(list, FALSE);
}

void text_set(char **text, const char *format, ...) {
  g_autofree char *before = *text;
  va_list arguments;
  va_start(arguments, format);
  *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
}

void text_add(GPtrArray *texts, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(texts, g_strdup_vprintf(format, arguments));
  va_end(arguments);
}
