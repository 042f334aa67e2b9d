// Where a statement comes from: its line of source, and a kernel that runs it.
#pragma once

#include "ptx/module.h"

// Borrows the module. Making one reads all of it, and each question then takes constant time.
typedef struct PtxPlaces PtxPlaces;

PtxPlaces *ptx_places_new(const PtxModule *module);
void ptx_places_free(PtxPlaces *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxPlaces, ptx_places_free)

// The file and line of a PTX_LOCATION, or NULL. For code that was inlined from an installed header
// or package, they are those of the call. The text is borrowed.
const char *ptx_places_source(const PtxPlaces *places, const PtxStatement *location,
                              unsigned *line);
// A kernel that calls the function, directly or not. The function itself if none does.
const PtxFunction *ptx_places_kernel(const PtxPlaces *places, const PtxFunction *function);
