// Which known bug something is, how sure that is, and the words for it.
#pragma once

#include "harness/bugs/shapes.h"
#include "harness/store/store.h"

typedef enum {
  NAMING_NONE,
  NAMING_SAME,   // It has the very signature of that bug, and of no other.
  NAMING_ALIKE,  // There is less evidence.
  NAMING_UNLIKE, // It has that bug's shape, but a test has told the two apart.
} NamingKind;

typedef struct {
  NamingKind kind;
  const CatalogueEntry *entry; // NULL for NAMING_NONE.
} Naming;

// Whether it is taken to be that bug.
bool naming_is_known(Naming naming);
// As the database and JSON have it: "same". NULL for NAMING_NONE.
const char *naming_kind_name(NamingKind kind);
// "this is min-of-negated, fixed in CUDA 13.4", or NULL for NAMING_NONE.
char *naming_words(Naming naming);
// A bug's title, with those words after it in brackets if there are any.
char *naming_title(Naming naming, const char *title);
// Adds `catalogue`, `likeness` and `fixed_in`, which may each be null.
void naming_add_fields(Naming naming, GVariantDict *fields);

// What triage has decided for a bug, and how it records that.
Naming naming_stored(const Bug *bug);
void naming_store(Naming naming, Bug *bug);
// The same, but a bug that triage has not named gets NAMING_ALIKE if one of its signatures says so.
// It may be older than the known bug's entry.
bool naming_of_bug(Store *store, const Bug *bug, Naming *naming, GError **error);

// Of CatalogueEntry: the bugs that this version may have, and whose scan patterns match the module.
GPtrArray *naming_scan(const PtxModule *module, const Sighting *sighting);
// For users' code, which is not reduced: the bug of that version that has this message, or whose
// shape is in the PTX. `ptx` may be NULL.
Naming naming_of_code(const Sighting *sighting, Status status, const char *detail, const char *ptx);
