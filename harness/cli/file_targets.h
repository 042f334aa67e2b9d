// `reduce` and `report`, where the target is a user's case file, program, project or recording.
#pragma once

#include "harness/cli/checking.h"

extern char *file_target_time;

// Rows for a command's table of options.
// clang-format off
#define FILE_TARGET_OPTIONS \
  {"time", 0, 0, G_OPTION_ARG_STRING, &file_target_time, \
   "The most time to spend on reducing your file (2m)", "TIME"}, \
  CHECKING_OPTIONS
// clang-format on

typedef enum {
  USE_WHOLE,
  USE_REDUCED,
  USE_LEAST, // Reduced, and for a program only its guilty kernel.
} FileTargetUse;

// Whether `target` is meant as a file rather than as an id.
bool file_target_is(const char *target);

typedef struct {
  Checking checking;
  Test *test;
  CheckResult *found;
  Test *reduced; // Or NULL.
  guint lines_before;
} FileTarget;

// Loads and checks the first operand. Clear `job` afterwards, whether or not this succeeded.
bool file_target_open(FileTarget *job, const CliArgs *args, FileTargetUse use, GError **error);
void file_target_clear(FileTarget *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileTarget, file_target_clear)

// Returns the exit status. A NULL `output` is stdout.
int file_target_reduce(const CliArgs *args, const char *output);
