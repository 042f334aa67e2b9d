// The known bugs: every case in corpus/ that has a `bug` (docs/cases.md). The build puts those case
// files into the program, and they are read on first use. Entries never change, are never freed,
// and may be shared between threads.
#pragma once

#include "harness/config/case_bug.h"
#include "harness/toolchain/toolchain.h"

typedef struct {
  const char *name;   // Its case file's, without folder and suffix: "min-of-negated".
  const char *path;   // "corpus/min-of-negated.yaml"
  const char *source; // "corpus/min-of-negated.cu"
  bool wrong_code;    // Or else the compiler crashes, hangs or rejects valid code.
  const CaseBug *bug;
} CatalogueEntry;

// All entries, in the order of their names.
const GPtrArray *catalogue_entries(void);
// NULL if there is none of that name, which may itself be NULL.
const CatalogueEntry *catalogue_find(const char *name);

typedef enum {
  CATALOGUE_UNRELATED, // The toolchain does not hold the bug's stage.
  CATALOGUE_EARLIER,   // Older than any version known to have it. It may not have been tried.
  CATALOGUE_AFFECTED,
  CATALOGUE_UNTRIED, // Between the last version known to have it and the first known not to.
  CATALOGUE_FIXED,
} CatalogueStanding;

// For a version of the bug's product: "13.0" or "13.0.88" of CUDA, "19" of clang.
CatalogueStanding catalogue_standing_of_version(const CatalogueEntry *entry, const char *version);
// NVRTC and nvcc hold their release's ptxas. The driver counts as the ptxas of the newest release
// that it runs, and is CATALOGUE_UNTRIED if that is not known.
CatalogueStanding catalogue_standing(const CatalogueEntry *entry, const Toolchain *tool);

// "12.6 to 13.3", "12.0 on" or "14"
char *catalogue_versions(const CatalogueEntry *entry);
// "fixed in CUDA 13.4" or "not fixed yet"
char *catalogue_fix(const CatalogueEntry *entry);
// What to do short of an upgrade: the entry's own advice, or else that for its stage, or NULL.
const char *catalogue_workaround(const CatalogueEntry *entry);
