// Writes and reads the stored form of kernels.
#include "generators/lang/text.h"
#include "generators/lang/intrinsic.h"
#include "generators/lang/object.h"
#include <inttypes.h>

#define MAGIC "warpdiff-kernel"
#define VERSION 5

// `fields` lists what follows the name: t type, r ref, m mode, n the mode's name, i the name of
// its intrinsic, v value, o a value that is left out if it is 0, s a scalar type if it has one, and
// last its ObjectFields.
static const struct {
  const char *name, *fields;
} forms[NODE_KIND_COUNT] = {
    [NODE_CONST] = {"const", "tv"},
    [NODE_VAR] = {"var", "tr"},
    [NODE_PARAM] = {"param", "tr"},
    [NODE_BUILTIN] = {"builtin", "tr"},
    [NODE_LOAD] = {"load", "trv"},
    [NODE_OP] = {"", ""},
    [NODE_CALL] = {"call", "tr"},
    [NODE_BLOCK] = {"block", ""},
    [NODE_ASSIGN] = {"assign", "r"},
    [NODE_STORE] = {"store", "rv"},
    [NODE_IF] = {"if", ""},
    [NODE_FOR] = {"for", "rv"},
    [NODE_BREAK] = {"break", ""},
    [NODE_CONTINUE] = {"continue", ""},
    [NODE_RETURN] = {"return", ""},
    [NODE_PRINT] = {"print", ""},
    [NODE_FORMAT] = {"format", "v"},
    [NODE_FUNCTION] = {"function", "trv"},
    [NODE_PROGRAM] = {"program", "o"},
    [NODE_COLLECTIVE] = {"collective", "tnv"},
    [NODE_ATOMIC] = {"atomic", "rnv"},
    [NODE_WHILE] = {"while", "mv"},
    [NODE_SWITCH] = {"switch", ""},
    [NODE_CASE] = {"case", "mv"},
    [NODE_LABEL] = {"label", "r"},
    [NODE_GOTO] = {"goto", "r"},
    [NODE_TRAP] = {"trap", ""},
    [NODE_BARRIER] = {"barrier", ""},
    [NODE_INTRINSIC] = {"intrinsic", "i"},
    [NODE_ELEMENT] = {"element", "rv"},
    [NODE_RESULT] = {"result", "t"},
    [NODE_READ] = {"read", "s"},
    [NODE_OBJECT] = {"object", "sr"},
    [NODE_SET] = {"set", ""},
    [NODE_CLOSURE] = {"closure", "r"},
    [NODE_INVOKE] = {"invoke", "sr"},
    [NODE_CLASS] = {"class", "s"},
    [NODE_FIELD] = {"field", "sr"},
    [NODE_ROUTINE] = {"routine", "sr"},
    [NODE_NAME] = {"name", "sr"},
    [NODE_MEMBER] = {"member", "sr"},
    [NODE_DEREF] = {"deref", "s"},
    [NODE_CHOICE] = {"choice", "s"},
    [NODE_COPY] = {"copy", "s"},
    [NODE_ADDRESS] = {"address", "s"},
    [NODE_MAKE] = {"make", "s"},
};

// What the numbers of version 1 stand for. These two lists never change.
static const char numbered_collectives[] =
    "__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync __ballot_sync __all_sync "
    "__any_sync __match_any_sync __match_all_sync __reduce_add_sync __reduce_min_sync "
    "__reduce_max_sync __reduce_and_sync __reduce_or_sync __reduce_xor_sync __syncthreads_count "
    "__syncthreads_and __syncthreads_or";
static const char numbered_atomics[] =
    "atomicAdd atomicSub atomicMin atomicMax atomicAnd atomicOr atomicXor atomicInc atomicDec";

static const char *const storage_names[STORAGE_KIND_COUNT] = {
    "param", "input", "output", "constant", "global", "local", "shared"};
#define UPDATED "updated" // An output with data.

// A constant's value is written at its own width.
static Type value_type(const Node *node) {
  return node->kind == NODE_CONST ? node->type : TYPE_U64;
}

// Reduction writes every candidate, and printf is too slow for that.
static void write_number(GString *out, Value number, unsigned base) {
  char text[sizeof " 18446744073709551615"];
  char *end = text + sizeof text, *start = end;
  do {
    *--start = "0123456789abcdef"[number % base];
    number /= base;
  } while (number);
  *--start = ' ';
  g_string_append_len(out, start, end - start);
}

static void write_word(GString *out, const char *word) {
  g_string_append_c(out, ' ');
  g_string_append(out, word);
}

static void write_value(GString *out, Type type, Value value) {
  write_number(out, value & UINT64_MAX >> (64 - type_bits(type)), 16);
}

// The numbers in ObjectFields, which are written like "length=3".
static const struct {
  const char *prefix;
  size_t offset;
} object_numbers[] = {{"class=", offsetof(ObjectFields, class_ref)},
                      {"length=", offsetof(ObjectFields, length)},
                      {"bits=", offsetof(ObjectFields, bits)},
                      {"align=", offsetof(ObjectFields, align)}};

