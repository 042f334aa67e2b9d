// Finds what can be checked in a folder.
#include "harness/base/error.h"
#include "harness/check/check.h"
#include "harness/config/document.h"
#include "harness/test/kinds.h"

enum { MOST_DEPTH = 16 };

static void list_files(const char *folder, int depth, GPtrArray *files, GPtrArray *skipped) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (*name == '.' || g_str_equal(name, "CMakeFiles"))
      continue;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
      WORDS_ADD(files, path);
    else if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
      text_add(skipped, "%s is a link to a folder; name it to check it.", path);
    else if (depth == MOST_DEPTH)
      text_add(skipped, "%s is over %d folders deep; name it to check it.", path, MOST_DEPTH);
    else
      list_files(path, depth + 1, files, skipped);
  }
}

static void add_named(GHashTable *named, const char *file, const char *name) {
  g_autofree char *whole = g_canonicalize_filename(file, NULL);
  g_autofree char *folder = g_path_get_dirname(whole);
  g_hash_table_add(named, g_canonicalize_filename(name, folder));
}

// Whether it is to be checked. One that cannot be read is, so that checking it says why.
static bool read_yaml(const char *path, GHashTable *named) {
  static const char *const keys[] = {"source", "program", "sources"};
  g_autoptr(Doc) doc = doc_load(path, NULL);
  if (!doc)
    return true;
  const DocNode *root = doc_root(doc);
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    g_auto(GStrv) names = NULL;
    doc_texts(doc_get(root, keys[i]), &names, NULL, NULL);
    for (char **name = names; name && *name; name++)
      add_named(named, path, *name);
  }
  return doc_get(root, "source") || doc_get(root, "kernel") || doc_get(root, "program");
}

static void read_includes(const char *path, GHashTable *named) {
  g_autoptr(Test) source = test_load_source(path, NULL);
  if (!source)
    return;
  g_auto(GStrv) names = text_find_all(source->source, "^\\s*#\\s*include\\s*\"(.*?)\"");
  for (char **name = names; *name; name++)
    add_named(named, path, *name);
}

static void sort_source(const char *path, GPtrArray *paths, GPtrArray *skipped) {
  bool cuda = text_has(path, "(?i)\\.cu\\z");
  if (cuda && test_is_program(path))
    WORDS_ADD(paths, path);
  else if (cuda || text_has(path, "(?i)\\.ptx\\z"))
    text_add(skipped, "%s has no main function and no case file; `--init` drafts one.", path);
  else if (test_is_program(path) || text_has(path, "(?i)\\.pack\\z"))
    text_add(skipped, "%s is neither a case nor a CUDA program; name it to check it.", path);
}

GPtrArray *check_list_folder(const char *folder, GPtrArray *skipped, GError **error) {
  g_autoptr(GPtrArray) files = words_new(), paths = words_new();
  g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  list_files(folder, 0, files, skipped);
  g_ptr_array_sort(files, words_compare);
  for (guint i = 0; i < files->len; i++) {
    const char *path = files->pdata[i];
    if (text_has(path, "(?i)\\.cu\\z"))
      read_includes(path, named);
    if (text_has(path, "(?i)\\.ya?ml\\z") && read_yaml(path, named))
      WORDS_ADD(paths, path);
  }
  for (guint i = 0; i < files->len; i++) {
    g_autofree char *whole = g_canonicalize_filename(files->pdata[i], NULL);
    if (!g_hash_table_contains(named, whole))
      sort_source(files->pdata[i], paths, skipped);
  }
  g_ptr_array_sort(paths, words_compare);
  if (paths->len)
    return g_steal_pointer(&paths);
  wd_fail(error, WD_ERROR_INPUT,
          "%s holds no case files and no CUDA programs; `warpdiff check --init FILE` drafts a case "
          "file",
          folder);
  return NULL;
}
