// The right to change WARPDIFF_HOME. For toolchain/ alone.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  int lock;
  char *staging; // An empty folder for unfinished work, on the same file system.
} Home;

// Makes the folders, and waits for any other holder.
Home *home_open(GError **error);
// Removes the staging folder.
void home_close(Home *home);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Home, home_close)

// Renames, making the folders above `to`.
bool home_move(const char *from, const char *to, GError **error);
