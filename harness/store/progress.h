// What a running campaign needs from the store: how far it has got, and room to go on.
#pragma once

#include "harness/store/store.h"

// For each campaign, bug and build, this many divergences are kept. Later ones are only counted.
#define STORE_HITS_KEPT 20

// Stores a block, and adds it to its campaign's kernels and seconds.
bool store_add_block(Store *store, Block *block, GError **error);
// The gint64 numbers of the campaign's blocks, in order.
GArray *store_block_numbers(Store *store, gint64 campaign, GError **error);
// One of the campaign's settings as text: the items of a list, or one item, or none.
GStrv store_setting(Store *store, gint64 campaign, const char *name, GError **error);
// Deletes a kernel and counts its divergences in counted_hits, if each of them is put down to a
// bug, was not reduced, and has STORE_HITS_KEPT others like it.
bool store_thin_out(Store *store, gint64 kernel, GError **error);
