// Searching and building text. Patterns are constants, and ^ and $ match at every line.
#pragma once

#include "harness/base/words.h"
#include <stdbool.h>

// Compiled once, and never freed.
GRegex *text_regex(const char *pattern);
bool text_has(const char *text, const char *pattern);
// The first group of the first match, or NULL.
char *text_find(const char *text, const char *pattern);
// The first group of every match.
GStrv text_find_all(const char *text, const char *pattern);
char *text_replace(const char *text, const char *pattern, const char *replacement);
char *text_first_line(const char *text);
// "a, b and c"
char *text_list(const GPtrArray *names);
// Replaces *text, which may be among the arguments.
void text_set(char **text, const char *format, ...) G_GNUC_PRINTF(2, 3);
void text_add(GPtrArray *texts, const char *format, ...) G_GNUC_PRINTF(2, 3);
