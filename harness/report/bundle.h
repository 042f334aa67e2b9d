// The files of one report, and the folder that they go to.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Maps file names to their text, and owns both.
typedef GTree Bundle;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, g_tree_unref)

Bundle *bundle_new(void);
void bundle_add(Bundle *bundle, const char *name, char *text); // Takes the text.
GStrv bundle_names(Bundle *bundle);                            // Sorted.

// Ends report.md with a line that names `subject` and all the files. Call it last.
void bundle_seal(Bundle *bundle, const char *subject);
// A folder may be missing, or empty, or hold an earlier report on the same subject and nothing
// else. Any other is WD_ERROR_INPUT.
bool bundle_check_folder(const char *folder, const char *subject, GError **error);
// Checks the folder, makes it, and replaces what it holds.
bool bundle_write(Bundle *bundle, const char *folder, const char *subject, GError **error);
