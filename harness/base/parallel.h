// Runs jobs side by side, one to a core.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef bool ParallelJob(void *context, guint index, GError **error);

// Calls `job` for each index below `count`, and gives the error of the first index that failed.
bool parallel_run(guint count, ParallelJob *job, void *context, GError **error);
