// Joins members into a pack's bytes, and splits those again.
#include "harness/pack/archive.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/pack/pack.h"

enum { LONGEST_LINE = 160 };

GHashTable *archive_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

void archive_put_text(GHashTable *members, const char *name, const char *text) {
  g_hash_table_insert(members, g_strdup(name), g_bytes_new(text, strlen(text)));
}

GBytes *archive_join(GHashTable *members, const char *path, GError **error) {
  g_autoptr(GString) file = g_string_new(NULL);
  g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(members), (GCompareFunc)strcmp);
  for (GList *name = names; name; name = name->next) {
    size_t size;
    const char *data = g_bytes_get_data(g_hash_table_lookup(members, name->data), &size);
    if (file->len + size > PACK_MAX_BYTES - 2 * LONGEST_LINE) {
      wd_fail(error, WD_ERROR_INPUT,
              "%s would pass the limit of %d MiB; pack fewer toolchains or smaller inputs", path,
              PACK_MAX_BYTES >> 20);
      return NULL;
    }
    g_string_append_printf(file, "%s %zu\n", (char *)name->data, size);
    g_string_append_c(g_string_append_len(file, data, (gssize)size), '\n');
  }
  g_autofree char *sum =
      g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)file->str, file->len);
  g_autofree char *head = g_strdup_printf(ARCHIVE_MAGIC "%d\nsha256 %s\n", PACK_FORMAT, sum);
  return g_string_free_to_bytes(g_string_prepend(g_steal_pointer(&file), head));
}

bool archive_damaged(const char *path, const char *how, GError **error) {
  return wd_fail(error, WD_ERROR_INPUT,
                 "%s is a damaged pack (%s); copy it again as a binary file, or pack it again",
                 path, how);
}

// The first group of `pattern` in the line at *at, which then moves past it. NULL if it has none.
static char *take_line(GBytes *file, size_t *at, const char *pattern) {
  size_t size;
  const char *data = g_bytes_get_data(file, &size);
  if (*at >= size)
    return NULL;
  const char *end = memchr(data + *at, '\n', MIN(size - *at, LONGEST_LINE));
  if (!end)
    return NULL;
  g_autofree char *line = g_strndup(data + *at, (size_t)(end - data) - *at);
  *at = (size_t)(end - data) + 1;
  return text_find(line, pattern);
}

static bool check_head(GBytes *file, size_t *at, const char *path, GError **error) {
  g_autofree char *format = take_line(file, at, "\\A" ARCHIVE_MAGIC "([1-9]\\d{0,8})\\z");
  if (!format)
    return archive_damaged(path, "its first line is wrong", error);
  if (g_ascii_strtoull(format, NULL, 10) > PACK_FORMAT)
    return wd_fail(error, WD_ERROR_INPUT,
                   "%s was made by a newer warpdiff (format %s, and this one reads up to %d); "
                   "upgrade warpdiff",
                   path, format, PACK_FORMAT);
  g_autofree char *given = take_line(file, at, "\\Asha256 (\\w+)\\z");
  g_autoptr(GBytes) rest = g_bytes_new_from_bytes(file, *at, g_bytes_get_size(file) - *at);
  g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, rest);
  if (g_strcmp0(given, sum) != 0)
    return archive_damaged(path, "its checksum is wrong", error);
  return true;
}

// Adds the member at *at, which then moves past it.
static bool take_member(GBytes *file, size_t *at, GHashTable *members) {
  g_autofree char *line = take_line(file, at, "\\A([a-z0-9][a-z0-9.-]* \\d{1,10})\\z");
  if (!line)
    return false;
  size_t name_length = strcspn(line, " ");
  size_t size = g_ascii_strtoull(line + name_length, NULL, 10);
  if (size >= g_bytes_get_size(file) - *at)
    return false;
  g_hash_table_insert(members, g_strndup(line, name_length),
                      g_bytes_new_from_bytes(file, *at, size));
  *at += size + 1;
  return true;
}

GHashTable *archive_split(GBytes *file, const char *path, GError **error) {
  size_t at = 0;
  if (!check_head(file, &at, path, error))
    return NULL;
  g_autoptr(GHashTable) members = archive_new();
  while (at < g_bytes_get_size(file)) {
    if (g_hash_table_size(members) > 2 * PACK_MAX_BUILDS || !take_member(file, &at, members)) {
      archive_damaged(path, "a member's name or size is wrong", error);
      return NULL;
    }
  }
  return g_steal_pointer(&members);
}

const char *const archive_image_kinds[] = {"cubin", "ptx", "host", NULL};
