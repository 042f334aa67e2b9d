// The results as one HTML page that needs nothing else (docs/dashboard.md).
//
// The page holds its data as JSON, and the scripts in dashboard/ draw it.
#pragma once

#include "harness/store/store.h"

// Writes the page as output_write does, and sets *bugs to how many it shows. `db_option` is what
// the commands that it suggests need after them: " --db FILE", or "".
bool dashboard_write(Store *store, const char *db_option, const char *path, unsigned *bugs,
                     GError **error);
