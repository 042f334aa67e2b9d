// How two keys of wrong code that are not equal relate.
#pragma once

#include <stdbool.h>

// Whether two small kernels are taken to show one bug. Either one key holds all of the other, which
// is too particular for that to be an accident; or both start from the same kind of value that
// fills only part of its register, whose other bits go wrong whichever instruction reads them.
bool kinship_same_bug(const char *a, const char *b);
// False for two keys of an assembler that share nothing of note.
bool kinship_possible(const char *a, const char *b);
// Whether the first key has fewer words.
bool kinship_is_plainer(const char *a, const char *b);
// For two results of ptx_constants: "a constant feeds bfe.32" or "no constant feeds bfe.32", said
// of the first, if both have an unusual instruction and just one gives it a constant. Or else NULL.
char *kinship_constants_differ(const char *a, const char *b);
