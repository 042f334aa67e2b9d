// Reads the patterns that are built into the program.
#include "harness/scan/patterns.h"
#include "generators/lang/embed.h"

// The Makefile writes it into the build folder: each file, after a line "//# PATH".
EMBED(scan_pattern_files, "scan-patterns.txt");

typedef struct {
  GArray *of_ptxas, *of_front_ends;
} Patterns;

static void add_pattern(const char *path, const char *text, void *data) {
  const Patterns *patterns = data;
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
  bool in_ptxas = pattern.entry->bug->stage == BUG_IN_PTXAS;
  g_array_append_val(in_ptxas ? patterns->of_ptxas : patterns->of_front_ends, pattern);
}

static void *read_patterns(void *unused G_GNUC_UNUSED) {
  static Patterns patterns;
  patterns.of_ptxas = g_array_new(FALSE, FALSE, sizeof(ScanPattern));
  patterns.of_front_ends = g_array_new(FALSE, FALSE, sizeof(ScanPattern));
  embed_each_part(scan_pattern_files, add_pattern, &patterns);
  return &patterns;
}

static const Patterns *all_patterns(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, read_patterns, NULL);
}

const GArray *scan_patterns(void) { return all_patterns()->of_ptxas; }

const GArray *scan_patterns_of_front_ends(void) { return all_patterns()->of_front_ends; }
