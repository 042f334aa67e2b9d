// NumPy's .npy files, in versions 1 to 3 of the format.
#pragma once

#include "harness/config/element.h"

// The elements of the array, whatever its shape. It must be of `type`, in C order, and neither
// empty nor over `max_bytes`. Fails with a WD_ERROR_INPUT that names the file.
GBytes *npy_load(const char *path, ElementType type, size_t max_bytes, GError **error);
