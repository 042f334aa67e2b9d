// C++ names from the names in compiled code.
#pragma once

#include <stdbool.h>

// A kernel's name in C++, with its parameters if `params`. As it is, if it is not mangled.
char *ptx_demangle(const char *entry, bool params);
