// A stored kernel, ready to try. One that fails only among others keeps them.
#pragma once

#include "harness/store/store.h"
#include "harness/triage/trial.h"

typedef struct {
  GPtrArray *unit; // Of Specimen: the kernel alone, or all that are compiled together.
  unsigned index;
  const Specimen *specimen; // unit[index]
} Exhibit;

Exhibit *exhibit_new(Specimen *specimen); // Takes it.
// WD_ERROR_INPUT if the row is damaged.
Exhibit *exhibit_load(Store *store, gint64 kernel, GError **error);
void exhibit_free(Exhibit *exhibit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exhibit, exhibit_free)

// The row for unit[index]. With a count above 1 it keeps the whole unit.
KernelRow *exhibit_row(Specimen *const *unit, unsigned count, unsigned index, gint64 seed);

Outcome *exhibit_try(const Lab *lab, const Exhibit *exhibit, const Build *build, GError **error);
char *exhibit_source(const Exhibit *exhibit, Dialect dialect);
// The one build that a stored name stands for. WD_ERROR_UNTESTED if it is not installed.
Build *exhibit_build(const Toolchains *set, const char *name, GError **error);
