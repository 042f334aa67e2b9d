// Generated kernels on a device: their launches, and what their results mean.
#pragma once

#include "harness/triage/trial.h"

// Fills in a launch whose arrays and name `owner` then owns, as blocks to g_free.
void launch_prepare(Launch *launch, const Kernel *kernel, char *name, GPtrArray *owner);
// Values as the device holds them.
GBytes *launch_pack(Type type, const Value *values, size_t count);
// All of the expected outputs, end to end, as in Outcome.actual.
GBytes *launch_expected(const Specimen *specimen);
// Compares a run with the answer. Any NaN equals any other.
Outcome *launch_judge(const Specimen *specimen, const RunResult *result);
// Up to `limit` lines like "out0[3]: expected 5, got 7", for outputs that are end to end.
// Returns NULL if `actual` has the wrong size.
char *launch_differences(const Specimen *specimen, GBytes *actual, unsigned limit);
