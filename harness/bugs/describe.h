// Chooses what a failure's signature is made from, and compiles the kernel if that is its PTX.
//
// A compiler's failure is described by its message, if that names a cause. Anything else is
// described by what the blamed stage saw: the PTX for an assembler, and otherwise the source.
#pragma once

#include "harness/bugs/signature.h"
#include "harness/test/generated.h"

// Borrows all that it points to.
typedef struct {
  const char *stage;
  Status status;
  const char *detail;
  const Kernel *kernel;
  bool among_others;  // It fails only when compiled with other kernels.
  const Build *build; // Whose front end makes the PTX, or NULL to describe the source.
} Description;

// "ptxas: wrong-value", and for a compiler's failure its message too.
char *describe_head(const char *stage, Status status, const char *detail);
// NULL unless it is a compiler's failure whose message names a cause.
Signature *describe_message(const char *stage, Status status, const char *detail);
// *compiled is set to false if the front end gave no PTX, so that the source had to do.
Signature *describe_failure(const Description *failure, const CompileOptions *options,
                            bool *compiled, GError **error);

// A reduced kernel's pattern_telling_styles, which say more than its signature does.
Styles describe_needed_styles(const Kernel *kernel);
bool describe_needs_one_of(const Kernel *kernel, const Styles *styles);
