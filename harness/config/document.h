// A YAML file as a tree of nodes that know their place, and readers for the values in it.
//
// UTF-8 and UTF-16 work, with any line ending. Aliases and `<<` are expanded. A key that is given
// twice and a second document are refused. Every failure is a WD_ERROR_INPUT that opens with
// "FILE:LINE: ", or with "FILE: " if the file could not be read.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
  DOC_MAX_BYTES = 4 << 20,
  DOC_MAX_DEPTH = 32,
  DOC_MAX_NODES = 300000, // Counting all that aliases stand for.
};

typedef enum { DOC_EMPTY, DOC_SCALAR, DOC_LIST, DOC_MAP } DocKind;

typedef struct DocNode DocNode;
struct DocNode {
  DocKind kind;
  const char *path;
  guint line;       // From 1. For a value in a map, the line of its key.
  const char *key;  // For a value in a map, its key. An item of a list has the list's. Or NULL.
  const char *text; // DOC_SCALAR.
  DocNode **items;  // DOC_LIST and DOC_MAP: the values, in order.
  guint count;
};

// Owns its nodes and their strings.
typedef struct Doc Doc;

Doc *doc_load(const char *path, GError **error);
// The same for a file that is already in memory.
Doc *doc_parse(const char *path, const char *text, GError **error);
// DOC_EMPTY for a file with nothing but comments.
const DocNode *doc_root(const Doc *doc);
void doc_free(Doc *doc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Doc, doc_free)

// The value of `key`, or NULL, also if `map` is NULL or not a map.
const DocNode *doc_get(const DocNode *map, const char *key);
// Puts "FILE:LINE: KEY: " before a new message, or before that of *error. Both return false.
bool doc_fail(const DocNode *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool doc_blame(const DocNode *node, GError **error);

// All that follow accept a NULL node, for a key that was left out, and then change nothing.
// Lists of names end with NULL.

// Checks that the node is a map, or empty, and has no keys but these.
bool doc_allow(const DocNode *map, const char *const *keys, GError **error);
// Checks that it has all of these.
bool doc_require(const DocNode *map, const char *const *keys, GError **error);

bool doc_text(const DocNode *node, const char **text, GError **error);
bool doc_bool(const DocNode *node, bool *value, GError **error);
// As in literal.h.
bool doc_integer(const DocNode *node, gint64 min, guint64 max, guint64 *value, GError **error);
bool doc_uint(const DocNode *node, guint min, guint max, guint *value, GError **error);
bool doc_real(const DocNode *node, double min, double max, double *value, GError **error);
bool doc_duration(const DocNode *node, double *seconds, GError **error);
// Which of `names` it is, in either letter case.
bool doc_choice(const DocNode *node, const char *const *names, int *index, GError **error);
// A list of texts, or a lone one. `lines`, unless NULL, gets a new array with a guint for each.
bool doc_texts(const DocNode *node, GStrv *texts, GArray **lines, GError **error);
// A list with one argument in each item, or a lone text that is split as a shell would split it.
bool doc_arguments(const DocNode *node, GStrv *arguments, GError **error);
