// The patterns that scan looks for: the .scan files in corpus/, which the build puts into the
// program. Each lies beside the case of a catalogued bug, and has its name. They are read on first
// use, never change, and are never freed.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "ptx/pattern.h"

typedef struct {
  const CatalogueEntry *entry;
  const PtxPattern *pattern;
} ScanPattern;

// Of ScanPattern. A file whose case is not in the catalogue is left out.
const GArray *scan_patterns(void);
