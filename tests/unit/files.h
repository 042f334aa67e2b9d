// Input files for unit tests, in a folder that is removed at exit.
#pragma once

#include "harness/base/error.h"
#include "harness/base/scratch.h"

// Writes a file and returns its path. A size of -1 means a string.
static inline const char *write_file(const char *name, const void *data, gssize size) {
  static Scratch *folder;
  if (!folder)
    folder = scratch_new(NULL);
  const char *path = scratch_write(folder, name, data, size, NULL);
  g_assert_nonnull(path);
  return path;
}

// Checks that `error` is about bad input and that its message holds `part`.
static inline void assert_refused(const GError *error, const char *part) {
  if (!g_error_matches(error, WD_ERROR, WD_ERROR_INPUT) || !strstr(error->message, part))
    g_test_fail_printf("expected '%s' in '%s'", part, error ? error->message : "no error");
}
