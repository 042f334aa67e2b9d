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
