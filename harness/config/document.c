// Builds the tree of a YAML file from libyaml's events, within the limits.
#include "harness/config/document.h"
#include "harness/base/error.h"
#include <errno.h>
#include <stdio.h>
#include <yaml.h>

struct Doc {
  GStringChunk *strings;
  GPtrArray *nodes;
  DocNode *root;
};

typedef struct {
  Doc *doc;
  const char *path;
  GString *input;
  yaml_parser_t parser;
  yaml_event_t event;  // The next one to use.
  GHashTable *anchors; // Name to node, once the node is complete.
  GError **error;
} Reader;

static guint event_line(const Reader *r) { return (guint)r->event.start_mark.line + 1; }

static void *refuse(const Reader *r, guint line, const char *format, ...) G_GNUC_PRINTF(3, 4);
static void *refuse(const Reader *r, guint line, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *cause = g_strdup_vprintf(format, args);
  va_end(args);
  wd_fail(r->error, WD_ERROR_INPUT, "%s:%u: %s", r->path, line, cause);
  return NULL;
}

static guint line_at(const Reader *r, size_t offset) {
  guint line = 1;
  for (size_t i = 0; i < MIN(offset, r->input->len); i++)
    line += r->input->str[i] == '\n';
  return line;
}

static void refuse_syntax(const Reader *r) {
  const yaml_parser_t *p = &r->parser;
  guint line = (guint)p->problem_mark.line + 1;
  int next = p->buffer.pointer < p->buffer.last ? *p->buffer.pointer : 0;
  const char *odd_space = strstr(r->input->str, "\u00a0");
  if (p->error == YAML_READER_ERROR) {
    refuse(r, line_at(r, p->problem_offset), "not text (%s); save the file as UTF-8", p->problem);
  } else if (next == '\t') {
    refuse(r, line, "YAML does not allow a tab here; indent with spaces");
  } else if (next && strchr("`@%", next) && p->error == YAML_SCANNER_ERROR) {
    refuse(r, line, "YAML does not allow %c here; remove it or put the value in quotes", next);
  } else if (odd_space) {
    refuse(r, line, "not valid YAML, and line %u has a no-break space; make it a plain one",
           line_at(r, (size_t)(odd_space - r->input->str)));
  } else if (p->context) {
    refuse(r, line, "not valid YAML: %s %s that starts on line %zu", p->problem, p->context,
           p->context_mark.line + 1);
  } else {
    refuse(r, line, "not valid YAML: %s; check the indentation and quotes", p->problem);
  }
}

static bool advance(Reader *r) {
  yaml_event_delete(&r->event);
  if (yaml_parser_parse(&r->parser, &r->event))
    return true;
  refuse_syntax(r);
  return false;
}

static DocNode *new_node(Reader *r, DocKind kind, const char *key, guint depth) {
  if (depth > DOC_MAX_DEPTH)
    return refuse(r, event_line(r), "nested over the limit of %d levels", DOC_MAX_DEPTH);
  if (r->doc->nodes->len >= DOC_MAX_NODES)
    return refuse(r, event_line(r), "over the limit of %d values, counting what aliases stand for",
                  DOC_MAX_NODES);
  DocNode *node = g_new(DocNode, 1);
  *node = (DocNode){.kind = kind, .path = r->path, .line = event_line(r), .key = key};
  g_ptr_array_add(r->doc->nodes, node);
  return node;
}

static DocNode *copy_node(Reader *r, const DocNode *from, const char *key, guint depth) {
  DocNode *node = new_node(r, from->kind, key, depth);
  if (!node)
    return NULL;
  node->text = from->text;
  node->items = g_new(DocNode *, from->count);
  for (; node->count < from->count; node->count++) {
    const DocNode *item = from->items[node->count];
    node->items[node->count] =
        copy_node(r, item, from->kind == DOC_MAP ? item->key : key, depth + 1);
    if (!node->items[node->count])
      return NULL;
  }
  return node;
}

static DocNode *read_alias(Reader *r, const char *key, guint depth) {
  const char *name = (const char *)r->event.data.alias.anchor;
  const DocNode *from = g_hash_table_lookup(r->anchors, name);
  if (!from)
    return refuse(r, event_line(r), "*%s has no &%s that ends before it", name, name);
  return copy_node(r, from, key, depth);
}

static DocNode *read_scalar(Reader *r, const char *key, guint depth) {
  static const char *const nothing[] = {"", "~", "null", "Null", "NULL", NULL};
  const char *text = (const char *)r->event.data.scalar.value;
  if (strlen(text) != r->event.data.scalar.length)
    return refuse(r, event_line(r), "a value holds a NUL character; remove it");
  bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  bool empty = plain && g_strv_contains(nothing, text);
  DocNode *node = new_node(r, empty ? DOC_EMPTY : DOC_SCALAR, key, depth);
  if (node && !empty)
    node->text = g_string_chunk_insert(r->doc->strings, text);
  return node;
}

static DocNode *read_node(Reader *r, const char *key, guint depth);

static DocNode *read_entry(Reader *r, GHashTable *seen, guint depth) {
  guint line = event_line(r);
  if (r->event.type != YAML_SCALAR_EVENT)
    return refuse(r, line, "a key must be a plain word");
  char *key = g_string_chunk_insert(r->doc->strings, (const char *)r->event.data.scalar.value);
  const DocNode *first = g_hash_table_lookup(seen, key);
  if (first)
    return refuse(r, line, "\"%s\" is already given on line %u; keep one", key, first->line);
  if (!advance(r))
    return NULL;
  DocNode *value = read_node(r, key, depth);
  if (value) {
    value->line = line;
    g_hash_table_insert(seen, key, value);
  }
  return value;
}

