// A failure, as small as it gets, on its way to a bug.
#pragma once

#include "harness/triage/blame.h"

// Borrows all that it points to.
typedef struct {
  const Exhibit *exhibit;
  gint64 kernel; // The exhibit's row.
  const Blame *blame;
  const Outcome *outcome; // In blame->bad.
  gint64 campaign;
  gint64 own_bug; // The bug whose example is being reduced again, or 0.
} Finding;
