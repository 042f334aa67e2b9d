// Gathers a test's own headers, so that it builds in one flat folder with no -I.
//
// Each header that is found beside the file that includes it, or through -I, -isystem or -include,
// gets a plain name, and the #include lines are rewritten to match. The system's and the toolkit's
// headers are left where they are. Conditions are not evaluated, so a header that only some builds
// read comes too.
#pragma once

#include "harness/test/user.h"

enum { HEADERS_MAX_FILES = 2000 };

typedef struct {
  char *source;       // The test's, rewritten.
  GPtrArray *flags;   // The test's, without folders.
  GPtrArray *sources; // The names of a program's further sources.
  GHashTable *files;  // Names to texts: those sources, and the headers.
  GHashTable *names;  // Their real paths to their names.
} Headers;

// With nothing in it.
Headers *headers_new(void);
// No file gets a name that the pattern `reserved` matches. Fails with WD_ERROR_INPUT past
// HEADERS_MAX_FILES, or on a file that is no source.
Headers *headers_gather(const Test *test, const Toolchains *set, const char *reserved,
                        GError **error);
// The name of the file at `path`, or NULL if it was not gathered.
const char *headers_name(const Headers *headers, const char *path);
void headers_free(Headers *headers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Headers, headers_free)
