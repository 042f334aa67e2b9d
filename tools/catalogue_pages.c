// Writes the manual's tables and counts of findings.
#include "harness/base/text.h"
#include "harness/catalogue/catalogue.h"
#include "tools/catalogue.h"

static const char *const headings[BUG_STAGE_COUNT] = {
    [BUG_IN_PTXAS] = "ptxas",
    [BUG_IN_NVVM] = "NVVM, the front end of NVRTC and nvcc",
    [BUG_IN_NVVM_SECOND] = "NVVM for compute_100 and later",
    [BUG_IN_NVCC] = "nvcc, and not NVRTC",
    [BUG_IN_HEADERS] = "CUDA's headers",
    [BUG_IN_CLANG] = "clang",
};

static void add_cell(GString *page, const char *text) {
  g_autofree char *escaped = text_replace(text, "\\|", "\\\\|");
  g_string_append_printf(page, " %s |", escaped);
}

static void add_row(GString *page, const CatalogueEntry *entry) {
  const CaseBug *bug = entry->bug;
  g_string_append_printf(page, "| [%s](../%s)", entry->name, entry->source);
  if (!bug->seen_on_gpu)
    g_string_append(page, " †");
  g_string_append(page, " |");
  add_cell(page, bug->reduced);
  g_autofree char *effect = g_strdup(bug->effect);
  if (bug->workaround)
    text_set(&effect, "%s. *Workaround:* %s", effect, bug->workaround);
  add_cell(page, effect);
  g_autofree char *versions = catalogue_versions(entry);
  if (bug->first_in_nvcc)
    text_set(&versions, "%s, and nvcc from %s", versions, bug->first_in_nvcc);
  add_cell(page, versions);
  add_cell(page, bug->fixed_in ? bug->fixed_in : "not yet");
  g_string_append_c(page, '\n');
}

// The findings in one stage, or with BUG_STAGE_COUNT the known bugs that are no findings.
static void add_table(GString *page, const char *heading, BugStage stage) {
  const GPtrArray *entries = catalogue_entries();
  g_autoptr(GString) rows = g_string_new(NULL);
  for (guint i = 0; i < entries->len; i++) {
    const CatalogueEntry *entry = entries->pdata[i];
    BugStage place = entry->bug->found_by_fuzz ? entry->bug->stage : BUG_STAGE_COUNT;
    if (place == stage)
      add_row(rows, entry);
  }
  if (rows->len)
    g_string_append_printf(page,
                           "\n## %s\n\n| case | reduced kernel | what goes wrong | bad | fixed in "
                           "|\n|---|---|---|---|---|\n%s",
                           heading, rows->str);
}

static void add_tables(GString *page) {
  g_string_append_c(page, '\n');
  for (BugStage stage = 0; stage < BUG_STAGE_COUNT; stage++)
    add_table(page, headings[stage], stage);
  add_table(page, "Known from public reports, and not counted", BUG_STAGE_COUNT);
  g_string_append_c(page, '\n');
}

static void add_counts(GString *page) {
  const GPtrArray *entries = catalogue_entries();
  guint found = 0, fixed = 0;
  for (guint i = 0; i < entries->len; i++) {
    const CaseBug *bug = ((const CatalogueEntry *)entries->pdata[i])->bug;
    found += bug->found_by_fuzz;
    fixed += bug->found_by_fuzz && bug->fixed_in;
  }
  g_string_append_printf(
      page, "%u bugs: %u are open in the newest release of their compiler, and %u are fixed", found,
      found - fixed, fixed);
}

static gboolean replace_part(const GMatchInfo *match, GString *page, void *unused G_GNUC_UNUSED) {
  g_autofree char *part = g_match_info_fetch(match, 1);
  g_string_append_printf(page, "<!-- catalogue %s -->", part);
  if (g_str_equal(part, "tables"))
    add_tables(page);
  else
    add_counts(page);
  g_string_append(page, "<!-- end -->");
  return FALSE;
}

char *remake_page(const char *old) {
  const GRegex *parts = text_regex("(?s)<!-- catalogue (tables|counts) -->.*?<!-- end -->");
  return g_regex_replace_eval(parts, old, -1, 0, 0, replace_part, NULL, NULL);
}
