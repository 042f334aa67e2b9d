// What the libFuzzer targets share. scripts/fuzz-readers.sh builds and runs them.
#pragma once

#include "harness/base/error.h"
#include "harness/base/scratch.h"
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Writes a file in a folder that lasts as long as the process, and returns its path.
static inline char *input_write(const char *name, const void *data, size_t size) {
  static Scratch *scratch;
  scratch = scratch ? scratch : scratch_new(NULL);
  char *path = g_build_filename(scratch_directory(scratch), name, NULL);
  g_autoptr(GError) error = NULL;
  (void)remove(path);
  g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, &error);
  g_assert_no_error(error);
  return path;
}

// A reader gives a result, or else blames the input and says why.
static inline void input_check(const void *result, const GError *error) {
  g_assert_true(result ? !error : g_error_matches(error, WD_ERROR, WD_ERROR_INPUT));
  g_assert_true(result || *error->message);
}
