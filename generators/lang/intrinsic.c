// Builds the table of intrinsics, and makes and checks their nodes.
#include "generators/lang/intrinsic.h"
#include "generators/lang/embed.h"

#define USUAL_ALIGNMENT 16

EMBED(support_parts, "generators/lang/intrinsic_support.cuh");

static GPtrArray *table;
static GHashTable *by_name;
static GPtrArray *texts; // Those of intrinsic_text, while the table is being built.

static uint64_t parse_immediates(const char *list) {
  uint64_t allowed = 0;
  for (char *end = NULL; *list; list = end + (*end == ',')) {
    unsigned long low = strtoul(list, &end, 10), high = low;
    if (*end == '-')
      high = strtoul(end + 1, &end, 10);
    g_assert(end != list && high < 64);
    for (; low <= high; low++)
      allowed |= (uint64_t)1 << low;
  }
  return allowed;
}

static Slot parse_slot(char *word) {
  static const char *const kinds[] = {[SLOT_IMMEDIATE] = "imm",
                                      [SLOT_CHOICE] = "choice",
                                      [SLOT_SHARED] = "shared",
                                      [SLOT_GLOBAL] = "global",
                                      [SLOT_GENERIC] = "generic"};
  char *detail = word + strcspn(word, ":");
  if (*detail)
    *detail++ = '\0';
  if (g_str_equal(word, kinds[SLOT_IMMEDIATE]))
    return (Slot){SLOT_IMMEDIATE, TYPE_U32, parse_immediates(detail)};
  if (g_str_equal(word, kinds[SLOT_CHOICE]))
    return (Slot){SLOT_CHOICE, TYPE_U32, ((uint64_t)1 << strtoul(detail, NULL, 10)) - 1};
  for (SlotKind kind = SLOT_SHARED; kind <= SLOT_GENERIC; kind++)
    if (g_str_equal(word, kinds[kind]))
      return (Slot){kind, type_find(detail), 0};
  g_assert(type_find(word));
  return (Slot){SLOT_VALUE, type_find(word), 0};
}

static const Slot *parse_slots(const char *list, unsigned *count) {
  if (!list)
    return NULL;
  GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
  g_auto(GStrv) words = g_strsplit(list, " ", -1);
  for (char **word = words; *word; word++) {
    unsigned long times = 1;
    char *star = strchr(*word, '*');
    if (star) {
      times = strtoul(star + 1, NULL, 10);
      *star = '\0';
    }
    Slot slot = parse_slot(*word);
    for (; times > 0; times--)
      g_array_append_val(slots, slot);
  }
  *count = slots->len;
  return (const Slot *)g_array_free(slots, FALSE);
}

void intrinsic_add(const IntrinsicRow *row) {
  Intrinsic *added = g_new(Intrinsic, 1);
  *added = (Intrinsic){.row = *row, .index = table->len};
  IntrinsicRow *own = &added->row;
  if (!own->label)
    own->label = own->name;
  if (!own->align)
    own->align = USUAL_ALIGNMENT;
  own->label = g_intern_string(own->label);
  const char **strings[] = {&own->name, &own->results, &own->operands, &own->ptx,
                            &own->cuda, &own->clang,   &own->host};
  for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
    *strings[i] = g_strdup(*strings[i]);
  added->results = parse_slots(row->results, &added->result_count);
  added->operands = parse_slots(row->operands, &added->operand_count);
  g_assert(strlen(row->name) <= INTRINSIC_MAX_NAME && !strpbrk(row->name, " ()"));
  g_assert(row->updates <= MIN(added->result_count, added->operand_count));
  g_assert(!g_hash_table_contains(by_name, own->name));
  g_hash_table_insert(by_name, (char *)own->name, added);
  g_ptr_array_add(table, added);
}

const char *intrinsic_text(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_ptr_array_add(texts, text);
  return text;
}

const char *intrinsic_list(unsigned first, unsigned count) {
  g_autoptr(GString) list = g_string_new(NULL);
  for (unsigned i = 0; i < count; i++) {
    if (i > 0)
      g_string_append(list, ", ");
    g_string_append_printf(list, "%%%u", first + i);
  }
  return intrinsic_text("%s", list->str);
}

