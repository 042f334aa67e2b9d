// The files of one report, and the folder that they go to.
//
// report.md ends with a seal: a comment with checksums of what the report is on and of each file.
// By it a later run knows a report that it may replace.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Maps file names to their text, and owns both.
typedef GTree Bundle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, g_tree_unref)

Bundle *bundle_new(void);
void bundle_add(Bundle *bundle, const char *name, char *text); // Takes the text.
GStrv bundle_names(Bundle *bundle);                            // Sorted.

// What a report is on.
typedef struct {
  const char *name;     // "B7", or a file's base name.
  const char *identity; // Tells it from all others of that name. Only its checksum is written.
} BundleTarget;

// A folder may be missing, or empty, or hold an unedited report on the same target and nothing
// else. Any other is WD_ERROR_INPUT.
bool bundle_check_folder(const char *folder, const BundleTarget *target, GError **error);
// Seals the bundle, checks the folder, makes it, and replaces what it holds. A report whose seal
// has no checksums may have been edited, so it is moved to a new folder, which *moved_to then
// names.
bool bundle_write(Bundle *bundle, const char *folder, const BundleTarget *target, char **moved_to,
                  GError **error);
