// Writes a report's files, and knows them again by the last line of report.md.
#include "harness/report/bundle.h"
#include "harness/base/error.h"
#include <errno.h>
#include <glib/gstdio.h>

#define REPORT "report.md"
#define SEAL "\n<!-- warpdiff report on %s: "
#define SEAL_END " -->\n"

static int by_name(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return strcmp(a, b);
}

Bundle *bundle_new(void) { return g_tree_new_full(by_name, NULL, g_free, g_free); }

void bundle_add(Bundle *bundle, const char *name, char *text) {
  g_tree_replace(bundle, g_strdup(name), text);
}

GStrv bundle_names(Bundle *bundle) {
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (GTreeNode *node = g_tree_node_first(bundle); node; node = g_tree_node_next(node))
    g_strv_builder_add(names, g_tree_node_key(node));
  return g_strv_builder_end(names);
}

void bundle_seal(Bundle *bundle, const char *subject) {
  g_auto(GStrv) names = bundle_names(bundle);
  g_autofree char *list = g_strjoinv(" ", names);
  const char *text = g_tree_lookup(bundle, REPORT);
  bundle_add(bundle, REPORT, g_strdup_printf("%s" SEAL "%s" SEAL_END, text, subject, list));
}

// The files of the folder's earlier report on this subject.
static GStrv sealed_names(const char *folder, const char *subject) {
  g_autofree char *path = g_build_filename(folder, REPORT, NULL), *text = NULL;
  g_autofree char *seal = g_strdup_printf(SEAL, subject);
  bool read =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL);
  const char *found = read ? strstr(text, seal) : NULL;
  return g_strsplit(found ? found + strlen(seal) : "", " ", -1);
}

// The paths of the files in the folder, if all are ours.
static GStrv list_folder(const char *folder, const char *subject, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
  if (!listing && (cause->code != G_FILE_ERROR_NOENT || !*folder)) {
    wd_fail(error, WD_ERROR_INPUT, "%s; name a new folder with -o", cause->message);
    return NULL;
  }
  g_auto(GStrv) ours = sealed_names(folder, subject);
  g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!g_strv_contains((const char *const *)ours, name)) {
      wd_fail(error, WD_ERROR_INPUT,
              "%s is not part of a report on %s, so nothing was written; name a new or empty "
              "folder with -o",
              path, subject);
      return NULL;
    }
    g_strv_builder_add(paths, path);
  }
  return g_strv_builder_end(paths);
}

bool bundle_check_folder(const char *folder, const char *subject, GError **error) {
  g_auto(GStrv) paths = list_folder(folder, subject, error);
  return paths != NULL;
}

static bool write_file(Bundle *bundle, const char *folder, const char *name, GError **error) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_autoptr(GError) cause = NULL;
  return g_file_set_contents(path, g_tree_lookup(bundle, name), -1, &cause) ||
         wd_fail(error, cause->code == G_FILE_ERROR_NOSPC ? WD_ERROR_MACHINE : WD_ERROR_INPUT,
                 "%s; name another folder with -o", cause->message);
}

bool bundle_write(Bundle *bundle, const char *folder, const char *subject, GError **error) {
  g_auto(GStrv) earlier = list_folder(folder, subject, error);
  if (!earlier)
    return false;
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return wd_fail(error, WD_ERROR_INPUT, "%s: %s; name another folder with -o", folder,
                   g_strerror(errno));
  for (char **path = earlier; *path; path++)
    g_remove(*path);
  // The seal goes first, so that a folder that is cut short can be written again.
  bool ok = write_file(bundle, folder, REPORT, error);
  g_auto(GStrv) names = bundle_names(bundle);
  for (char **name = names; ok && *name; name++)
    ok = g_str_equal(*name, REPORT) || write_file(bundle, folder, *name, error);
  return ok;
}
