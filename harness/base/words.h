// Lists of arguments, names or sentences.
#pragma once

#include <glib.h>

// A list that owns its words.
GPtrArray *words_new(void);
void words_add(GPtrArray *words, const char *const *more);
#define WORDS_ADD(words, ...) words_add(words, (const char *[]){__VA_ARGS__, NULL})
// For sorting an array of texts.
int words_compare(const void *a, const void *b);
// With a NULL at the end. Good until the list changes.
const char *const *words_get(GPtrArray *words);
// Replaces *list with a copy of the words.
void words_store(GStrv *list, GPtrArray *words);
