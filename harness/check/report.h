// What a compiler engineer wants attached, for a user's kernel, PTX or program: report.md, a repro
// that needs nothing but the files beside it, the PTX, and the machine code where it can be
// disassembled. No file names this machine or its folders.
#pragma once

#include "harness/check/check.h"

typedef struct {
  GHashTable *files; // Names to texts.
  bool proved;       // The commands in report.md were run, and do what it says.
  char *proof;       // That, or why not, in a sentence.
} CheckReport;

// `found` is check_test's result for `test`, and `source` the test's own or a reduced one.
// Fails as check_reduce does. Nothing is written outside temporary folders.
CheckReport *check_report(const Test *test, const CheckResult *found, const char *source,
                          const Runner *runner, GError **error);
void check_report_free(CheckReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckReport, check_report_free)
