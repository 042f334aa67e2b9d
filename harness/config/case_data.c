// Reads a case's arguments and constants, and lays out structs by C's rules.
#include "harness/config/case_data.h"

enum { POINTER_SIZE = 8, MAX_ALIGN = 256 };

typedef struct {
  Case *c;
  const DocNode *range; // The case's own, for data without one.
  Tolerance tolerance;  // Likewise.
  size_t bytes;         // Of all data so far.
  GError **error;
} Reader;

typedef struct {
  size_t size, align;
} Layout;

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static size_t round_up(size_t size, size_t align) { return (size + align - 1) / align * align; }

static bool read_tolerance(const DocNode *node, Tolerance *tolerance, GError **error) {
  if (!node)
    return true;
  if (node->kind == DOC_SCALAR)
    return doc_fail(node, error, "say which kind: {absolute: N}, {relative: N} or {ulps: N}");
  *tolerance = (Tolerance){0};
  return doc_allow(node, KEYS("absolute", "relative", "ulps"), error) &&
         doc_real(doc_get(node, "absolute"), 0, G_MAXDOUBLE, &tolerance->absolute, error) &&
         doc_real(doc_get(node, "relative"), 0, 1, &tolerance->relative, error) &&
         doc_integer(doc_get(node, "ulps"), 0, G_MAXINT64, &tolerance->ulps, error);
}

static bool read_type(const DocNode *node, ElementType *type, GError **error) {
  const char *names[ELEMENT_TYPE_COUNT + 1] = {0};
  for (ElementType t = 0; t < ELEMENT_TYPE_COUNT; t++)
    names[t] = element_info(t)->name;
  int index = 0;
  if (!doc_choice(node, names, &index, error))
    return false;
  *type = (ElementType)index;
  return true;
}

// Fails if the map has any of `keys`.
static bool forbid(const DocNode *map, const char *const *keys, const char *why, GError **error) {
  for (; *keys; keys++)
    if (doc_get(map, *keys))
      return doc_fail(doc_get(map, *keys), error, "%s", why);
  return true;
}

static bool check_length(const DocNode *node, const Fill *fill, const CaseData *data,
                         GError **error) {
  size_t length = fill_length(fill, data->type);
  if (length > data->count || (fill->kind == FILL_FILE && length < data->count))
    return doc_fail(node, error, "gives %zu elements, but \"%s\" has %zu; make them agree", length,
                    data->name, data->count);
  return true;
}

// Settles the count, which a list or a file may imply, and charges it to the case's limit.
static bool read_count(Reader *r, const DocNode *node, CaseData *data) {
  guint64 count = fill_length(&data->fill, data->type);
  if (!count && doc_get(node, "value"))
    count = 1;
  if (!count && data->expect.kind == FILL_FILE)
    count = fill_length(&data->expect, data->type);
  const DocNode *given = doc_get(node, data->place == CASE_VALUE ? "length" : "count");
  if (!doc_integer(given, 1, G_MAXUINT64, &count, r->error))
    return false;
  if (count == 0)
    return doc_fail(node, r->error, "\"%s\" needs a count of its elements, or else a value",
                    data->name);
  size_t size = element_info(data->type)->size;
  if (count > (CASE_MAX_BYTES - r->bytes) / size)
    return doc_fail(given ? given : node, r->error,
                    "\"%s\" takes the case over the limit of %d MiB of data", data->name,
                    CASE_MAX_BYTES >> 20);
  data->count = count;
  r->bytes += count * size;
  return true;
}

static bool read_contents(Reader *r, const DocNode *node, CaseData *data) {
  const DocNode *fill = doc_get(node, doc_get(node, "value") ? "value" : "fill");
  const DocNode *range = doc_get(node, "range"), *expect = doc_get(node, "expect");
  if (!range)
    range = r->range;
  if (!fill_read(fill, range, data->type, r->c->directory, &data->fill, r->error) ||
      !fill_read(expect, NULL, data->type, r->c->directory, &data->expect, r->error))
    return false;
  if (!read_count(r, node, data) || !check_length(fill, &data->fill, data, r->error) ||
      !check_length(expect, &data->expect, data, r->error))
    return false;
  if (data->fill.kind != FILL_RANDOM)
    return forbid(node, KEYS("range"), "it bounds only `random`; remove it", r->error);
  r->c->has_random = true;
  return true;
}