const char *intrinsic_support(const char *name) {
  g_autofree char *part = embed_part(support_parts, name);
  return g_intern_string(part);
}

static void *build_table(void *unused G_GNUC_UNUSED) {
  table = g_ptr_array_new();
  by_name = g_hash_table_new(g_str_hash, g_str_equal);
  texts = g_ptr_array_new_with_free_func(g_free);
#define ADD_TOPIC(topic) intrinsic_add_##topic();
  INTRINSIC_TOPICS(ADD_TOPIC)
  g_clear_pointer(&texts, g_ptr_array_unref);
  return NULL;
}

static void need_table(void) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, build_table, NULL);
}

unsigned intrinsic_count(void) {
  need_table();
  return table->len;
}

const Intrinsic *intrinsic_at(unsigned index) {
  need_table();
  g_assert(index < table->len);
  return table->pdata[index];
}

const Intrinsic *intrinsic_find(const char *name) {
  need_table();
  return g_hash_table_lookup(by_name, name);
}

const Intrinsic *intrinsic_get(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *name = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  const Intrinsic *found = intrinsic_find(name);
  if (!found)
    g_error("there is no intrinsic %s", name);
  return found;
}

const char *intrinsic_source(const Intrinsic *intrinsic, Dialect dialect) {
  if (dialect == DIALECT_HOST)
    return intrinsic->row.host;
  if (dialect == DIALECT_CLANG)
    return intrinsic->row.clang;
  return intrinsic->row.cuda;
}

void intrinsic_expand(GString *out, const char *spelling, void (*put)(unsigned number, void *data),
                      void *data) {
  while (*spelling) {
    if (spelling[0] == '%' && g_ascii_isdigit(spelling[1])) {
      char *end;
      put((unsigned)strtoul(spelling + 1, &end, 10), data);
      spelling = end;
      continue;
    }
    if (spelling[0] == '%' && spelling[1] == '%')
      spelling++;
    g_string_append_c(out, *spelling++);
  }
}

// Nodes

Node *intrinsic_node(Kernel *kernel, const Intrinsic *intrinsic, Node *const *operands,
                     Node *const *results) {
  Node *node = node_new(kernel, NODE_INTRINSIC, TYPE_VOID, 0);
  node->intrinsic = intrinsic->index;
  node->kids =
      kernel_alloc(kernel, (intrinsic->operand_count + intrinsic->result_count) * sizeof(Node *));
  for (unsigned i = 0; i < intrinsic->operand_count; i++)
    node->kids[node->count++] = operands[i];
  for (unsigned i = 0; i < intrinsic->result_count; i++) {
    Node *result = node_new(kernel, NODE_RESULT, intrinsic->results[i].type, 0);
    node->kids[node->count++] =
        node_with(kernel, NODE_ASSIGN, TYPE_VOID, results[i]->ref, result, NULL);
  }
  return node;
}

Node *intrinsic_element(Kernel *kernel, unsigned ref, Node *index) {
  return node_with(kernel, NODE_ELEMENT, TYPE_VOID, ref, index, NULL);
}

const Intrinsic *intrinsic_of(const Node *node) {
  if (node->kind != NODE_INTRINSIC)
    return NULL;
  return intrinsic_at(node->intrinsic);
}

const Node *intrinsic_numbered(const Node *node, unsigned number, const Slot **slot) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  if (number < intrinsic->result_count) {
    *slot = &intrinsic->results[number];
    return node->kids[intrinsic->operand_count + number];
  }
  unsigned operand = number - intrinsic->result_count + intrinsic->row.updates;
  g_assert(operand < intrinsic->operand_count);
  *slot = &intrinsic->operands[operand];
  return node->kids[operand];
}

char *intrinsic_choose(const Node *node, const char *spelling) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  unsigned first = intrinsic->operand_count;
  while (first > 0 && intrinsic->operands[first - 1].kind == SLOT_CHOICE)
    first--;
  GString *out = g_string_new(NULL);
  while (*spelling) {
    if (spelling[0] != '%' || !g_ascii_isupper(spelling[1]) || spelling[2] != '<') {
      g_string_append_c(out, *spelling++);
      continue;
    }
    const char *text = spelling + strlen("%A<");
    for (Value skipped = node->kids[first + (unsigned)(spelling[1] - 'A')]->value; skipped;
         skipped--)
      text = strchr(text, '|') + 1;
    g_string_append_len(out, text, (gssize)strcspn(text, "|>"));
    spelling = strchr(text, '>') + 1;
  }
  return g_string_free(out, FALSE);
}

