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
