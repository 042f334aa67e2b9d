// What the checks find out about a test, and the checks themselves. For check/ alone.
#pragma once

#include "harness/test/kinds.h"

// What a check that ran clean rules out.
typedef enum {
  CLEAR_OF_OVERRUNS = 1 << 0,         // Of the buffers in global memory.
  CLEAR_OF_PRIVATE_OVERRUNS = 1 << 1, // In shared and local memory.
  CLEAR_OF_BAD_ARITHMETIC = 1 << 2,
  CLEAR_OF_SHARED_RACES = 1 << 3,
  CLEAR_OF_RACES = 1 << 4, // Of any kind.
  CLEAR_OF_BAD_SYNC = 1 << 5,
  CLEAR_OF_BAD_CALLS = 1 << 6,     // Such as abs of the lowest integer.
  CLEAR_OF_HOST_POINTERS = 1 << 7, // Among a kernel's arguments.
  CLEAR_OF_ORDER = 1 << 8,         // No bit of the result changes with the order of threads.
} Checked;

// The checks that look at a CUDA compiler's code, so that what they find may be its doing.
typedef enum {
  CHECK_INTERPRETED_ACCESS, // An overrun or a trap.
  CHECK_INTERPRETED_OTHER,
  CHECK_INTERPRETED_PADDING, // Unset bytes in an output, which a struct may explain.
  CHECK_FAULT,
  CHECK_GUARD_PAGES,
  CHECK_MEMCHECK,
  CHECK_RACECHECK,
  CHECK_INITCHECK,
  CHECK_SYNCCHECK,
  CHECK_POISON,
  CHECK_DIRT,
  CHECK_ORDER,
  CHECK_COUNT
} CheckKind;

// Lists of sentences.
typedef struct {
  GPtrArray *bugs;       // Each shows a bug of the user's.
  GPtrArray *doubts;     // Each keeps a difference from being put down to the compiler.
  GPtrArray *suspicions; // Each was found in one compiler's code, and not in another's.
  GPtrArray *notes;      // What ran clean.
  GPtrArray *unchecked;  // What could not run, and why.
  GArray *reports;       // What evidence_report has been told and evidence_weigh has not yet used.
  unsigned cleared;
  bool sanitized; // compute-sanitizer's memcheck ran clean.
  bool padded;    // An output may hold padding, so it proves nothing that unset values change it.
  const Result *host; // What the source gives on the CPU, or NULL. The Host owns it.
  char *warnings;     // The host compiler's, or NULL.
  char *unspecified;  // Why the source may have more than one right result, or NULL.
} Evidence;

Evidence *evidence_new(void);
// Moves all of `part` into `whole`.
void evidence_merge(Evidence *whole, Evidence *part);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

// Notes what a check found in one build's code, or with NULL that it ran clean. `build` is NULL for
// a command toolchain, and for PTX that is its own source. Takes `finding`.
void evidence_report(Evidence *evidence, CheckKind kind, const Build *build, char *finding);
// Whether there is a bug, or a report that may turn out to be one.
bool evidence_has_finding(const Evidence *evidence);
// Turns the reports into bugs and suspicions.
void evidence_weigh(Evidence *evidence);
// A bug that code with these PtxTraits may have and that is not among those `cleared`, or NULL.
const char *evidence_hazard(unsigned cleared, unsigned traits);

// Runs an artifact up to `times` times. *flake, which starts as NULL, gets how two runs differ.
Result *evidence_observe(const Test *test, const Artifact *artifact, const Runner *runner,
                         guint times, char **flake, GError **error);
// Runs a case again with other poison in its outputs. `usual` is what it gives with the usual one.
bool evidence_of_poison(const Test *test, const Artifact *artifact, const Runner *runner,
                        const Result *usual, Evidence *evidence, GError **error);

// The source, built for the CPU and run under the sanitizers.
typedef struct Host Host;
Host *host_run(const Test *test, const Runner *runner, GError **error);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)
// Reads those runs. Call it after the builds for the GPU, which teach what device printf writes.
// `traits` are the PtxTraits of those builds.
bool evidence_from_host(Host *host, unsigned traits, Evidence *evidence, GError **error);
// Looks on the CPU for what the evidence has not yet ruled out. `differs` says that builds do.
bool evidence_from_host_probes(Host *host, bool differs, Evidence *evidence, GError **error);
// Fills in Evidence.unspecified for a case that has Evidence.host.
bool evidence_of_one_result(Host *host, Evidence *evidence, GError **error);
// Runs compute-sanitizer's four tools on an unoptimised build, of `command` if that is not NULL.
bool evidence_from_sanitizer(const Test *test, const ConfigCommand *command, const Runner *runner,
                             Evidence *evidence, GError **error);
// Checks printf's formats in `ptx`, given a compiler's `warnings` about the source.
void evidence_from_formats(const Test *test, const char *ptx, const char *warnings,
                           Evidence *evidence);