static bool fits_address(const Kernel *kernel, const Slot *slot, const Node *node) {
  if (node->kind != NODE_ELEMENT || node->ref >= kernel->storage_count)
    return false;
  const Storage *s = &kernel->storage[node->ref];
  if (s->width != 1 || (slot->type && slot->type != s->type))
    return false;
  if (s->kind == STORAGE_SHARED)
    return slot->kind != SLOT_GLOBAL;
  return slot->kind != SLOT_SHARED && (s->kind == STORAGE_INPUT || s->kind == STORAGE_OUTPUT);
}

static bool fits_operand(const Kernel *kernel, const Slot *slot, const Node *node) {
  if (slot->kind >= SLOT_SHARED)
    return fits_address(kernel, slot, node);
  if (!node_is_expression(node) || node->type != slot->type)
    return false;
  if (slot->kind == SLOT_VALUE)
    return true;
  return node->kind == NODE_CONST && node->value < 64 && (slot->allowed >> node->value & 1);
}

static bool fits_result(const Slot *slot, const Node *node) {
  return node->kind == NODE_ASSIGN && node->count == 1 && node->kids[0]->kind == NODE_RESULT &&
         node->kids[0]->type == slot->type;
}

bool intrinsic_check(const Kernel *kernel, const Node *node) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  if (node->count != intrinsic->operand_count + intrinsic->result_count)
    return false;
  for (unsigned i = 0; i < intrinsic->operand_count; i++)
    if (!fits_operand(kernel, &intrinsic->operands[i], node->kids[i]))
      return false;
  Node *const *results = node->kids + intrinsic->operand_count;
  for (unsigned i = 0; i < intrinsic->result_count; i++) {
    if (!fits_result(&intrinsic->results[i], results[i]))
      return false;
    for (unsigned j = 0; j < i; j++)
      if (results[j]->ref == results[i]->ref)
        return false;
  }
  for (unsigned i = 0; i < intrinsic->row.updates; i++)
    if (node->kids[i]->kind != NODE_VAR || node->kids[i]->ref != results[i]->ref)
      return false;
  return true;
}

static unsigned alignment_under(const Node *node, unsigned ref) {
  unsigned most = 0;
  for (unsigned i = 0; i < node->count; i++) {
    const Node *kid = node->kids[i];
    unsigned own = 0;
    if (kid->kind == NODE_ELEMENT && kid->ref == ref)
      own = intrinsic_at(node->intrinsic)->row.align;
    else if (!node_is_expression(kid))
      own = alignment_under(kid, ref);
    most = MAX(most, own);
  }
  return most;
}

unsigned intrinsic_alignment(const Kernel *kernel, unsigned ref) {
  return alignment_under(kernel_body(kernel), ref);
}

static bool can_print(const Node *node, Dialect dialect) {
  const Intrinsic *intrinsic = intrinsic_of(node);
  if (intrinsic && intrinsic->row.is_only_ptx)
    return false;
  if (intrinsic)
    return intrinsic_source(intrinsic, dialect) || (intrinsic->row.ptx && dialect != DIALECT_HOST);
  for (unsigned i = 0; i < node->count; i++)
    if (!node_is_expression(node->kids[i]) && !can_print(node->kids[i], dialect))
      return false;
  return true;
}

bool intrinsic_can_print(const Kernel *kernel, Dialect dialect) {
  return can_print(kernel_body(kernel), dialect);
}

bool node_is_meeting(const Node *node) {
  if (node->kind == NODE_INTRINSIC)
    return intrinsic_meets(intrinsic_at(node->intrinsic));
  return node->kind == NODE_BARRIER || node->kind == NODE_COLLECTIVE;
}

bool node_has_meeting(const Node *node) {
  bool found = node_is_meeting(node);
  for (unsigned i = 0; i < node->count && !found; i++)
    found = node_has_meeting(node->kids[i]);
  return found;
}
