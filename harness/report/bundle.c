// Writes a report's files, and knows them again by the seal that ends report.md:
//
//   <!-- warpdiff report on B7: repro.cu report.md -->      the first form, with no sums
//
//   <!-- warpdiff report on SUM, with repro.cu=SUM report.md=SUM -->
//
// The first sum is of the target. The last is of all of report.md that comes before it.
#include "harness/report/bundle.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define REPORT "report.md"
#define SEAL "\n<!-- warpdiff report on "
#define SEAL_END " -->\n"
#define ADVICE "so nothing was written; name a new or empty folder with -o"

enum { SUM_DIGITS = 16, MOST_FILE_BYTES = 1 << 30 };

static int by_name(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return strcmp(a, b);
}

Bundle *bundle_new(void) {
  const Bundle bundle = {g_tree_new_full(by_name, NULL, g_free, g_free),
                         g_tree_new_full(by_name, NULL, g_free, (GDestroyNotify)g_bytes_unref)};
  return g_memdup2(&bundle, sizeof bundle);
}

void bundle_free(Bundle *bundle) {
  g_tree_unref(bundle->texts);
  g_tree_unref(bundle->data);
  g_free(bundle);
}

void bundle_add(Bundle *bundle, const char *name, char *text) {
  g_tree_replace(bundle->texts, g_strdup(name), text);
}

void bundle_add_data(Bundle *bundle, const char *name, GBytes *data) {
  g_tree_replace(bundle->data, g_strdup(name), g_bytes_ref(data));
}

void bundle_add_all(Bundle *bundle, const Bundle *more) {
  for (GTreeNode *node = g_tree_node_first(more->texts); node; node = g_tree_node_next(node))
    bundle_add(bundle, g_tree_node_key(node), g_strdup(g_tree_node_value(node)));
  for (GTreeNode *node = g_tree_node_first(more->data); node; node = g_tree_node_next(node))
    bundle_add_data(bundle, g_tree_node_key(node), g_tree_node_value(node));
}

GStrv bundle_names(const Bundle *bundle) {
  g_autoptr(GPtrArray) names = words_new();
  GTree *const kinds[] = {bundle->texts, bundle->data};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    for (GTreeNode *node = g_tree_node_first(kinds[i]); node; node = g_tree_node_next(node))
      WORDS_ADD(names, g_tree_node_key(node));
  g_ptr_array_sort(names, words_compare);
  return g_strdupv((char **)words_get(names));
}

const char *bundle_text(const Bundle *bundle, const char *name) {
  return g_tree_lookup(bundle->texts, name);
}

const char *bundle_contents(const Bundle *bundle, const char *name, size_t *size) {
  const char *text = bundle_text(bundle, name);
  if (text) {
    *size = strlen(text);
    return text;
  }
  const char *data = g_bytes_get_data(g_tree_lookup(bundle->data, name), size);
  return data ? data : "";
}

static char *checksum(const char *data, size_t size) {
  char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)data, size);
  sum[SUM_DIGITS] = '\0';
  return sum;
}

// " repro.cu=SUM "
static char *seal_entry(const char *name, const char *data, size_t size) {
  g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
  g_autofree char *sum = checksum(data, size);
  return g_strdup_printf(" %s=%s ", escaped, sum);
}

static char *seal_start(const BundleTarget *target) {
  g_autofree char *sum = checksum(target->identity, strlen(target->identity));
  return g_strdup_printf(SEAL "%s, with", sum);
}

static void seal(Bundle *bundle, const BundleTarget *target) {
  g_autofree char *start = seal_start(target);
  GString *report = g_string_new(bundle_text(bundle, REPORT));
  g_string_append(report, start);
  g_auto(GStrv) names = bundle_names(bundle);
  for (char **name = names; *name; name++) {
    if (g_str_equal(*name, REPORT))
      continue;
    size_t size;
    const char *data = bundle_contents(bundle, *name, &size);
    g_autofree char *entry = seal_entry(*name, data, size);
    g_string_append(report, g_strchomp(entry));
  }
  g_autofree char *own = seal_entry(REPORT, report->str, report->len);
  g_string_append_printf(report, "%s" SEAL_END, g_strchomp(own));
  bundle_add(bundle, REPORT, g_string_free(report, FALSE));
}

// NULL unless it is a plain file that a report could hold.
static GString *read_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  GStatBuf about;
  if (g_lstat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size > MOST_FILE_BYTES)
    return NULL;
  g_autofree char *data = NULL;
  size_t size;
  if (!g_file_get_contents(path, &data, &size, NULL))
    return NULL;
  return g_string_new_len(data, (gssize)size);
}

// What a folder holds.
typedef struct {
  GPtrArray *names;
  GString *report;  // Its report.md, or NULL.
  const char *seal; // In that, if it is on the target. Else NULL.
  bool has_sums;
} Earlier;

