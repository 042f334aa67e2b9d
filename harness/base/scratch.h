// Temporary folders. All of one process's live under one root in TMPDIR, which is removed at exit.
// Roots left by a killed warpdiff are removed by the next one.
#pragma once

#include <glib.h>

typedef struct Scratch Scratch;

Scratch *scratch_new(GError **error);
const char *scratch_directory(const Scratch *scratch);
// The path of `name` inside the folder. The scratch owns the string.
const char *scratch_path(Scratch *scratch, const char *name);
// Writes `name` and returns its path, or fails with WD_ERROR_MACHINE. A size of -1 means a string.
const char *scratch_write(Scratch *scratch, const char *name, const void *data, gssize size,
                          GError **error);
// Removes the folder and all in it.
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

// Puts "." for the path of any of this process's scratches.
void scratch_hide_paths(GString *text);
// Removes a file or a whole tree, without following links.
void scratch_remove_tree(const char *path);
