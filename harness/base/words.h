// Sets of words as text.
#pragma once

#include <glib.h>

// The strings in order, each once, with a space between them. Sorts the array.
char *words_join_set(GPtrArray *words);
