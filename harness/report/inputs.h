// The files that a user's program reads, for its report.
//
// A report is one flat folder, so each path among the program's arguments and the strings of its
// sources loses its folders: "../data/a.bin" becomes "a.bin", and "data/%d.bin" becomes "%d.bin".
// The candidates are the files named, those beside them, and those in the current folder. A report
// is published, so it gets only the candidates that a run of its repro is seen to read:
//
//   inputs_find;  do { plan a repro;  inputs_lend;  run it;  inputs_note_reads } while
//   inputs_narrow
#pragma once

#include "harness/base/scratch.h"
#include "harness/report/bundle.h"
#include "harness/test/standalone.h"

enum { INPUTS_MAX_BYTES = 64 << 20, INPUTS_MAX_FILES = 2000 };

typedef struct Inputs Inputs;

Inputs *inputs_find(const Standalone *program);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

// With the paths that they have in the report.
GStrv inputs_arguments(const Inputs *inputs);
char *inputs_rewrite_source(const Inputs *inputs, const char *source);
// Adds the files that are known to be read, without this machine's paths in them.
void inputs_attach(const Inputs *inputs, Bundle *bundle);
// The name of a file that the program names and that is past the limits, or NULL.
const char *inputs_too_large(const Inputs *inputs);

// Until it is known which are read, copies the candidates to the folder of a run and watches them.
bool inputs_lend(Inputs *inputs, Scratch *folder, GError **error);
void inputs_note_reads(Inputs *inputs);
// Drops what the runs did not use. Returns whether the repro must be made again.
bool inputs_narrow(Inputs *inputs);
// Whether this file of a run's folder is an input that the run has left as it was.
bool inputs_is_unchanged(const Inputs *inputs, const char *name, GBytes *contents);
