// Catches what kernels print. For the processes that run them.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

bool printed_capture(GError **error);
off_t printed_size(void);
// All since the last call, as valid UTF-8.
char *printed_take(void);
