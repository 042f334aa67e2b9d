// The `bug` of a case file: the compiler bug that the case shows (docs/cases.md).
#pragma once

#include "harness/config/document.h"

typedef enum {
  BUG_IN_PTXAS,
  BUG_IN_NVVM,        // The front end of NVRTC and nvcc.
  BUG_IN_NVVM_SECOND, // Only the one for compute_100 and later (toolchain/front_arch.h).
  BUG_IN_NVCC,        // A part of the front end that NVRTC lacks.
  BUG_IN_HEADERS,     // CUDA's own.
  BUG_IN_CLANG,
  BUG_STAGE_COUNT
} BugStage;

typedef struct {
  const char *name;              // As a case file spells it: "nvvm".
  const char *title;             // For people: "NVVM".
  const char *product;           // What its versions are versions of: "CUDA".
  const char *const *toolchains; // The kinds that hold it. The first is the one that blame names.
} BugStageInfo;

const BugStageInfo *bug_stage_info(BugStage stage);

typedef struct {
  BugStage stage;
  char *first, *last;    // The versions known to have it. `last` is NULL while it is open.
  char *first_in_nvcc;   // Before `first`, if nvcc had it earlier than NVRTC. Or NULL.
  char *fixed_in;        // The first version known not to have it. NULL if and only if `last` is.
  char *reduced;         // What sets it off, in a line of Markdown.
  char *effect;          // What goes wrong, likewise.
  char *workaround;      // Or NULL.
  bool even_unoptimised; // A bug of ptxas that shows at -O0 too.
  bool seen_on_gpu;      // The case has run on one.
  bool found_by_fuzz;    // Or else taken from a public report.
} CaseBug;

// Fails with WD_ERROR_INPUT, as the readers of document.h do.
CaseBug *case_bug_read(const DocNode *node, GError **error);
void case_bug_free(CaseBug *bug);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseBug, case_bug_free)

// The first version known to have it, of this kind of toolchain.
const char *case_bug_first(const CaseBug *bug, const char *kind);
// The toolchains that have it, as toolchains_select takes them.
GStrv case_bug_toolchains(const CaseBug *bug);
