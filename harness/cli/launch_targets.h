// For commands that work on one kernel: finds the guilty one of a recording, a project or a
// program.
#pragma once

#include "harness/cli/checking.h"

// `path` is a recording or a program, or NULL for the project of --run. Each function gives NULL
// with no error for a program or a project in which no launch differs.

// The launch, or for a front end's bug its case.
Failure *launch_target_failure(const CliArgs *args, const char *path, GError **error);
// The launch as a case, reduced as by kernel_as_case. Sets *found to its verdict, and
// *lines to how many the source had before.
Test *launch_target_case(const Checking *checking, const char *path, double seconds,
                         CheckResult **found, guint *lines, GError **error);

// Fails unless the folder is new or empty.
bool launch_target_check_folder(const char *folder, GError **error);
// Copies such a case's files into it.
bool launch_target_save(const Test *test, const char *source, const char *folder, GError **error);
// Saves a kernel of a recording as a case, whatever its verdict.
bool launch_target_draft(const Checking *checking, const char *path, const char *folder,
                         GError **error);
