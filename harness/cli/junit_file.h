// The file of --junit. It passes only if the command exits 0: from the start it holds a failure, so
// that an earlier run's results never stand for a run that broke off or was killed.
#pragma once

#include "harness/cli/cli.h"
#include "harness/report/junit.h"

typedef struct {
  Junit *junit;     // The command adds its cases here.
  const char *path; // Borrowed. With NULL, nothing is written.
} JunitFile;

bool junit_file_open(JunitFile *file, const char *suite, const CliArgs *args, const char *path,
                     GError **error);
// Writes the cases, and one that fails if `status` means untested. Returns the exit status.
int junit_file_finish(JunitFile *file, int status);
// As cli_fail, and writes the cases with the error as one that fails.
int junit_file_fail(JunitFile *file, const GError *error);
void junit_file_clear(JunitFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JunitFile, junit_file_clear)
