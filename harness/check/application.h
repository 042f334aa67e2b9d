// Checks a program or a project through its launches: builds it once, runs it under the recorder,
// and judges each kernel in replay. Then it runs again with the guilty kernels replaced. Where no
// launch explains what it does, it is built and run whole, as by check_test.
#pragma once

#include "harness/check/kernel_verdict.h"

// Any other test, and one for which the options name builds, goes straight to check_test.
CheckResult *application_check(const Test *test, const CheckOptions *options, const Runner *runner,
                               GError **error);
// The same without whole builds, and with no run that only proves a workaround. The result is
// VERDICT_UNTESTED if it could not be recorded.
CheckResult *application_check_launches(const Test *test, const CheckOptions *options,
                                        const Runner *runner, GError **error);

// Whether the path is a recording's folder, or has the form FOLDER/KERNEL.
bool application_is_recording(const char *path);
CheckResult *application_check_recording(const char *path, const CheckOptions *options,
                                         const Runner *runner, GError **error);
