// Writes a test as a case file, with all that it needs beside it.
#pragma once

#include "harness/test/standalone.h"

#define CASE_FILES_YAML "case.yaml"

// Names to GBytes: CASE_FILES_YAML, the source, its headers, and .npy files for long arrays.
// `standalone` must have a launch. `flags`, which may be NULL, are added to the test's own.
// The same test always gives the same files.
GTree *case_files(const Standalone *standalone, const char *const *flags);
