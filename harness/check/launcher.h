// A program that launches a case and checks its result, with nothing of warpdiff. For check/ alone.
#pragma once

#include "harness/test/user.h"

// It exits 1 if the outputs are not those of `right`. With `entry`, it launches that kernel from
// the file kernel.cubin, and otherwise it holds the source. Data too large for the source is added
// to `files`, which maps names to texts.
char *launcher_write(const Test *test, const Result *right, const char *entry, bool of_twin,
                     GHashTable *files);
