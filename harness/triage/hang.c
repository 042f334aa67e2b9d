// Short limits while a hang is being studied, and the full one before it is called a bug.
#include "harness/triage/hang.h"

#define HASTY_SECONDS 3
#define LEAST_SECONDS 0.75 // A compiler that has to be loaded again takes part of this.

Lab hang_lab(const Lab *full) {
  Lab lab = *full;
  lab.compile_timeout = MIN(lab.compile_timeout, HASTY_SECONDS);
  return lab;
}

bool hang_hasten(Lab *lab, const Exhibit *exhibit, const Build *good, GError **error) {
  g_autoptr(GTimer) timer = g_timer_new();
  g_autoptr(Outcome) passed = exhibit_try(lab, exhibit, good, error);
  double ample = 3 * g_timer_elapsed(timer, NULL);
  lab->compile_timeout = MIN(lab->compile_timeout, MAX(ample, LEAST_SECONDS));
  return passed != NULL;
}

bool hang_confirm(const Lab *full, const Exhibit *exhibit, const Build *bad, const Toolchain *tool,
                  bool *holds, GError **error) {
  g_autoptr(Outcome) outcome = exhibit_try(full, exhibit, bad, error);
  *holds = outcome && outcome->symptom == SYMPTOM_COMPILER_HANG && outcome->tool == tool;
  return outcome != NULL;
}
