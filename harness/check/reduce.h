// Makes a user's source smaller while it still shows the same difference or crash.
//
// Lines, blocks and operands are deleted in this process, where compilers and executors stay warm,
// and then C-Vise goes on if it is installed. `expect` is dropped: the good and the bad build must
// still differ, and the checks must still find no bug in the source.
#pragma once

#include "harness/check/check.h"

typedef struct {
  double seconds;                               // For all of it.
  void (*progress)(guint lines, void *context); // Or NULL. Called on the caller's thread.
  void *context;
} ReduceOptions;

typedef struct {
  char *source; // Never larger than the original, and perhaps the same.
  guint lines_before, lines_after;
  char *advice; // How a smaller one may be had, or NULL.
} Reduction;

// `found` is check_test's result for `test`. Fails with WD_ERROR_INPUT if it is not a
// miscompile, a crash or a divergence between builds, or if the test is a project.
Reduction *check_reduce(const Test *test, const CheckResult *found, const Runner *runner,
                        const ReduceOptions *options, GError **error);
void reduction_free(Reduction *reduction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reduction, reduction_free)
