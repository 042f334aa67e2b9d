// Reads and compares the files that runs write.
#include "harness/run/written.h"
#include "harness/base/text.h"

enum { MOST_KEPT_OF_ONE = 16 << 20, MOST_KEPT = 64 << 20 };

static const char NO_RESULT[] =
    // Hidden folders outside the current one hold caches and settings.
    "^/.*/\\.|^/dev/|"
    "(?:^|/)(?:\\.(?:git|cache|nv|triton|cupy|\\w+_cache|hypothesis|ninja_\\w+|coverage)|"
    "__pycache__|CMakeFiles|Testing/Temporary|torch_compile_debug)(?:/|$)|"
    "(?:^|/)(?:CMakeCache\\.txt|Makefile|build\\.ninja|compile_commands\\.json)$|"
    "\\.(?:cmake|o\\.d|ptx|cubin|fatbin|ltoir|cpp\\d\\.ii|module_id|reg\\.c|stub\\.c|fatbin\\.c|"
    "cudafe1\\.\\w+|gcda)$";

// The folders that also hold the current one are the user's own, whatever their names.
static bool is_result(const Sandbox *sandbox, const char *name) {
  if (!g_path_is_absolute(name))
    return !text_has(name, NO_RESULT);
  const char *folder = sandbox_folder(sandbox);
  size_t shared = 0;
  for (size_t at = 0; name[at] && name[at] == folder[at]; at++)
    if (name[at] == '/')
      shared = at;
  g_autofree char *own = g_strconcat(shared ? "/above" : "", name + shared, NULL);
  return !text_has(own, NO_RESULT);
}

static bool starts_with(const char *data, size_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static void written_free(void *data) {
  WrittenFile *file = data;
  g_free(file->name);
  g_free(file->digest);
  g_bytes_unref(file->start);
  g_free(file->text);
  g_free(file);
}

static WrittenFile *written_new(WrittenKind kind, const char *name, char *digest) {
  WrittenFile *file = g_new0(WrittenFile, 1);
  file->kind = kind;
  file->name = g_utf8_make_valid(name, -1);
  file->digest = digest;
  return file;
}

// NULL for a program or a library. `room` is how much may still be kept in memory.
static WrittenFile *read_file(const char *name, const char *path, size_t *room) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, NULL);
  size_t size = mapped ? g_mapped_file_get_length(mapped) : 0;
  const char *data = size ? g_mapped_file_get_contents(mapped) : "";
  if (starts_with(data, size, "\177ELF") || starts_with(data, size, "!<arch>\n"))
    return NULL;
  // gzip's header has the time at which it was written.
  size_t skipped = starts_with(data, size, "\x1f\x8b") ? MIN(size, 8) : 0;
  char *digest =
      g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)data + skipped, size - skipped);
  WrittenFile *file = written_new(WRITTEN_CONTENTS, name, digest);
  file->size = size;
  size_t kept = MIN(size, MIN(*room, MOST_KEPT_OF_ONE));
  *room -= kept;
  if (kept == size && g_utf8_validate_len(data, size, NULL))
    file->text = g_strndup(data, size);
  else
    file->start = g_bytes_new(data, kept);
  return file;
}

// A link's folders may be those of a layer or of a toolchain, which are not the run's doing.
static WrittenFile *read_change(const char *name, const char *path, size_t *room) {
  if (!path)
    return written_new(WRITTEN_REMOVED, name, g_strdup(""));
  g_autofree char *target = g_file_read_link(path, NULL);
  if (target)
    return written_new(WRITTEN_LINK, name, g_filename_display_basename(target));
  return read_file(name, path, room);
}

