// The files of one report, and the folder that they go to.
//
// report.md ends with a seal: a comment with checksums of what the report is on and of each file.
// By it a later run knows a report that it may replace.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  GTree *texts; // File names to their text. It owns both.
  GTree *data;  // The same for files that may hold any bytes, as GBytes.
} Bundle;

Bundle *bundle_new(void);
void bundle_free(Bundle *bundle);
void bundle_add(Bundle *bundle, const char *name, char *text); // Takes the text.
void bundle_add_data(Bundle *bundle, const char *name, GBytes *data);
void bundle_add_all(Bundle *bundle, const Bundle *more);
GStrv bundle_names(const Bundle *bundle);                        // Sorted.
const char *bundle_text(const Bundle *bundle, const char *name); // NULL if there is no such text.
// What a file of either kind holds.
const char *bundle_contents(const Bundle *bundle, const char *name, size_t *size);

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
