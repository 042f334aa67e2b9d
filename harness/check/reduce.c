// Confirms reduced sources with the full check.
#include "harness/check/reduce.h"

static bool keeps_verdict(const Test *candidate, const Runner *runner, bool thorough,
                          const void *context) {
  const CheckResult *found = context;
  const Failure *failure = found->failure;
  const CheckOptions options = {.builds = (const Build *const[]){failure->bad, failure->good, NULL},
                                .skip_sanitizer = !thorough};
  g_autoptr(CheckResult) result = check_test(candidate, &options, runner, NULL);
  if (!result)
    return false;
  if (found->verdict == VERDICT_COMPILER_CRASH)
    return result->verdict == VERDICT_COMPILER_CRASH;
  if (result->verdict == VERDICT_MISCOMPILE)
    return true;
  // Without `expect`, a wrong front end can only be shown to differ.
  bool provable = thorough && found->same_ptx;
  return result->verdict == VERDICT_DIVERGENT && !provable;
}

Test *check_reduce(const Test *test, const CheckResult *found, const Runner *runner, double seconds,
                   void (*say)(const char *line), GError **error) {
  if (!check_has_failure(test, found, error))
    return NULL;
  ReduceOptions options = {seconds, .context = found, .say = say};
  // Any source may show a crash, but PTX is invalid only if another build runs its source.
  if (found->failure->good)
    options.confirm = keeps_verdict;
  return reduce_failure(found->failure, runner, &options, error);
}
