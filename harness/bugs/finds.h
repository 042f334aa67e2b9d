// Finds: reduced kernels from real campaigns, each labelled with its cause. The build puts the
// files that hold them into the program. After a few lines about itself, such a file has records
// like:
//
//   == min-of-negated | ptxas | wrong-value | -     cause, stage, symptom, a compiler's message
//   build ptxas                                     unless it is FINDS_USUAL_BUILD
//   warpdiff-kernel 3 arith 1 1 1 1 1 1             the kernel, as in generators/lang/text.h
//   ...
#pragma once

#include "harness/run/result.h"

#define FINDS_USUAL_BUILD "nvrtc --fmad=false | ptxas"

typedef struct {
  char *file;
  char *cause; // The name of a known bug, or of a cause that has no case yet.
  char *stage;
  Status status;
  char *detail;
  char *build;  // The one that fails, without versions.
  char *kernel; // Its stored form.
  char *digest; // Changes with the record, and with the version of signatures.
} Find;

// Of Find. They are read on first use, and never change.
const GPtrArray *finds_all(void);
// A short name for a text that a signature is made from.
char *finds_digest(const char *text);
