// Generated kernels on a device: their launches, and what their results mean.
#pragma once

#include "harness/test/generated.h"

// Fills in a launch that borrows `name`, and whose arrays `owner` then owns, as blocks to g_free.
void launch_prepare(Launch *launch, const Kernel *kernel, const char *name, GPtrArray *owner);
// Values as the device holds them.
GBytes *launch_pack(Type type, const Value *values, size_t count);
// The outputs end to end, as the database keeps them: those of a run, and the expected ones.
GBytes *launch_actual(const Result *result);
GBytes *launch_expected(const Generated *generated);
// Makes a run a failure if it differs from the answer. Any NaN equals any other.
void launch_judge(const Generated *generated, Result *result);
// Up to `limit` lines like "out0[3]: expected 5, got 7", for outputs that are end to end.
// Returns NULL if `actual` has the wrong size.
char *launch_differences(const Generated *generated, GBytes *actual, unsigned limit);
