// Judges a test: is it the user's code or the compiler? docs/check.md has the rules of evidence.
#pragma once

#include "harness/diagnose/failure.h"
#include "harness/test/user.h"

typedef struct {
  // What to try: toolchains ("clang@19"), whole builds, or names of command toolchains. NULL means
  // the config's commands if it has any, else all that are installed. The unoptimised builds that
  // give the reference are always added.
  const char *const *toolchains;
  const Build *const *builds;    // Or NULL. These instead, up to a NULL.
  const Config *config;          // Or NULL. A test's own comes first.
  bool skip_sanitizer;           // Leave out compute-sanitizer, which takes seconds.
  void (*say)(const char *line); // For progress, or NULL. Any thread may call it.
} CheckOptions;

typedef struct {
  Verdict verdict;
  const char *stage; // For a compiler's fault, the kind of toolchain that has it. Else NULL.
  char *summary;     // The verdict in a sentence.
  // Texts: the names of builds, and sentences.
  GPtrArray *wrong, *agreeing, *evidence, *unchecked;
  char *log; // The compiler's own words, if it crashed or nothing compiled. Else NULL.

  // What shows the difference or the crash, for reduction and reports. Its test is as it was tried:
  // at that round, and perhaps with contraction off. NULL if no CUDA build shows anything.
  Failure *failure;
  char *bad_ptx; // What its bad build's front end wrote, or NULL.
  bool same_ptx; // Its builds give two answers from one PTX, which proves a miscompile.

  // Where launches were recorded. Otherwise zeros.
  guint64 launches;
  guint compared;     // Kernels.
  GPtrArray *kernels; // Of KernelVerdict.
  Scratch *scratch;   // Holds the recording, unless that is the user's.
  char *workaround;   // How to get the good build, or NULL.

  // For a test with a known verdict: what these toolchains should give, and whether they do.
  Verdict due;
  bool as_known;
} CheckResult;

CheckResult *check_test(const Test *test, const CheckOptions *options, const Runner *runner,
                        GError **error);
// With empty lists.
CheckResult *check_result_new(void);
void check_result_free(CheckResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckResult, check_result_free)

void check_say(const CheckOptions *options, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Adds a sentence with the end of what a run printed, unless it printed nothing.
bool check_quote_output(const char *build, const Result *seen, GPtrArray *sentences);

// Fails with WD_ERROR_INPUT unless the result has builds that show something of the compiler's.
bool check_has_failure(const Test *test, const CheckResult *result, GError **error);

// What can be checked in a folder and below it, in order: the YAML files that are cases or name a
// program, and the CUDA programs that none of those names. Adds a sentence to `skipped` for each
// other source that none names or includes.
GPtrArray *check_list_folder(const char *folder, GPtrArray *skipped, GError **error);

// A draft of a case file for the CUDA or PTX source at `path`, to be saved beside it.
// `kernel` is NULL for the first. `flags`, which may be NULL, are whole words such as "-Iinclude"
// and "-DN=4", with paths from the current folder.
char *check_draft(const char *path, const char *kernel, const char *const *flags,
                  const Runner *runner, GError **error);
