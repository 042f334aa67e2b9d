// The files that are made from the catalogue. Each function gives a file's new text from its old
// one, with paths from the root of the source tree.
#pragma once

#include <glib.h>
#include <stdbool.h>

// corpus/signatures.txt. Lines whose case or find has not changed are kept, and the others take a
// compiler. A line that cannot be made here, or any with no `may_compile`, is left out, and
// `problems` gets a sentence about it.
char *remake_signatures(const char *old, bool may_compile, GPtrArray *problems, GError **error);
// A page of the manual: what stands between <!-- catalogue tables --> or <!-- catalogue counts -->
// and the next <!-- end --> is replaced.
char *remake_page(const char *old);