static void earlier_clear(Earlier *earlier) {
  g_clear_pointer(&earlier->names, g_ptr_array_unref);
  if (earlier->report)
    g_string_free(earlier->report, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Earlier, earlier_clear)

static void find_seal(Earlier *earlier, const char *folder, const BundleTarget *target) {
  earlier->report = read_file(folder, REPORT);
  if (!earlier->report)
    return;
  g_autofree char *start = seal_start(target);
  earlier->seal = g_strrstr(earlier->report->str, start);
  earlier->has_sums = earlier->seal != NULL;
  if (earlier->has_sums)
    return;
  g_autofree char *name =
      g_strcanon(g_strdup(target->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
  g_autofree char *first_form = g_strdup_printf(SEAL "%s:", name);
  earlier->seal = g_strrstr(earlier->report->str, first_form);
}

static bool is_listed(const Earlier *earlier, const char *name) {
  g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
  g_autofree char *word = g_strconcat(" ", escaped, earlier->has_sums ? "=" : " ", NULL);
  return earlier->seal && strstr(earlier->seal, word);
}

static bool is_unedited(const Earlier *earlier, const char *folder, const char *name) {
  if (g_str_equal(name, REPORT)) {
    const GString *report = earlier->report;
    const char *own = g_strrstr(earlier->seal, " " REPORT "=");
    g_autofree char *entry = seal_entry(REPORT, report->str, (size_t)(own - report->str));
    g_autofree char *end = g_strconcat(g_strchomp(entry), SEAL_END, NULL);
    return g_str_equal(own, end);
  }
  g_autoptr(GString) text = read_file(folder, name);
  if (!text)
    return false;
  g_autofree char *entry = seal_entry(name, text->str, text->len);
  return strstr(earlier->seal, entry) != NULL;
}

// Fails unless all that the folder holds may be replaced.
static bool read_folder(Earlier *earlier, const char *folder, const BundleTarget *target,
                        GError **error) {
  earlier->names = words_new();
  g_autoptr(GError) cause = NULL;
  g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
  if (!listing && cause->code == G_FILE_ERROR_NOENT && *folder)
    return true;
  if (!listing)
    return wd_fail(error, WD_ERROR_INPUT, "%s; name a new folder with -o", cause->message);
  find_seal(earlier, folder, target);
  if (!earlier->seal && earlier->report && strstr(earlier->report->str, SEAL))
    return wd_fail(error, WD_ERROR_INPUT, "%s holds a report on another target, " ADVICE, folder);
  for (const char *name; (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!is_listed(earlier, name))
      return wd_fail(error, WD_ERROR_INPUT, "%s is not part of a report on %s, " ADVICE, path,
                     target->name);
    if (earlier->has_sums && !is_unedited(earlier, folder, name))
      return wd_fail(error, WD_ERROR_INPUT, "%s has been edited, " ADVICE, path);
    WORDS_ADD(earlier->names, name);
  }
  return true;
}

static bool cannot_write(const char *path, GError **error) {
  return wd_fail(error, WD_ERROR_INPUT, "%s: %s; name another folder with -o", path,
                 g_strerror(errno));
}

bool bundle_check_folder(const char *folder, const BundleTarget *target, GError **error) {
  g_auto(Earlier) earlier = {0};
  if (!read_folder(&earlier, folder, target, error))
    return false;
  g_autofree char *nearest = g_canonicalize_filename(folder, NULL);
  while (!g_file_test(nearest, G_FILE_TEST_EXISTS)) {
    g_autofree char *missing = nearest;
    nearest = g_path_get_dirname(missing);
  }
  if (g_access(nearest, W_OK) != 0)
    return cannot_write(folder, error);
  return true;
}

// Returns the new folder, which lies beside the old.
static char *move_aside(const Earlier *earlier, const char *folder, GError **error) {
  g_autofree char *whole = g_canonicalize_filename(folder, NULL);
  g_autofree char *aside = g_strconcat(whole, ".old-XXXXXX", NULL);
  if (!g_mkdtemp_full(aside, 0777)) {
    cannot_write(aside, error);
    return NULL;
  }
  for (guint i = 0; i < earlier->names->len; i++) {
    g_autofree char *from = g_build_filename(folder, earlier->names->pdata[i], NULL);
    g_autofree char *to = g_build_filename(aside, earlier->names->pdata[i], NULL);
    if (g_rename(from, to) != 0) {
      cannot_write(to, error);
      return NULL;
    }
  }
  return g_steal_pointer(&aside);
}

// report.md stays until the new one takes its place, so that the folder is never without a seal.
static void remove_attachments(const Earlier *earlier, const char *folder) {
  for (guint i = 0; i < earlier->names->len; i++) {
    g_autofree char *path = g_build_filename(folder, earlier->names->pdata[i], NULL);
    if (!g_str_equal(earlier->names->pdata[i], REPORT))
      g_remove(path);
  }
}

static bool write_file(Bundle *bundle, const char *folder, const char *name, GError **error) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_autoptr(GError) cause = NULL;
  size_t size;
  const char *data = bundle_contents(bundle, name, &size);
  return g_file_set_contents(path, data, (gssize)size, &cause) ||
         wd_fail(error, cause->code == G_FILE_ERROR_NOSPC ? WD_ERROR_MACHINE : WD_ERROR_INPUT,
                 "%s; name another folder with -o", cause->message);
}

bool bundle_write(Bundle *bundle, const char *folder, const BundleTarget *target, char **moved_to,
                  GError **error) {
  g_auto(Earlier) earlier = {0};
  if (!read_folder(&earlier, folder, target, error))
    return false;
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return cannot_write(folder, error);
  if (earlier.has_sums) {
    remove_attachments(&earlier, folder);
  } else if (earlier.seal) {
    *moved_to = move_aside(&earlier, folder, error);
    if (!*moved_to)
      return false;
  }
  seal(bundle, target);
  // The seal goes first, so that a folder that is cut short can be written again.
  bool ok = write_file(bundle, folder, REPORT, error);
  g_auto(GStrv) names = bundle_names(bundle);
  for (char **name = names; ok && *name; name++)
    ok = g_str_equal(*name, REPORT) || write_file(bundle, folder, *name, error);
  // Half a report must not pass for a whole one.
  for (char **name = names; !ok && *name; name++) {
    g_autofree char *path = g_build_filename(folder, *name, NULL);
    g_remove(path);
  }
  return ok;
}
