// Signatures as data: building, the normal form, and the text.
#include "generators/shrink/pattern.h"
#include "harness/base/text.h"
#include "harness/bugs/signature_graph.h"

#define PREFIX "v" G_STRINGIFY(SIGNATURE_VERSION) " "

static const char *const openings[SIGNATURE_KIND_COUNT] = {[SIGNATURE_OF_MESSAGE] =
                                                               PREFIX "message{",
                                                           [SIGNATURE_OF_SOURCE] = PREFIX "source{",
                                                           [SIGNATURE_OF_PTX] = PREFIX "ptx{"};

Signature *signature_new(SignatureKind kind, const char *head) {
  Signature *signature = g_new0(Signature, 1);
  signature->kind = kind;
  signature->head = g_strdup(head);
  return signature;
}

void signature_free(Signature *signature) {
  if (signature)
    g_free(signature->head);
  g_free(signature);
}

int signature_add_node(Signature *signature, const char *label) {
  if (signature->count == SIGNATURE_MAX_NODES)
    return -1;
  signature->labels[signature->count] = g_intern_string(label);
  return (int)signature->count++;
}

void signature_add_edge(Signature *signature, int source, int user) {
  if (source >= 0 && user >= 0)
    signature->sources[user] |= SIGNATURE_BIT(source);
}

// The node's sources, with each node numbered by its class.
static guint64 source_classes(const Signature *signature, const unsigned *classes, unsigned node) {
  guint64 set = 0;
  for (unsigned source = 0; source < signature->count; source++)
    if (signature_feeds(signature, source, node))
      set |= SIGNATURE_BIT(classes[source]);
  return set;
}

// Sorts the nodes by label, class so far and sources' classes. Equal ones make one new class.
// Returns the number of classes.
static unsigned refine(const Signature *signature, unsigned *classes) {
  g_autoptr(GPtrArray) descriptions = words_new();
  for (unsigned i = 0; i < signature->count; i++)
    text_add(descriptions, "%s %02u %016" G_GINT64_MODIFIER "x", signature->labels[i], classes[i],
             source_classes(signature, classes, i));
  g_autoptr(GPtrArray) sorted = g_ptr_array_new();
  for (unsigned i = 0; i < signature->count; i++)
    if (!g_ptr_array_find_with_equal_func(sorted, descriptions->pdata[i], g_str_equal, NULL))
      g_ptr_array_add(sorted, descriptions->pdata[i]);
  g_ptr_array_sort(sorted, words_compare);
  for (unsigned i = 0; i < signature->count; i++)
    g_ptr_array_find_with_equal_func(sorted, descriptions->pdata[i], g_str_equal, &classes[i]);
  return sorted->len;
}

void signature_normalise(Signature *signature) {
  unsigned classes[SIGNATURE_MAX_NODES] = {0}, count = 0, before;
  do {
    before = count;
    count = refine(signature, classes);
  } while (count != before);
  Signature normal = {signature->kind, signature->head, .count = count};
  for (unsigned i = 0; i < signature->count; i++) {
    normal.labels[classes[i]] = signature->labels[i];
    normal.sources[classes[i]] = source_classes(signature, classes, i);
  }
  *signature = normal;
}

Signature *signature_of_message(const char *head) {
  return signature_new(SIGNATURE_OF_MESSAGE, head);
}

static int node_for_label(Signature *signature, const char *label) {
  for (unsigned i = 0; i < signature->count; i++)
    if (g_str_equal(signature->labels[i], label))
      return (int)i;
  return signature_add_node(signature, label);
}

Signature *signature_of_source(const char *head, const Kernel *kernel) {
  Signature *signature = signature_new(SIGNATURE_OF_SOURCE, head);
  g_autoptr(GPtrArray) words = pattern_flow(kernel);
  for (unsigned i = 0; i < words->len; i++) {
    g_autofree char *word =
        text_replace(words->pdata[i], "(?<=to_|to_f|\\.f)\\d+|(?<=[a-z])[24](?=\\.)|\\.\\d+", "");
    g_auto(GStrv) labels = g_strsplit(word, "<", 2);
    int user = node_for_label(signature, labels[0]);
    if (labels[1])
      signature_add_edge(signature, node_for_label(signature, labels[1]), user);
  }
  signature_normalise(signature);
  return signature;
}

char *signature_text(const Signature *signature, const char *remark) {
  GString *text = g_string_new(openings[signature->kind]);
  for (unsigned i = 0; i < signature->count; i++) {
    if (i > 0)
      g_string_append_c(text, ' ');
    g_string_append_printf(text, "%u=%s", i, signature->labels[i]);
    for (unsigned source = 0; source < signature->count; source++)
      if (signature_feeds(signature, source, i))
        g_string_append_printf(text, "<%u", source);
  }
  if (remark)
    g_string_append_printf(text, "; %s", remark);
  g_string_append_printf(text, "} %s", signature->head);
  return g_string_free(text, FALSE);
}

// Reads "1=minmax.32<2", in a graph of `count` nodes.
static bool parse_node(Signature *signature, const char *text, unsigned count) {
  g_auto(GStrv) parts = g_strsplit_set(text, "=<", -1);
  if (g_strv_length(parts) < 2)
    return false;
  int node = signature_add_node(signature, parts[1]);
  for (char **part = parts + 2; *part; part++) {
    guint64 source;
    if (!g_ascii_string_to_unsigned(*part, 10, 0, count - 1, &source, NULL))
      return false;
    signature_add_edge(signature, (int)source, node);
  }
  return true;
}

Signature *signature_parse(const char *text) {
  SignatureKind kind = 0;
  while (kind < SIGNATURE_KIND_COUNT && !g_str_has_prefix(text, openings[kind]))
    kind++;
  const char *closing = strstr(text, "} ");
  if (kind == SIGNATURE_KIND_COUNT || !closing)
    return NULL;
  const char *start = text + strlen(openings[kind]);
  g_autofree char *graph = g_strndup(start, strcspn(start, ";}"));
  g_auto(GStrv) nodes = g_strsplit(graph, " ", -1);
  unsigned count = g_strv_length(nodes);
  if (count > SIGNATURE_MAX_NODES)
    return NULL;
  g_autoptr(Signature) signature = signature_new(kind, closing + 2);
  for (unsigned i = 0; i < count; i++)
    if (!parse_node(signature, nodes[i], count))
      return NULL;
  return g_steal_pointer(&signature);
}

bool signature_equal(const Signature *a, const Signature *b) {
  if (a->kind != b->kind || a->count != b->count || !g_str_equal(a->head, b->head))
    return false;
  for (unsigned i = 0; i < a->count; i++)
    if (a->labels[i] != b->labels[i] || a->sources[i] != b->sources[i])
      return false;
  return true;
}
