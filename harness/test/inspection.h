// Looks for bugs in the PTX of a case or a recorded launch, on the interpreter: races, overruns,
// unset values, bad masks and barriers, and traps. It needs no GPU.
//
// The kernel runs twice, with its threads in both orders. Of a grid that would take too many steps,
// only the first and the last blocks run. What is found in such a sample holds, but a sample is
// never clean.
//
// Correct code may branch on an unset value whose result it then drops, as in the unused part of a
// tile. So that is a finding only if the result misses `expect`, or changes with what unset values
// hold. A recorded launch's memory has padding and scratch space, so there it is never one.
//
// A finding in PTX may be the front end's doing. check/evidence.c says when it is the user's.
#pragma once

#include "harness/test/test.h"
#include "ptx/interp/run.h"

typedef struct {
  Result *seen;  // What the PTX gives with its threads in ascending order.
  char *finding; // The first, as a sentence. NULL if there is none.
  PtxFindingKind kind;
  enum { LINE_OF_PTX, LINE_OF_LIBRARY, LINE_OF_SOURCE } line; // The best that it names.
  // The finding is a plain copy of unset bytes, and the source may have structs.
  bool may_be_padding;
  char *gap;     // Why it may have missed a bug, in words that can follow "because". Or NULL.
  bool unsteady; // The order of threads changes the result. There is then a finding or a gap.
} Inspection;

// The most steps that one run of a user's kernel may take. It grows with the limit on time.
guint64 inspection_steps(const Runner *runner);

// The artifact must have compiled. Each run takes at most `steps`.
Inspection *inspection_run(const Test *test, const Artifact *artifact, const Runner *runner,
                           guint64 steps, GError **error);
void inspection_free(Inspection *inspection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inspection, inspection_free)

// Whether it has neither a finding nor a gap. False for NULL.
bool inspection_is_clean(const Inspection *inspection);
// Whether it is clean, and the PTX gives `good` and does not allow `bad`. If `bad` came from this
// PTX, the assembler is then wrong.
bool inspection_sides_with(const Inspection *inspection, const Test *test, const Result *good,
                           const Result *bad);
