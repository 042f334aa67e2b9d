// The whole database, summed up for the dashboard.
#pragma once

#include "harness/store/store.h"

// Begins a transaction that only reads, so that a campaign can go on writing while all that is read
// here is of one moment. End it with store_end.
bool overview_begin(Store *store, GError **error);
// A JSON object, with the members that overview.c lists. Its strings need not be valid UTF-8.
char *overview_json(Store *store, GError **error);