// Replaces the `<<` entry of a map with those of its keys that the map does not have itself.
static bool merge(Reader *r, GPtrArray *items, GHashTable *seen) {
  DocNode *base = g_hash_table_lookup(seen, "<<");
  if (!base)
    return true;
  if (base->kind != DOC_MAP)
    return refuse(r, base->line, "<< takes one alias of a map, as in <<: *name");
  g_ptr_array_remove(items, base);
  for (guint i = 0; i < base->count; i++)
    if (!g_hash_table_contains(seen, base->items[i]->key))
      g_ptr_array_add(items, base->items[i]);
  return true;
}

static DocNode *read_collection(Reader *r, DocKind kind, const char *key, guint depth) {
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  DocNode *node = new_node(r, kind, key, depth);
  if (!node || !advance(r))
    return NULL;
  while (r->event.type != YAML_SEQUENCE_END_EVENT && r->event.type != YAML_MAPPING_END_EVENT) {
    DocNode *item = kind == DOC_MAP ? read_entry(r, seen, depth + 1) : read_node(r, key, depth + 1);
    if (!item)
      return NULL;
    g_ptr_array_add(items, item);
  }
  if (!merge(r, items, seen))
    return NULL;
  node->count = items->len;
  node->items = (DocNode **)g_ptr_array_steal(items, NULL);
  return node;
}

// Reads the node that starts at the current event, and moves past it.
static DocNode *read_node(Reader *r, const char *key, guint depth) {
  g_autofree char *anchor = NULL;
  DocNode *node = NULL;
  if (r->event.type == YAML_ALIAS_EVENT) {
    node = read_alias(r, key, depth);
  } else if (r->event.type == YAML_SCALAR_EVENT) {
    anchor = g_strdup((const char *)r->event.data.scalar.anchor);
    node = read_scalar(r, key, depth);
  } else if (r->event.type == YAML_SEQUENCE_START_EVENT) {
    anchor = g_strdup((const char *)r->event.data.sequence_start.anchor);
    node = read_collection(r, DOC_LIST, key, depth);
  } else {
    anchor = g_strdup((const char *)r->event.data.mapping_start.anchor);
    node = read_collection(r, DOC_MAP, key, depth);
  }
  if (node && anchor)
    g_hash_table_insert(r->anchors, g_steal_pointer(&anchor), node);
  if (!node || !advance(r))
    return NULL;
  return node;
}

// Reads the one document that is not empty: a file may well end with `---`.
static DocNode *read_stream(Reader *r) {
  DocNode *root = new_node(r, DOC_EMPTY, NULL, 0);
  while (advance(r)) {
    if (r->event.type == YAML_STREAM_END_EVENT)
      return root;
    if (r->event.type != YAML_DOCUMENT_START_EVENT)
      continue;
    guint line = event_line(r);
    if (!advance(r))
      return NULL;
    DocNode *node = read_node(r, NULL, 0);
    if (!node)
      return NULL;
    if (node->kind != DOC_EMPTY && root->kind != DOC_EMPTY)
      return refuse(r, line, "a second document starts here; give each a file of its own");
    if (node->kind != DOC_EMPTY)
      root = node;
  }
  return NULL;
}

// Stops at the limit, since the path may name a pipe or a device that never ends.
static bool read_file(const char *path, GString *text, GError **error) {
  FILE *file = fopen(path, "rbe");
  int cause = errno;
  if (file) {
    g_string_set_size(text, DOC_MAX_BYTES + 1);
    g_string_set_size(text, fread(text->str, 1, text->len, file));
    cause = ferror(file) ? errno : 0;
    fclose(file);
  }
  if (cause)
    return wd_fail(error, WD_ERROR_INPUT, "%s: cannot read it: %s", path, g_strerror(cause));
  if (text->len > DOC_MAX_BYTES)
    return wd_fail(error, WD_ERROR_INPUT, "%s: over the limit of %d MiB for a YAML file", path,
                   DOC_MAX_BYTES >> 20);
  return true;
}

static void free_node(void *node) {
  g_free(((DocNode *)node)->items);
  g_free(node);
}

static Doc *parse(const char *path, GString *input, GError **error) {
  g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(Doc) doc = g_new0(Doc, 1);
  doc->strings = g_string_chunk_new(4096);
  doc->nodes = g_ptr_array_new_with_free_func(free_node);
  Reader reader = {.doc = doc,
                   .path = g_string_chunk_insert(doc->strings, path),
                   .input = input,
                   .anchors = anchors,
                   .error = error};
  if (!yaml_parser_initialize(&reader.parser))
    g_error("out of memory");
  yaml_parser_set_input_string(&reader.parser, (const unsigned char *)input->str, input->len);
  doc->root = read_stream(&reader);
  yaml_event_delete(&reader.event);
  yaml_parser_delete(&reader.parser);
  if (!doc->root)
    return NULL;
  return g_steal_pointer(&doc);
}

Doc *doc_load(const char *path, GError **error) {
  g_autoptr(GString) input = g_string_new(NULL);
  if (!read_file(path, input, error))
    return NULL;
  return parse(path, input, error);
}

Doc *doc_parse(const char *path, const char *text, GError **error) {
  g_autoptr(GString) input = g_string_new(text);
  return parse(path, input, error);
}

const DocNode *doc_root(const Doc *doc) { return doc->root; }

void doc_free(Doc *doc) {
  g_ptr_array_unref(doc->nodes);
  g_string_chunk_free(doc->strings);
  g_free(doc);
}
