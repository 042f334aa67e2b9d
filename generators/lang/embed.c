#include "generators/lang/embed.h"
#include <glib.h>

char *embed_part(const char *text, const char *name) {
  g_autofree char *heading = g_strconcat("//# ", name, "\n", NULL);
  const char *start = strstr(text, heading);
  g_assert(start);
  start += strlen(heading);
  const char *end = strstr(start, "//# ");
  if (!end)
    return g_strdup(start);
  return g_strndup(start, (size_t)(end - start));
}

void embed_each_part(const char *text, void (*take)(const char *name, const char *part, void *data),
                     void *data) {
  g_auto(GStrv) parts = g_strsplit(text, "\n//# ", -1);
  for (guint i = 1; i < g_strv_length(parts); i++) {
    g_auto(GStrv) name_and_text = g_strsplit(parts[i], "\n", 2);
    take(name_and_text[0], name_and_text[1], data);
  }
}
