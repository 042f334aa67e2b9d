// Reads the patterns that are built into the program.
#include "harness/scan/patterns.h"
#include "generators/lang/embed.h"

// The Makefile writes it into the build folder: each file, after a line "//# PATH".
EMBED(scan_pattern_files, "scan-patterns.txt");

static void *read_patterns(void *unused) {
  (void)unused;
  GArray *patterns = g_array_new(FALSE, FALSE, sizeof(ScanPattern));
  g_autofree char *definitions = embed_part(scan_pattern_files, "corpus/common.scan");
  g_auto(GStrv) files = g_strsplit(scan_pattern_files, "\n//# ", -1);
  for (guint i = 1; files[0] && files[i]; i++) {
    g_auto(GStrv) path_and_text = g_strsplit(files[i], "\n", 2);
    g_autofree char *name = g_path_get_basename(path_and_text[0]);
    name[strlen(name) - strlen(".scan")] = '\0';
    ScanPattern pattern = {.entry = catalogue_find(name)};
    if (!pattern.entry)
      continue;
    g_autoptr(GError) error = NULL;
    pattern.pattern = ptx_pattern_parse(definitions, path_and_text[1], &error);
    if (!pattern.pattern)
      g_error("warpdiff was built with a faulty pattern: %s: %s", path_and_text[0], error->message);
    g_array_append_val(patterns, pattern);
  }
  return patterns;
}

const GArray *scan_patterns(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_patterns, NULL);
}
