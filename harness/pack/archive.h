// The container of a pack: named members under one checksum. For pack/ alone.
#pragma once

#include "harness/base/output.h"

#define ARCHIVE_MAGIC OUTPUT_PACK_MAGIC

// The members are a table of GBytes by name. Names are of letters, digits, `.` and `-`.
GHashTable *archive_new(void);
void archive_put_text(GHashTable *members, const char *name, const char *text);
// `path` is for messages.
GBytes *archive_join(GHashTable *members, const char *path, GError **error);
GHashTable *archive_split(GBytes *file, const char *path, GError **error);
// Fails with WD_ERROR_INPUT.
bool archive_damaged(const char *path, const char *how, GError **error);

// The names of the ImageKinds in a pack, and then NULL.
extern const char *const archive_image_kinds[];
