// Whether a front end can read CUDA's headers for __half, __nv_bfloat16 and the 8-bit floats.
#pragma once

#include "harness/toolchain/toolchain.h"

// NVRTC and clang borrow the headers, which may be missing, too old or too new for them. So the
// first call for a toolchain compiles a trivial source. Safe to call from many threads.
bool small_floats_are_usable(const Toolchain *front);
// Whether a generated source includes any of them.
bool small_floats_are_included(const char *source);
