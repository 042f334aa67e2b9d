// The files that one run of a program or a project has made, changed or removed. Caches and what
// compilers and build tools write are no results, and are left out.
#pragma once

#include "harness/run/printout.h"
#include "harness/sandbox/sandbox.h"

typedef enum { WRITTEN_CONTENTS, WRITTEN_LINK, WRITTEN_REMOVED } WrittenKind;

typedef struct {
  WrittenKind kind;
  char *name;   // From the current folder, or absolute outside it.
  char *digest; // Of all of it. For a link, the last part of the path that it holds.
  size_t size;
  GBytes *start; // Its first bytes, unless it has `text`.
  char *text;    // Without ignored lines. NULL if it is large or binary.
} WrittenFile;

// Gives the text to compare, for one that a run has printed or written.
typedef char *WrittenFilter(const char *text, const void *context);

// WrittenFile for each, in the order of their names. A file whose name `filter` drops is left out,
// and `rules` are told so.
GPtrArray *written_collect(const Sandbox *sandbox, PrintoutRules *rules, WrittenFilter *filter,
                           const void *context);
// Takes those of two runs of one build.
void written_learn_timings(PrintoutRules *rules, const GPtrArray *first, const GPtrArray *second);
// The first difference, in words, or NULL if there is none.
char *written_describe(PrintoutRules *rules, const GPtrArray *actual, const GPtrArray *wanted,
                       PrintoutTimings timings);
