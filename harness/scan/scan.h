// Looks for catalogued bugs of ptxas in a user's files, and with a GPU tries each match.
#pragma once

#include "harness/scan/files.h"
#include "harness/scan/patterns.h"
#include "harness/scan/trial.h"

enum { SCAN_MOST_CUTS = 2000 };

typedef struct {
  char *version;          // Of the CUDA release whose bugs are wanted: "13.0". NULL for all.
  bool is_default;        // Nobody named it, so the release that built a file counts too.
  const Toolchain *front; // For CUDA sources, or NULL.
  // That release's, or NULL if it is not installed, and then no match is run.
  const Toolchain *assembler;
} ScanRelease;

// Reads a --toolchain, or for NULL chooses the default ptxas. Free `version` afterwards.
bool scan_choose_release(const Toolchains *set, const char *spec, ScanRelease *release,
                         GError **error);

// All the places where one pattern matches in one function, on one line of source.
typedef struct {
  const ScanPattern *pattern;
  char *file;
  char *kernel, *function; // As the module exports them. They differ if the kernel calls it.
  char *source;            // NULL without line information.
  unsigned line;           // In `source`.
  unsigned ptx_line;       // Of the first place. 0 unless `file` is PTX.
  unsigned places;
  // The release that built the file, if no release was named and only that has the bug. Else NULL.
  char *built_by;
  GPtrArray *cuts; // Of PtxCut, for the first few places. Empty if no match can be run.
  TrialOutcome outcome;
  char *evidence; // For TRIAL_WRONG, from trial_describe.
} ScanMatch;

typedef struct {
  GPtrArray *matches;         // Of ScanMatch, in the order of the files and their text.
  GPtrArray *gaps;            // Of Gap.
  guint64 functions, kernels; // That were scanned. Kernels are functions too.
  unsigned bugs;              // That were looked for.
  unsigned left_out;          // Matches of bugs that the release does not have.
} Scan;

// `flags` are the user's for CUDA sources, and may be NULL. Fails as files_read and device_run do.
Scan *scan_run(char *const *paths, char *const *flags, const ScanRelease *release,
               const Runner *runner, GError **error);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)
