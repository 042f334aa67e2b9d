// From the names that people give kernels to the entries of PTX, and back. For check/ alone.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The source, with what makes a compiler emit these kernels and say which entries they are. Either
// name may be NULL.
char *case_mark(const char *source, const char *kernel, const char *same_as);
// The entry that `name` means: "scan", "ns::scan<int, 4>", "scan(float*)" or a mangled name.
// `twin` says that it was marked as `same_as`. Fails with WD_ERROR_MISFIT, and lists the choices.
char *case_find_entry(const char *ptx, const char *name, bool twin, GError **error);
// For each entry its name in C++, with its parameters if another has the same name.
GStrv case_readable_names(char *const *entries);
