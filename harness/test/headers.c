// Follows #include lines as a compiler would, and rewrites them.
#include "harness/test/headers.h"
#include "harness/base/error.h"
#include "harness/test/kinds.h"
#include <stdlib.h>

// Group 1 is what names the file: "x.h", <x.h> or a macro. Comments and strings are passed over.
static const char INCLUSION[] =
    "(?:^[ \\t]*(?:/\\*.*?\\*/[ \\t]*)?#[ \\t]*include\\b[ \\t]*|\\b__has_include[ \\t]*\\([ \\t]*)"
    "(\"[^\"\\n]+\"|<[^>\\n]+>|\\w+)"
    "|(?://.*|/\\*(?:[^*]++|\\*(?!/))*+\\*/"
    "|'\\\\?\"'|\"(?:[^\"\\\\\\n]++|\\\\.)*+\")(*SKIP)(*FAIL)";
static const char DEFINITION[] =
    "^[ \\t]*#[ \\t]*define[ \\t]+(\\w+[ \\t]+(?:\"[^\"\\n]+\"|<[^>\\n]+>))";

typedef struct {
  const char *reserved;
  const char *directory; // The source's own, which only "x.h" searches.
  GPtrArray *folders;    // To search, in order.
  GPtrArray *system;     // Real paths of the folders that every machine with the compiler has.
  GHashTable *macros;    // Those that name a file, to "x.h" or <x.h>.
  Headers *headers;
} Gatherer;

static void gatherer_clear(Gatherer *gatherer) {
  g_ptr_array_unref(gatherer->folders);
  g_ptr_array_unref(gatherer->system);
  g_hash_table_unref(gatherer->macros);
  headers_free(gatherer->headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gatherer, gatherer_clear)

static GHashTable *new_table(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void add_real_path(GPtrArray *paths, const char *path) {
  g_autofree char *real = realpath(path, NULL);
  if (real)
    WORDS_ADD(paths, real);
}

static GPtrArray *system_folders(const Toolchains *set) {
  GPtrArray *folders = words_new();
  add_real_path(folders, "/usr/include");
  const GPtrArray *tools = toolchains_all(set);
  for (guint i = 0; i < tools->len; i++) {
    const Toolchain *tool = tools->pdata[i];
    if (!tool->include)
      continue;
    g_autofree char *cccl = g_build_filename(tool->include, "cccl", NULL);
    add_real_path(folders, tool->include);
    add_real_path(folders, cccl);
  }
  return folders;
}

static void add_folder(Gatherer *gatherer, const char *folder) {
  g_autofree char *real = realpath(folder, NULL);
  if (real && !g_ptr_array_find_with_equal_func(gatherer->system, real, g_str_equal, NULL))
    WORDS_ADD(gatherer->folders, folder);
}

// `definition` is a macro's name, a separator and its value.
static void add_macro(Gatherer *gatherer, const char *definition) {
  char *name = text_find(definition, "\\A(\\w+)[= \\t]+[\"<]");
  if (name)
    g_hash_table_insert(gatherer->macros, name, g_strdup(strpbrk(definition, "\"<")));
}

static char *file_in(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return NULL;
  return g_steal_pointer(&path);
}

// `beside` is the folder to try first, or NULL for <x.h>.
static char *search(const Gatherer *gatherer, const char *name, const char *beside) {
  if (g_path_is_absolute(name))
    return file_in("/", name);
  char *path = beside ? file_in(beside, name) : NULL;
  if (beside && !path)
    path = file_in(gatherer->directory, name);
  for (guint i = 0; !path && i < gatherer->folders->len; i++)
    path = file_in(gatherer->folders->pdata[i], name);
  return path;
}

// Names differ in more than letter case, so that the folder can be copied to any file system.
static bool is_taken(const Gatherer *gatherer, const char *name) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, gatherer->headers->names);
  for (void *other; g_hash_table_iter_next(&each, NULL, &other);)
    if (g_ascii_strcasecmp(name, other) == 0)
      return true;
  return text_has(name, gatherer->reserved);
}

static char *choose_name(const Gatherer *gatherer, const char *path) {
  g_autofree char *base = g_path_get_basename(path);
  g_autofree char *plain = text_replace(base, "[^\\w.+-]|\\A[.-]", "_");
  char *name = g_strdup(plain);
  for (guint n = 2; is_taken(gatherer, name); n++)
    text_set(&name, "%u-%s", n, plain);
  return name;
}

static char *rewrite(Gatherer *gatherer, const char *text, const char *folder, GError **error);

// Returns the file's name among those gathered.
// NOLINTNEXTLINE(misc-no-recursion): each file is entered once, and there is a limit on files.
static const char *gather(Gatherer *gatherer, const char *path, GError **error) {
  Headers *headers = gatherer->headers;
  const char *known = headers_name(headers, path);
  if (known)
    return known;
  if (g_hash_table_size(headers->names) == HEADERS_MAX_FILES) {
    wd_fail(error, WD_ERROR_INPUT,
            "%s: a report holds at most %d headers; include fewer, or report a preprocessed source",
            path, HEADERS_MAX_FILES);
    return NULL;
  }
  g_autoptr(Test) file = test_load_source(path, error);
  if (!file)
    return NULL;
  char *name = choose_name(gatherer, path);
  g_autofree char *real = realpath(path, NULL);
  g_hash_table_insert(headers->names, g_strdup(real ? real : path), name);
  g_autofree char *folder = g_path_get_dirname(path);
  char *text = rewrite(gatherer, file->source, folder, error);
  if (!text)
    return NULL;
  g_hash_table_insert(headers->files, g_strdup(name), text);
  return name;
}