GPtrArray *written_collect(const Sandbox *sandbox, PrintoutRules *rules, WrittenFilter *filter,
                           const void *context) {
  g_autoptr(GHashTable) changes = sandbox_changes(sandbox);
  g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(changes), (GCompareFunc)strcmp);
  GPtrArray *files = g_ptr_array_new_with_free_func(written_free);
  size_t room = MOST_KEPT;
  for (const GList *name = names; name; name = name->next) {
    if (!is_result(sandbox, name->data))
      continue;
    g_autofree char *wanted = filter(name->data, context);
    if (!*wanted) {
      printout_note_ignored(rules, name->data);
      continue;
    }
    WrittenFile *file = read_change(name->data, g_hash_table_lookup(changes, name->data), &room);
    if (!file)
      continue;
    g_autofree char *whole = file->text;
    if (whole)
      file->text = filter(whole, context);
    g_ptr_array_add(files, file);
  }
  return files;
}

void written_learn_timings(PrintoutRules *rules, const GPtrArray *first, const GPtrArray *second) {
  for (guint i = 0; first->len == second->len && i < first->len; i++) {
    const WrittenFile *a = first->pdata[i], *b = second->pdata[i];
    if (a->text && b->text)
      printout_learn_timings(rules, a->text, b->text);
  }
}

// Logs are often named after the time or the process.
static bool same_name(const char *a, const char *b) {
  static const char varying[] = "\\d[-\\d_:.T]{2,}\\d";
  g_autofree char *first = text_replace(a, varying, "#");
  g_autofree char *second = text_replace(b, varying, "#");
  return g_str_equal(first, second);
}

static char *describe_bytes(const WrittenFile *actual, const WrittenFile *wanted) {
  if (actual->size != wanted->size)
    return g_strdup_printf("the file %s has %zu bytes instead of %zu", actual->name, actual->size,
                           wanted->size);
  size_t a_size = 0, b_size = 0;
  const guint8 *a = actual->start ? g_bytes_get_data(actual->start, &a_size) : NULL;
  const guint8 *b = wanted->start ? g_bytes_get_data(wanted->start, &b_size) : NULL;
  for (size_t at = 0; a && b && at < MIN(a_size, b_size); at++)
    if (a[at] != b[at])
      return g_strdup_printf("byte %zu of the file %s is 0x%02x instead of 0x%02x", at,
                             actual->name, a[at], b[at]);
  return g_strdup_printf("the file %s has other contents", actual->name);
}

static const char *const done_to[] = {
    [WRITTEN_CONTENTS] = "written", [WRITTEN_LINK] = "made a link", [WRITTEN_REMOVED] = "removed"};

static char *describe_file(PrintoutRules *rules, const WrittenFile *actual,
                           const WrittenFile *wanted, PrintoutTimings timings) {
  if (actual->kind != wanted->kind)
    return g_strdup_printf("the file %s is %s instead of %s", actual->name, done_to[actual->kind],
                           done_to[wanted->kind]);
  if (actual->kind == WRITTEN_LINK && !same_name(actual->digest, wanted->digest))
    return g_strdup_printf("the link %s leads to %s instead of %s", actual->name, actual->digest,
                           wanted->digest);
  if (actual->kind != WRITTEN_CONTENTS || g_str_equal(actual->digest, wanted->digest))
    return NULL;
  if (!actual->text || !wanted->text)
    return describe_bytes(actual, wanted);
  g_autofree char *what = g_strconcat("the file ", actual->name, NULL);
  return printout_describe(rules, what, actual->text, wanted->text, timings);
}

char *written_describe(PrintoutRules *rules, const GPtrArray *actual, const GPtrArray *wanted,
                       PrintoutTimings timings) {
  for (guint i = 0; i < MAX(actual->len, wanted->len); i++) {
    const WrittenFile *a = i < actual->len ? actual->pdata[i] : NULL;
    const WrittenFile *b = i < wanted->len ? wanted->pdata[i] : NULL;
    if (a && b && same_name(a->name, b->name)) {
      char *difference = describe_file(rules, a, b, timings);
      if (difference)
        return difference;
    } else if (a && (!b || strcmp(a->name, b->name) < 0)) {
      return g_strdup_printf("the file %s is %s too", a->name, done_to[a->kind]);
    } else if (b) {
      return g_strdup_printf("the file %s is not %s", b->name, done_to[b->kind]);
    }
  }
  return NULL;
}
