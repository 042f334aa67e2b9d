// Reads the patterns that are built into the program.
#include "harness/scan/patterns.h"
#include "generators/lang/embed.h"

// The Makefile writes it into the build folder: each file, after a line "//# PATH".
EMBED(scan_pattern_files, "scan-patterns.txt");

static void add_pattern(const char *path, const char *text, void *patterns) {
  g_autofree char *name = g_path_get_basename(path);
  name[strlen(name) - strlen(".scan")] = '\0';
  ScanPattern pattern = {.entry = catalogue_find(name)};
  if (!pattern.entry)
    return;
  g_autofree char *definitions = embed_part(scan_pattern_files, "corpus/common.scan");
  g_autoptr(GError) error = NULL;
  pattern.pattern = ptx_pattern_parse(definitions, text, &error);
  if (!pattern.pattern)
    g_error("warpdiff was built with a faulty pattern: %s: %s", path, error->message);
  g_array_append_val(patterns, pattern);
}

static void *read_patterns(void *unused G_GNUC_UNUSED) {
  GArray *patterns = g_array_new(FALSE, FALSE, sizeof(ScanPattern));
  embed_each_part(scan_pattern_files, add_pattern, patterns);
  return patterns;
}

const GArray *scan_patterns(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_patterns, NULL);
}

static bool matches_in(const PtxPattern *pattern, const PtxValues *values) {
  const GPtrArray *body = values->function->body;
  for (guint i = 0; i < body->len; i++) {
    const PtxStatement *root = body->pdata[i];
    if (root->kind != PTX_INSTRUCTION || !ptx_pattern_may_start(pattern, &root->instruction))
      continue;
    g_autoptr(GPtrArray) match = ptx_pattern_match(pattern, values, root, NULL);
    if (match)
      return true;
  }
  return false;
}

GPtrArray *scan_patterns_in(const PtxModule *module) {
  const GArray *patterns = scan_patterns();
  GPtrArray *entries = g_ptr_array_new();
  for (guint f = 0; f < module->functions->len; f++) {
    g_autoptr(PtxValues) values = ptx_values_new(module, module->functions->pdata[f]);
    for (guint i = 0; i < patterns->len; i++) {
      const ScanPattern *each = &g_array_index(patterns, ScanPattern, i);
      if (!g_ptr_array_find(entries, each->entry, NULL) && matches_in(each->pattern, values))
        g_ptr_array_add(entries, (void *)each->entry);
    }
  }
  return entries;
}