// The path of the local file that "x.h", <x.h> or a macro names in `folder`, or NULL.
static char *resolve(const Gatherer *gatherer, const char *written, const char *folder) {
  if (!strchr("\"<", *written))
    written = g_hash_table_lookup(gatherer->macros, written);
  if (!written || strlen(written) <= 2)
    return NULL;
  g_autofree char *name = g_strndup(written + 1, strlen(written) - 2);
  return search(gatherer, name, *written == '"' ? folder : NULL);
}

// NOLINTNEXTLINE(misc-no-recursion): as for gather.
static char *rewrite(Gatherer *gatherer, const char *text, const char *folder, GError **error) {
  g_auto(GStrv) definitions = text_find_all(text, DEFINITION);
  for (char **definition = definitions; *definition; definition++)
    add_macro(gatherer, *definition);
  g_autoptr(GString) out = g_string_new(NULL);
  int done = 0;
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(INCLUSION), text, 0, &match);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *written = g_match_info_fetch(match, 1);
    g_autofree char *path = resolve(gatherer, written, folder);
    if (!path)
      continue;
    const char *name = gather(gatherer, path, error);
    if (!name)
      return NULL;
    int start, end;
    g_match_info_fetch_pos(match, 1, &start, &end);
    g_string_append_len(out, text + done, start - done);
    g_string_append_printf(out, "\"%s\"", name);
    done = end;
  }
  g_string_append(out, text + done);
  return g_string_free(g_steal_pointer(&out), FALSE);
}

// In the order in which the test's own builds search.
static void read_folders(Gatherer *gatherer, const Test *test) {
  for (char **flag = test->flags; *flag; flag++)
    if (g_str_has_prefix(*flag, "-I"))
      add_folder(gatherer, *flag + strlen("-I"));
  for (char **flag = test->flags; *flag; flag++)
    if (g_str_has_prefix(*flag, "-isystem="))
      add_folder(gatherer, *flag + strlen("-isystem="));
}

static bool rewrite_flags(Gatherer *gatherer, const Test *test, GError **error) {
  for (char **flag = test->flags; *flag; flag++)
    if (g_str_has_prefix(*flag, "-D"))
      add_macro(gatherer, *flag + strlen("-D"));
  for (char **flag = test->flags; *flag; flag++) {
    if (g_str_has_prefix(*flag, "-include=")) {
      const char *name = gather(gatherer, *flag + strlen("-include="), error);
      if (!name)
        return false;
      text_add(gatherer->headers->flags, "-include=%s", name);
    } else if (!text_has(*flag, "\\A(-I|-isystem=)")) {
      WORDS_ADD(gatherer->headers->flags, *flag);
    }
  }
  return true;
}

Headers *headers_new(void) {
  const Headers empty = {NULL, words_new(), words_new(), new_table(), new_table()};
  return g_memdup2(&empty, sizeof empty);
}

Headers *headers_gather(const Test *test, const Toolchains *set, const char *reserved,
                        GError **error) {
  g_auto(Gatherer) gatherer = {reserved,    test->directory, words_new(), system_folders(set),
                               new_table(), headers_new()};
  Headers *headers = gatherer.headers;
  read_folders(&gatherer, test);
  if (!rewrite_flags(&gatherer, test, error))
    return NULL;
  headers->source = rewrite(&gatherer, test->source, test->directory, error);
  if (!headers->source)
    return NULL;
  for (char **path = test->sources; *path; path++) {
    const char *name = gather(&gatherer, *path, error);
    if (!name)
      return NULL;
    WORDS_ADD(headers->sources, name);
  }
  return g_steal_pointer(&gatherer.headers);
}

const char *headers_name(const Headers *headers, const char *path) {
  g_autofree char *real = realpath(path, NULL);
  return g_hash_table_lookup(headers->names, real ? real : path);
}

void headers_free(Headers *headers) {
  if (!headers)
    return;
  g_free(headers->source);
  g_ptr_array_unref(headers->flags);
  g_ptr_array_unref(headers->sources);
  g_hash_table_unref(headers->files);
  g_hash_table_unref(headers->names);
  g_free(headers);
}

bool test_mentions(const Test *test, const Toolchains *set, const char *pattern) {
  if (!test->source)
    return false;
  if (text_has(test->source, pattern))
    return true;
  g_autoptr(Headers) headers = headers_gather(test, set, "(?!)", NULL);
  if (!headers) // There is no telling.
    return true;
  g_autoptr(GList) texts = g_hash_table_get_values(headers->files);
  for (const GList *text = texts; text; text = text->next)
    if (text_has(text->data, pattern))
      return true;
  return false;
}
