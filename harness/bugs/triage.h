// Takes stored divergences to bugs: confirm, blame, attribute or reduce, and group.
// Many threads may share a Triage. Each divergence is settled in one transaction, so work that is
// cut short leaves it queued.
#pragma once

#include "harness/bugs/known.h"
#include "harness/config/config.h"

typedef struct Triage Triage;

typedef enum { TRIAGE_NEW_BUG, TRIAGE_KNOWN_BUG, TRIAGE_REGRESSED, TRIAGE_SUSPECT } TriageEvent;
// Called on the thread that did the work. The id is a bug's, or a suspect divergence's.
typedef void (*TriageListener)(TriageEvent event, gint64 id, const char *text, void *data);

// Borrows its arguments. The queue starts with the divergences that the store has queued.
Triage *triage_new(Store *store, const Runner *runner, const Config *config,
                   TriageListener listener, void *data, GError **error);
void triage_free(Triage *triage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Triage, triage_free)

Known *triage_known(Triage *triage); // A new reference.
// Queues a stored kernel's divergences, ahead of the others if it has no known bug's pattern.
void triage_enqueue(Triage *triage, gint64 kernel, const Kernel *tree);
// The next kernel's id, or 0.
gint64 triage_take(Triage *triage);
unsigned triage_waiting(Triage *triage);
// The threads that reductions are using besides their callers'. Each needs a core.
unsigned triage_helpers(Triage *triage);
// Call it before any work. Reductions stop early at this g_get_monotonic_time, and other work
// fails with WD_ERROR_INTERRUPTED soon after. Their divergences stay queued.
void triage_set_deadline(Triage *triage, gint64 deadline);

typedef struct {
  const char *build; // The name, interned, of a build in which the kernel had failed. Or NULL.
  unsigned new_bugs;
} TriageOutcome;

// Settles the kernel's queued divergences. Those whose build cannot run here stay queued. A kernel
// that faults or hangs on the GPU goes back into the queue if another such is being settled.
bool triage_kernel(Triage *triage, gint64 kernel, TriageOutcome *outcome, GError **error);
// Reduces one divergence, whatever its state, and updates the record.
bool triage_divergence(Triage *triage, Divergence *divergence, GError **error);
