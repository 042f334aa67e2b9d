// Watches how much memory a child takes, together with all that it has started.
//
// A resource limit would not do. It counts what is mapped and not what is used, and a compiler
// that meets it crashes, which would pass for a bug.
#pragma once

#include <glib.h>

// A look reads all of /proc, so most children end before the first.
#define MEMORY_LOOK_SECONDS 0.5

// The resident bytes of the process group that `leader` leads.
size_t memory_of_group(GPid leader);
size_t memory_of_self(void);
