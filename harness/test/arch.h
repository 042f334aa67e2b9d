// Which architecture a test is compiled for.
//
// Code for a target with a suffix may use more instructions, and runs on fewer GPUs: sm_90a only on
// sm_90, and sm_100f on sm_100 and the later ones of its family, such as sm_103.
#pragma once

#include "harness/test/user.h"

// Whether `arch` has a suffix, and its code runs on a GPU of the plain architecture `gpu`.
bool arch_is_variant(const char *arch, const char *gpu);
// The runner's, unless the test's flags or its PTX name a variant of that, or a generated kernel
// needs one. With no GPU and the default architecture, a test that names only newer ones gets the
// first of those. The string is never freed.
const char *arch_for_test(const Test *test, const Runner *runner);