// Adds a CaseData, with the keys that values, buffers and constants have in common.
static CaseData *read_data(Reader *r, const DocNode *node, const char *name, CasePlace place) {
  Case *c = r->c;
  if (c->data_count == CASE_MAX_DATA) {
    doc_fail(node, r->error, "over the limit of %d values, buffers and constants", CASE_MAX_DATA);
    return NULL;
  }
  c->data = g_renew(CaseData, c->data, c->data_count + 1);
  CaseData *data = &c->data[c->data_count++];
  *data = (CaseData){.name = g_strdup(name), .line = node->line, .place = place};
  if (!doc_require(node, KEYS("type"), r->error) ||
      !read_type(doc_get(node, "type"), &data->type, r->error) || !read_contents(r, node, data))
    return NULL;
  return data;
}

static bool read_output(Reader *r, const DocNode *node, CaseData *data) {
  data->output = data->expect.kind != FILL_NONE;
  data->tolerance = r->tolerance;
  r->c->has_expect |= data->output;
  if (!doc_bool(doc_get(node, "output"), &data->output, r->error))
    return false;
  if (!data->output)
    return forbid(node, KEYS("expect", "tolerance"), "it needs `output: true`", r->error) &&
           doc_require(node, KEYS("fill"), r->error);
  if (data->expect.kind == FILL_RANDOM)
    return forbid(node, KEYS("expect"), "cannot be random; give the right answer", r->error);
  if (!element_is_float(data->type))
    return forbid(node, KEYS("tolerance"), "it is only for floats; remove it", r->error);
  Tolerance *tolerance = &data->tolerance;
  if (!read_tolerance(doc_get(node, "tolerance"), tolerance, r->error))
    return false;
  bool exact = tolerance->absolute == 0 && tolerance->relative == 0 && tolerance->ulps == 0;
  tolerance->signed_zeros = exact && data->expect.kind != FILL_NONE;
  return true;
}

static bool read_buffer(Reader *r, const DocNode *node, const char *name, Layout *layout) {
  if (!forbid(node, KEYS("length"), "it goes with `value`; a buffer has a count", r->error))
    return false;
  CaseData *data = read_data(r, node, name, CASE_BUFFER);
  guint64 offset = 0;
  if (!data || !read_output(r, node, data) ||
      !doc_integer(doc_get(node, "offset"), -(gint64)data->count, data->count, &offset, r->error))
    return false;
  data->offset = (gint64)offset;
  *layout = (Layout){POINTER_SIZE, POINTER_SIZE};
  return true;
}

static bool read_value(Reader *r, const DocNode *node, const char *name, Layout *layout) {
  if (!forbid(node, KEYS("count", "fill", "offset", "output", "expect", "tolerance"),
              "it is for a buffer, but `value` makes this a scalar; keep one of them", r->error))
    return false;
  const CaseData *data = read_data(r, node, name, CASE_VALUE);
  if (!data)
    return false;
  size_t size = element_info(data->type)->size;
  *layout = (Layout){data->count * size, size};
  return true;
}

static bool check_list(const DocNode *node, GError **error) {
  return !node || node->kind == DOC_LIST || node->kind == DOC_EMPTY ||
         doc_fail(node, error, "expected a list; start each entry with \"- \"");
}

// The name of entry `index` of a list, which must be new there. It defaults to its position.
static char *read_name(const DocNode *list, guint index, const char *outer, GError **error) {
  const DocNode *node = doc_get(list->items[index], "name");
  const char *name = NULL;
  if (!doc_text(node, &name, error))
    return NULL;
  for (guint i = 0; name && i < index; i++) {
    const DocNode *other = doc_get(list->items[i], "name");
    if (other && g_str_equal(other->text, name)) {
      doc_fail(node, error, "\"%s\" is already used on line %u; choose another", name, other->line);
      return NULL;
    }
  }
  if (outer && name)
    return g_strdup_printf("%s.%s", outer, name);
  if (outer)
    return g_strdup_printf("%s.%u", outer, index);
  if (name)
    return g_strdup(name);
  return g_strdup_printf("arg%u", index);
}

static bool read_member(Reader *r, const DocNode *node, const char *name, Layout *layout);

// Places a member after those in `whole`, and returns its offset.
static size_t append(Layout *whole, Layout member) {
  size_t at = round_up(whole->size, member.align);
  *whole = (Layout){at + member.size, MAX(whole->align, member.align)};
  return at;
}

