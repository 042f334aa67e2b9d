// `reduce` and `report`, where the target is a user's case file or program.
#pragma once

#include "harness/cli/checking.h"
#include "harness/report/bundle.h"

extern char *file_target_time;

// Rows for a command's table of options.
// clang-format off
#define FILE_TARGET_OPTIONS \
  {"time", 0, 0, G_OPTION_ARG_STRING, &file_target_time, \
   "The most time to spend on reducing your file (2m)", "TIME"}, \
  CHECKING_OPTIONS
// clang-format on

// Whether `target` is meant as a file rather than as an id.
bool file_target_is(const char *target);
// bundle_write, with a word on any report that it moves aside. For stored targets too.
bool file_target_save_report(Bundle *bundle, const char *folder, const BundleTarget *target,
                             GError **error);
// These return the exit status. A NULL `output` is stdout.
int file_target_reduce(const CliArgs *args, const char *output);
int file_target_report(const CliArgs *args, const char *folder, bool reduce);
