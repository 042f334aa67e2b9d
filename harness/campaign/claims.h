// Keeps two processes from running one campaign. A claim ends with its process, however that ends.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Claims Claims;

// For a database that exists. Close its store first: closing any descriptor of a file drops the
// locks that SQLite holds on it.
Claims *claims_open(const char *db, GError **error);
void claims_close(Claims *claims);

// These fail with WD_ERROR_INPUT if another process has the claim.
bool claims_take_campaign(Claims *claims, gint64 id, GError **error);
// For a campaign that is known by its seed and shard, and may not be stored yet.
bool claims_take_seed(Claims *claims, guint64 seed, unsigned shard, unsigned shards,
                      GError **error);
