// Short limits while a hang is being studied, and the full one before it is called a bug.
#include "harness/diagnose/hang.h"

#define SHORT_SECONDS 3
#define LEAST_SECONDS 0.75 // A compiler that has to be loaded again takes part of this.

Runner hang_runner(const Runner *full) {
  Runner runner = *full;
  runner.compile_timeout = MIN(runner.compile_timeout, SHORT_SECONDS);
  return runner;
}

bool hang_shorten_limit(Runner *runner, const Test *test, const Build *good, GError **error) {
  g_autoptr(GTimer) timer = g_timer_new();
  g_autoptr(Result) passed = test_try(test, good, runner, error);
  double ample = 3 * g_timer_elapsed(timer, NULL);
  runner->compile_timeout = MIN(runner->compile_timeout, MAX(ample, LEAST_SECONDS));
  return passed != NULL;
}

bool hang_confirm(const Runner *full, const Failure *failure, bool *holds, GError **error) {
  g_autoptr(Result) result = test_try(failure->test, failure->bad, full, error);
  if (!result)
    return false;
  *holds = result->status == STATUS_COMPILER_HANG && result->tool == failure->result->tool;
  return true;
}
