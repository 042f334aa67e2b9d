// What barriers in memory need of cp.async.
#pragma once

#include "ptx/interp/machine.h"

// Writes all of the thread's copies that are under way, whether they are in a group or not.
void memory_finish_copies(Thread *thread);