static bool read_struct(Reader *r, const DocNode *node, const char *name, Layout *layout) {
  const DocNode *fields = doc_get(node, "fields");
  if (!doc_allow(node, KEYS("name", "fields", "align"), r->error) || !check_list(fields, r->error))
    return false;
  for (guint i = 0; i < fields->count; i++) {
    g_autofree char *inner = read_name(fields, i, name, r->error);
    size_t first = r->c->data_count;
    Layout member = {0, 1};
    if (!inner || !read_member(r, fields->items[i], inner, &member))
      return false;
    size_t at = append(layout, member);
    for (size_t d = first; d < r->c->data_count; d++)
      r->c->data[d].at += at;
    if (layout->size > CASE_MAX_PARAM_BYTES)
      break; // The caller refuses it.
  }
  layout->size = MAX(layout->size, 1); // An empty struct takes a byte in C++.
  return true;
}

// Reads an argument or a field into `layout`, which starts as {0, 1}. The offsets of its data count
// from its own start.
static bool read_member(Reader *r, const DocNode *node, const char *name, Layout *layout) {
  const DocNode *align_node = doc_get(node, "align");
  guint align = 1;
  if (!doc_allow(node,
                 KEYS("name", "type", "value", "length", "count", "fill", "range", "offset",
                      "output", "expect", "tolerance", "fields", "align"),
                 r->error) ||
      !doc_uint(align_node, 1, MAX_ALIGN, &align, r->error))
    return false;
  if (align & (align - 1))
    return doc_fail(align_node, r->error, "%u is not a power of two", align);
  bool is_struct = doc_get(node, "fields");
  bool ok;
  if (is_struct)
    ok = read_struct(r, node, name, layout);
  else if (doc_get(node, "value"))
    ok = read_value(r, node, name, layout);
  else
    ok = read_buffer(r, node, name, layout);
  if (!ok)
    return false;
  layout->align = MAX(layout->align, align);
  if (is_struct)
    layout->size = round_up(layout->size, layout->align);
  return true;
}

static bool read_args(Reader *r, const DocNode *list) {
  Case *c = r->c;
  Layout all = {0, 1};
  c->args = g_new0(CaseArg, list ? list->count : 0);
  for (guint i = 0; list && i < list->count; i++) {
    const DocNode *node = list->items[i];
    char *name = read_name(list, i, NULL, r->error);
    c->args[c->arg_count++].name = name;
    size_t first = c->data_count;
    Layout layout = {0, 1};
    if (!name || !read_member(r, node, name, &layout))
      return false;
    if (doc_get(node, "value") && c->data[first].count > 1)
      return doc_fail(node, r->error,
                      "an array is passed by value only under `fields`; for a pointer, use `fill`");
    c->args[i] = (CaseArg){name, node->line, layout.size, layout.align};
    for (size_t d = first; d < c->data_count; d++)
      c->data[d].arg = i;
    append(&all, layout);
    if (all.size > CASE_MAX_PARAM_BYTES)
      return doc_fail(node, r->error, "over CUDA's limit of %d bytes of parameters",
                      CASE_MAX_PARAM_BYTES);
  }
  return true;
}

static bool read_constants(Reader *r, const DocNode *list) {
  for (guint i = 0; list && i < list->count; i++) {
    const DocNode *node = list->items[i];
    bool scalar = doc_get(node, "value");
    if (!doc_allow(node, KEYS("name", "type", "value", "count", "fill", "range"), r->error) ||
        !doc_require(node, KEYS("name", scalar ? "value" : "fill"), r->error) ||
        (scalar && !forbid(node, KEYS("fill"), "give either this or `value`", r->error)))
      return false;
    g_autofree char *name = read_name(list, i, NULL, r->error);
    if (!name || !read_data(r, node, name, CASE_CONSTANT))
      return false;
  }
  return true;
}

bool case_read_data(const DocNode *root, Case *c, GError **error) {
  Reader r = {.c = c, .range = doc_get(root, "range"), .error = error};
  const DocNode *args = doc_get(root, "args"), *constants = doc_get(root, "constants");
  if (!read_tolerance(doc_get(root, "tolerance"), &r.tolerance, error) ||
      !check_list(args, error) || !read_args(&r, args) || !check_list(constants, error) ||
      !read_constants(&r, constants))
    return false;
  c->args_line = args ? args->line : c->kernel_line;
  c->outputs = g_new(const CaseData *, c->data_count);
  for (size_t i = 0; i < c->data_count; i++)
    if (c->data[i].output)
      c->outputs[c->output_count++] = &c->data[i];
  return c->has_random || forbid(root, KEYS("range"),
                                 "it bounds `random`, which nothing here is filled with", error);
}
