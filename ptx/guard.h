// Plants the traps of PTX_ABS_GUARDED and PTX_ARITHMETIC_GUARDED. For ptx/ alone.
#pragma once

#include "ptx/module.h"

char *ptx_guard(const PtxModule *module, bool all_arithmetic);
