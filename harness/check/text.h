// Small things done to text all over check/. Patterns are constants, and ^ and $ match at every
// line.
#pragma once

#include <glib.h>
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

// A list of arguments or of sentences. It owns them.
GPtrArray *words_new(void);
void words_add(GPtrArray *words, const char *const *more);
#define WORDS_ADD(words, ...) words_add(words, (const char *[]){__VA_ARGS__, NULL})
// For sorting an array of texts.
int words_compare(const void *a, const void *b);
// With a NULL at the end. Good until the list changes.
const char *const *words_get(GPtrArray *words);
