// Reads the case files that are built into the program, and compares versions with theirs.
#include "harness/catalogue/catalogue.h"
#include "generators/lang/embed.h"
#include "harness/config/case.h"

// The Makefile writes it into the build folder: each case file, after a line "//# PATH".
EMBED(catalogue_cases, "catalogue-cases.txt");

static bool is_wrong_code(const char *verdict) {
  return g_ascii_strcasecmp(verdict, verdict_name(VERDICT_COMPILER_CRASH)) != 0;
}

static CatalogueEntry *read_entry(const char *path, const char *text, GError **error) {
  g_autoptr(Doc) doc = doc_parse(path, text, error);
  if (!doc)
    return NULL;
  const DocNode *root = doc_root(doc);
  const char *source = "", *verdict = "";
  if (!doc_require(root, (const char *[]){"source", "verdict", NULL}, error) ||
      !doc_text(doc_get(root, "source"), &source, error) ||
      !doc_text(doc_get(root, "verdict"), &verdict, error))
    return NULL;
  CaseBug *bug = case_bug_read(doc_get(root, "bug"), error);
  if (!bug)
    return NULL;
  g_autofree char *folder = g_path_get_dirname(path);
  char *name = g_path_get_basename(path);
  name[strlen(name) - strlen(".yaml")] = '\0';
  CatalogueEntry *entry = g_new(CatalogueEntry, 1);
  *entry = (CatalogueEntry){.name = name,
                            .path = g_strdup(path),
                            .source = g_build_filename(folder, source, NULL),
                            .wrong_code = is_wrong_code(verdict),
                            .bug = bug};
  return entry;
}

static int by_name(const void *a, const void *b) {
  const CatalogueEntry *const *first = a, *const *second = b;
  return strcmp((*first)->name, (*second)->name);
}

static void add_entry(const char *path, const char *text, void *entries) {
  g_autoptr(GError) error = NULL;
  CatalogueEntry *entry = read_entry(path, text, &error);
  if (!entry)
    g_error("warpdiff was built with a faulty case file: %s", error->message);
  g_ptr_array_add(entries, entry);
}

static void *read_entries(void *unused G_GNUC_UNUSED) {
  GPtrArray *entries = g_ptr_array_new();
  embed_each_part(catalogue_cases, add_entry, entries);
  g_ptr_array_sort(entries, by_name);
  return entries;
}

const GPtrArray *catalogue_entries(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_entries, NULL);
}

const CatalogueEntry *catalogue_find(const char *name) {
  if (!name)
    return NULL;
  const GPtrArray *entries = catalogue_entries();
  for (guint i = 0; i < entries->len; i++) {
    const CatalogueEntry *entry = entries->pdata[i];
    if (g_str_equal(entry->name, name))
      return entry;
  }
  return NULL;
}

// Compares only as many numbers as `bound` has, so that 13.3.73 is neither before nor after 13.3.
static int compare_with_bound(const char *version, const char *bound) {
  size_t length = strlen(bound);
  if (g_str_has_prefix(version, bound) && !g_ascii_isdigit(version[length]))
    return 0;
  return toolchain_compare_versions(version, bound);
}

static CatalogueStanding standing_since(const CaseBug *bug, const char *first,
                                        const char *version) {
  if (compare_with_bound(version, first) < 0)
    return CATALOGUE_EARLIER;
  if (!bug->last || compare_with_bound(version, bug->last) <= 0)
    return CATALOGUE_AFFECTED;
  if (compare_with_bound(version, bug->fixed_in) < 0)
    return CATALOGUE_UNTRIED;
  return CATALOGUE_FIXED;
}

CatalogueStanding catalogue_standing_of_version(const CatalogueEntry *entry, const char *version) {
  return standing_since(entry->bug, entry->bug->first, version);
}

CatalogueStanding catalogue_standing(const CatalogueEntry *entry, const Toolchain *tool) {
  if (entry->bug->stage == BUG_IN_PTXAS && toolchain_is(tool, TRAIT_JIT)) {
    g_autofree char *release = toolchain_release(tool);
    if (!tool->path || !release) // A stored name does not say.
      return CATALOGUE_UNTRIED;
    return catalogue_standing_of_version(entry, release);
  }
  const char *const *kinds = bug_stage_info(entry->bug->stage)->toolchains;
  const char *kind = toolchain_kind_name(tool->kind);
  if (!g_strv_contains(kinds, kind))
    return CATALOGUE_UNRELATED;
  return standing_since(entry->bug, case_bug_first(entry->bug, kind), tool->version);
}

char *catalogue_versions(const CatalogueEntry *entry) {
  const CaseBug *bug = entry->bug;
  if (!bug->last)
    return g_strdup_printf("%s on", bug->first);
  if (g_str_equal(bug->first, bug->last))
    return g_strdup(bug->first);
  return g_strdup_printf("%s to %s", bug->first, bug->last);
}

char *catalogue_fix(const CatalogueEntry *entry) {
  const CaseBug *bug = entry->bug;
  if (!bug->fixed_in)
    return g_strdup("not fixed yet");
  return g_strdup_printf("fixed in %s %s", bug_stage_info(bug->stage)->product, bug->fixed_in);
}

const char *catalogue_workaround(const CatalogueEntry *entry) {
  if (entry->bug->workaround)
    return entry->bug->workaround;
  if (entry->bug->stage == BUG_IN_PTXAS && !entry->bug->even_unoptimised)
    return "Build the kernel with `-Xptxas -O0`";
  return NULL;
}
