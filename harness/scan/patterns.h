// Patterns of PTX: the .scan files in corpus/, which the build puts into the program. Each lies
// beside the case of a catalogued bug, and has its name. A file whose case is not in the catalogue
// is left out. They are read on first use, never change, and are never freed.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "ptx/pattern.h"

typedef struct {
  const CatalogueEntry *entry;
  const PtxPattern *pattern;
} ScanPattern;

// Of ScanPattern: what sets off a bug of ptxas. `scan` looks for these.
const GArray *scan_patterns(void);
// Of ScanPattern: the wrong code that a front end's bug writes. Right code can have it too, so it
// only names a failure.
const GArray *scan_patterns_of_front_ends(void);