static void write_object_fields(GString *out, const ObjectFields *fields) {
  for (size_t i = 0; i < G_N_ELEMENTS(object_numbers); i++) {
    unsigned number = G_STRUCT_MEMBER(uint8_t, fields, object_numbers[i].offset);
    if (number)
      g_string_append_printf(out, " %s%u", object_numbers[i].prefix, number);
  }
  for (unsigned i = 0; feature_at(fields->features, i); i++)
    g_string_append_printf(out, " %s", feature_name(feature_at(fields->features, i)));
}

static void write_node(GString *out, const Node *node) {
  const char *fields = forms[node->kind].fields;
  g_string_append_c(out, '(');
  g_string_append(out, node->op ? node->op->name : forms[node->kind].name);
  for (unsigned i = 0; i < styles_count(&node->styles); i++)
    g_string_append_printf(out, " ~%s", style_name(styles_at(&node->styles, i)));
  if (strchr(fields, 't') || (strchr(fields, 's') && node->type))
    write_word(out, type_info[node->type].name);
  if (strchr(fields, 'r'))
    write_number(out, node->ref, 10);
  if (strchr(fields, 'm'))
    write_number(out, node->mode, 10);
  if (strchr(fields, 'n'))
    write_word(out, node_intrinsic(node));
  if (strchr(fields, 'i'))
    write_word(out, intrinsic_at(node->intrinsic)->row.name);
  if (strchr(fields, 'v') || (strchr(fields, 'o') && node->value))
    write_value(out, value_type(node), node->value);
  write_object_fields(out, &node->object);
  for (unsigned i = 0; i < node->count; i++) {
    g_string_append_c(out, node->kind == NODE_BLOCK ? '\n' : ' ');
    write_node(out, node->kids[i]);
  }
  g_string_append_c(out, ')');
}

// The oldest that can hold the kernel.
static int version_for(const Kernel *kernel) {
  const Node *program = kernel->program;
  if (node_has_rich_types(program))
    return 5;
  if (node_count(program, NODE_INTRINSIC) || kernel_cluster_blocks(kernel) > 1)
    return 5;
  if (object_any(kernel))
    return 4;
  if (node_count_styles(program))
    return 3;
  if (node_count(program, NODE_COLLECTIVE) || node_count(program, NODE_ATOMIC))
    return 2;
  return 1;
}

