// The list of toolchains, as `doctor` and `toolchains list` print it.
#pragma once

#include "harness/toolchain/toolchain.h"

// A table, or one JSON object for each toolchain.
void toolchain_table_print(const Toolchains *set, bool json);