char *text_write(const Kernel *kernel) {
  GString *out = g_string_new(NULL);
  const unsigned *grid = kernel->grid, *block = kernel->block;
  g_string_printf(out, MAGIC " %d %s %u %u %u %u %u %u\n", version_for(kernel), kernel->family,
                  grid[0], grid[1], grid[2], block[0], block[1], block[2]);
  for (const Storage *s = kernel->storage; s < kernel->storage + kernel->storage_count; s++) {
    bool updated = s->kind == STORAGE_OUTPUT && s->data;
    g_string_append_printf(out, "%s %s %u %u", updated ? UPDATED : storage_names[s->kind],
                           type_info[s->type].name, s->width, s->count);
    for (unsigned i = 0; s->data && i < s->count; i++)
      write_value(out, s->type, s->data[i]);
    g_string_append_c(out, '\n');
  }
  write_node(out, kernel->program);
  return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

// After a failure every read gives a harmless value, so that callers check only once.
typedef struct {
  const char *at;
  bool failed;
  char word[INTRINSIC_MAX_NAME + 1];
  Kernel *kernel;
} Reader;

static char peek(Reader *r) {
  r->at += strspn(r->at, " \t\r\n");
  return *r->at;
}

static void expect(Reader *r, char mark) {
  r->failed |= peek(r) != mark;
  r->at += !r->failed;
}

static const char *read_word(Reader *r) {
  peek(r);
  size_t length = strcspn(r->at, " \t\r\n()");
  r->failed |= !length || length >= sizeof r->word;
  if (r->failed)
    length = 0;
  memcpy(r->word, r->at, length);
  r->word[length] = 0;
  r->at += length;
  return r->word;
}

static Value read_number(Reader *r, unsigned base, Value max) {
  guint64 number = 0;
  r->failed |= !g_ascii_string_to_unsigned(read_word(r), base, 0, max, &number, NULL);
  return number;
}

static unsigned read_count(Reader *r, unsigned max) { return (unsigned)read_number(r, 10, max); }

static void read_storage(Reader *r) {
  const char *name = read_word(r);
  bool updated = g_str_equal(name, UPDATED);
  if (updated) // Made as an input, which has data.
    name = storage_names[STORAGE_INPUT];
  StorageKind kind = 0;
  while (kind < STORAGE_KIND_COUNT && !g_str_equal(storage_names[kind], name))
    kind++;
  Type type = type_find(read_word(r));
  unsigned width = read_count(r, 4), count = read_count(r, KERNEL_MAX_ELEMENTS);
  r->failed |= kind == STORAGE_KIND_COUNT || r->kernel->storage_count == KERNEL_MAX_STORAGE;
  if (r->failed)
    return;
  Storage *s = &r->kernel->storage[kernel_add_storage(r->kernel, kind, type, count)];
  if (updated)
    s->kind = STORAGE_OUTPUT;
  s->width = width;
  for (unsigned i = 0; s->data && i < count && !r->failed; i++)
    s->data[i] = type_wrap(type, read_number(r, 16, UINT64_MAX));
}

// Sets the mode of a collective or an atomic.
static void read_intrinsic(Reader *r, Node *node) {
  bool atomic = node->kind == NODE_ATOMIC;
  g_auto(GStrv) numbered = g_strsplit(atomic ? numbered_atomics : numbered_collectives, " ", -1);
  const char *name = read_word(r);
  guint64 number = 0;
  if (g_ascii_string_to_unsigned(name, 10, 0, g_strv_length(numbered) - 1, &number, NULL))
    name = numbered[number];
  unsigned count = atomic ? ATOMIC_COUNT : COLLECTIVE_COUNT;
  while (node->mode < count && !g_str_equal(node_intrinsic(node), name))
    node->mode++; // The checker refuses one that is past the last.
}

static void read_row(Reader *r, Node *node) {
  const Intrinsic *intrinsic = intrinsic_find(read_word(r));
  r->failed |= !intrinsic;
  if (intrinsic)
    node->intrinsic = intrinsic->index;
}

static void read_styles(Reader *r, Node *node) {
  while (!r->failed && peek(r) == '~') {
    r->at++;
    Style style = style_find(read_word(r));
    r->failed |= style == STYLE_PLAIN;
    styles_add(&node->styles, style);
  }
}

static Type read_type_if_any(Reader *r) {
  Reader ahead = *r;
  Type type = type_find(read_word(&ahead));
  if (type)
    *r = ahead;
  return type;
}

static void read_object_field(Reader *r, ObjectFields *fields) {
  for (size_t i = 0; i < G_N_ELEMENTS(object_numbers); i++) {
    const char *prefix = object_numbers[i].prefix;
    if (strncmp(r->at, prefix, strlen(prefix)) != 0)
      continue;
    r->at += strlen(prefix);
    G_STRUCT_MEMBER(uint8_t, fields, object_numbers[i].offset) = (uint8_t)read_count(r, UINT8_MAX);
    return;
  }
  Features feature = feature_find(read_word(r));
  r->failed |= !feature;
  fields->features |= feature;
}

static Node *read_node(Reader *r, unsigned depth) {
  expect(r, '(');
  const char *name = read_word(r);
  Node *node = node_new(r->kernel, NODE_OP, TYPE_VOID, 0);
  for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++)
    if (g_str_equal(forms[kind].name, name))
      node->kind = kind;
  node->op = op_find(name);
  r->failed |= (node->kind == NODE_OP && !node->op) || depth > KERNEL_MAX_DEPTH + 1;
  const char *fields = forms[node->kind].fields;
  if (node->op)
    node->type = node->op->result;
  read_styles(r, node);
  if (strchr(fields, 't'))
    node->type = type_find(read_word(r));
  if (strchr(fields, 's'))
    node->type = read_type_if_any(r);
  if (strchr(fields, 'r'))
    node->ref = read_count(r, KERNEL_MAX_VARIABLES - 1);
  if (strchr(fields, 'm'))
    node->mode = read_count(r, UINT8_MAX);
  if (strchr(fields, 'n'))
    read_intrinsic(r, node);
  if (strchr(fields, 'i'))
    read_row(r, node);
  if (strchr(fields, 'v') || (strchr(fields, 'o') && peek(r) != '('))
    node->value = type_wrap(value_type(node), read_number(r, 16, UINT64_MAX));
  while (strchr(fields, 's') && !r->failed && g_ascii_isalpha(peek(r)))
    read_object_field(r, &node->object);
  if (node->kind == NODE_VAR || node_sets_variable(node))
    r->kernel->variable_count = MAX(r->kernel->variable_count, node->ref + 1);
  while (!r->failed && peek(r) == '(') {
    node_append(r->kernel, node, read_node(r, depth + 1));
    r->failed |= node->count > KERNEL_MAX_VARIABLES;
  }
  expect(r, ')');
  return node;
}

Kernel *text_read(const char *text, const char **problem) {
  Reader r = {.at = text};
  if (!g_str_equal(read_word(&r), MAGIC) || !read_count(&r, VERSION)) {
    *problem = "it is not a kernel, or is from a newer warpdiff";
    return NULL;
  }
  g_autoptr(Kernel) kernel = r.kernel = kernel_new(read_word(&r));
  for (int axis = 0; axis < 3; axis++)
    kernel->grid[axis] = read_count(&r, KERNEL_MAX_THREADS);
  for (int axis = 0; axis < 3; axis++)
    kernel->block[axis] = read_count(&r, KERNEL_MAX_THREADS);
  while (!r.failed && peek(&r) != '(')
    read_storage(&r);
  kernel->program = read_node(&r, 0);
  if (r.failed || peek(&r))
    *problem = "its text is damaged";
  else
    *problem = kernel_check(kernel);
  if (*problem)
    return NULL;
  return g_steal_pointer(&kernel);
}
