// Dead-code removal, and canonical numbering of what is left.
#include "generators/lang/intrinsic.h"
#include "generators/lang/object.h"

typedef struct {
  uint64_t words[KERNEL_MAX_VARIABLES / 64];
} Live;

typedef struct Label {
  unsigned ref;
  Live after;
  const struct Label *outer;
} Label;

// What is live at the places that `break`, `continue` and `goto` lead to.
typedef struct {
  Live after, next;
  const Label *label;
} Loop;

static bool has(const Live *live, unsigned ref) { return live->words[ref / 64] >> ref % 64 & 1; }

static void set(Live *live, unsigned ref, bool on) {
  live->words[ref / 64] ^= (uint64_t)(has(live, ref) != on) << ref % 64;
}

// Returns whether `live` grew.
static bool merge(Live *live, const Live *other) {
  uint64_t added = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(live->words); i++) {
    added |= other->words[i] & ~live->words[i];
    live->words[i] |= other->words[i];
  }
  return added;
}

static void read_all(const Node *node, Live *live) {
  if (node->kind == NODE_VAR)
    set(live, node->ref, true);
  for (unsigned i = 0; i < node->count; i++)
    read_all(node->kids[i], live);
}

// What a statement does that matters.
enum { WORKS = 1, BREAKS = 2, CONTINUES = 4 };

static unsigned flow(Node *node, Live *live, const Loop *loop, bool cut);

static unsigned flow_block(Node *block, Live *live, const Loop *loop, bool cut) {
  unsigned effects = 0;
  for (unsigned i = block->count; i-- > 0;) {
    unsigned own = flow(block->kids[i], live, loop, cut);
    if (!own && cut)
      node_remove(block, i);
    effects |= own;
  }
  return effects;
}

static unsigned flow_loop(Node *node, Live *live, const Loop *outer, bool cut) {
  bool counts = node->kind == NODE_FOR;
  Node *body = node->kids[node->count - 1];
  Loop loop = {*live, *live, outer->label};
  if (counts)
    set(&loop.next, node->ref, true);
  for (unsigned i = counts; i + 1 < node->count; i++)
    read_all(node->kids[i], &loop.next);
  Live entry;
  unsigned effects;
  do {
    entry = loop.next;
    effects = flow(body, &entry, &loop, false);
  } while (merge(&loop.next, &entry));
  if (!(effects & WORKS) && !(counts && has(live, node->ref)))
    return 0;
  entry = loop.next;
  flow(body, &entry, &loop, cut);
  *live = loop.next;
  if (counts)
    set(live, node->ref, false);
  read_all(node->kids[0], live);
  return WORKS;
}

static unsigned flow_switch(Node *node, Live *live, const Loop *outer, bool cut) {
  const Loop loop = {*live, outer->next, outer->label};
  Live falling = *live;
  unsigned effects = 0;
  for (unsigned i = node->count; i-- > 1;) {
    effects |= flow(node->kids[i]->kids[0], &falling, &loop, cut) & ~(unsigned)BREAKS;
    merge(live, &falling);
  }
  if (effects)
    read_all(node->kids[0], live);
  return effects;
}

static unsigned flow_label(Node *node, Live *live, const Loop *outer, bool cut) {
  const Label label = {node->ref, *live, outer->label};
  return flow(node->kids[0], live, &(Loop){outer->after, outer->next, &label}, cut);
}

static unsigned flow_intrinsic(const Node *node, Live *live) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  bool matters = !intrinsic->row.pure;
  for (unsigned i = intrinsic->operand_count; i < node->count; i++) {
    matters |= has(live, node->kids[i]->ref);
    set(live, node->kids[i]->ref, false);
  }
  if (!matters)
    return 0;
  read_all(node, live);
  return WORKS;
}

// Turns what is live after the statement into what is live before it. Returns 0 if it is dead.
static unsigned flow(Node *node, Live *live, const Loop *loop, bool cut) {
  switch (node->kind) {
  case NODE_BLOCK:
    return flow_block(node, live, loop, cut);
  case NODE_FOR:
  case NODE_WHILE:
    return flow_loop(node, live, loop, cut);
  case NODE_SWITCH:
    return flow_switch(node, live, loop, cut);
  case NODE_LABEL:
    return flow_label(node, live, loop, cut);
  case NODE_INTRINSIC:
    return flow_intrinsic(node, live);
  case NODE_GOTO:
    for (const Label *label = loop->label; label; label = label->outer)
      if (label->ref == node->ref)
        merge(live, &label->after);
    break;
  case NODE_IF: {
    Live otherwise = *live;
    unsigned effects = flow(node->kids[1], live, loop, cut);
    effects |= flow(node->kids[2], &otherwise, loop, cut);
    merge(live, &otherwise);
    if (effects)
      read_all(node->kids[0], live);
    return effects;
  }
  case NODE_BREAK:
    merge(live, &loop->after);
    return BREAKS;
  case NODE_CONTINUE:
    merge(live, &loop->next);
    return CONTINUES;
  case NODE_ASSIGN:
    if (!has(live, node->ref))
      return 0;
    set(live, node->ref, false);
    break;
  default:
    break;
  }
  read_all(node, live);
  return WORKS;
}

static bool holds_guard(const Kernel *kernel, const Node *block) {
  for (unsigned i = 0; i < block->count; i++) {
    const Node *kid = block->kids[i];
    if (kid->kind == NODE_CLOSURE && node_has(object_routine(kernel, kid->ref), HAS_GUARD))
      return true;
  }
  return false;
}

// Opens nested blocks and unused labels, and drops each cast whose effect the next one undoes.
static void flatten(Kernel *kernel, Node *node) {
  for (unsigned i = node->count; i-- > 0;) {
    Node *kid = node->kids[i];
    flatten(kernel, kid);
    if (node_is_integer_cast(kid) && node_is_integer_cast(kid->kids[0]) &&
        type_bits(kid->type) <= type_bits(kid->kids[0]->type))
      node->kids[i] = node_cast(kernel, kid->kids[0]->kids[0], kid->type);
    if (kid->kind == NODE_LABEL && !node_mentions(kid, NODE_GOTO, kid->ref))
      kid = kid->kids[0];
    if (node->kind != NODE_BLOCK || kid->kind != NODE_BLOCK || holds_guard(kernel, kid))
      continue;
    node_remove(node, i);
    for (unsigned j = 0; j < kid->count; j++)
      node_insert(kernel, node, i + j, kid->kids[j]);
  }
}

static void drop_dead_code(Kernel *kernel) {
  Node *program = kernel->program;
  const Loop no_loop = {0};
  flow(kernel_body(kernel), &(Live){0}, &no_loop, true);
  for (unsigned i = program->count - 1; i-- > 0;) {
    Node *function = program->kids[i];
    if (function->kind != NODE_FUNCTION && function->kind != NODE_ROUTINE)
      continue;
    Live live = {0};
    read_all(function->kids[1], &live);
    flow(function->kids[0], &live, &no_loop, true);
    if (function->kind == NODE_FUNCTION && !node_mentions(program, NODE_CALL, function->ref))
      node_remove(program, i);
  }
}

// Removes the writes to local and shared arrays that nothing reads. Returns whether there were any.
static bool drop_unread(const Kernel *kernel, Node *node) {
  bool dropped = false;
  for (unsigned i = node->count; i-- > 0;) {
    Node *kid = node->kids[i];
    bool unread = node_writes_storage(kid) && kernel->storage[kid->ref].kind != STORAGE_OUTPUT &&
                  !node_mentions(kernel->program, NODE_LOAD, kid->ref) &&
                  !node_mentions(kernel->program, NODE_ELEMENT, kid->ref);
    if (unread) {
      node_remove(node, i);
      dropped = true;
    } else if (!node_is_expression(kid)) {
      dropped |= drop_unread(kernel, kid);
    }
  }
  return dropped;
}

// The new number for `old`: the next one, the first time that it is asked for.
static unsigned renumber(GHashTable *numbers, unsigned old) {
  if (!g_hash_table_contains(numbers, GUINT_TO_POINTER(old)))
    g_hash_table_insert(numbers, GUINT_TO_POINTER(old),
                        GUINT_TO_POINTER(g_hash_table_size(numbers)));
  return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GUINT_TO_POINTER(old)));
}

// Parameters go widest first, which leaves no padding between them.
static unsigned rank(const Storage *s) {
  static const unsigned ranks[STORAGE_KIND_COUNT] = {
      [STORAGE_INPUT] = 0,  [STORAGE_OUTPUT] = 1, [STORAGE_CONSTANT] = 6,
      [STORAGE_GLOBAL] = 7, [STORAGE_LOCAL] = 8,  [STORAGE_SHARED] = 9};
  if (s->kind == STORAGE_PARAM)
    return 6 - g_bit_storage(type_bytes(s->type));
  return ranks[s->kind];
}

// What lies behind the last parameter is left over from earlier launches, so a compiler that reads
// past it would fail only now and then. Unless it has 64 bits, an unused one of poison goes there.
static void guard_parameters(Kernel *kernel, GHashTable *numbers) {
  unsigned count = g_hash_table_size(numbers);
  if (!count || kernel->storage_count == KERNEL_MAX_STORAGE)
    return;
  const Storage *last = &kernel->storage[count - 1];
  if (last->kind != STORAGE_PARAM || type_bytes(last->type) == 8)
    return;
  kernel->storage_count = renumber(numbers, KERNEL_MAX_STORAGE);
  unsigned guard = kernel_add_storage(kernel, STORAGE_PARAM, last->type, 1);
  kernel->storage[guard].data[0] = kernel_poison(last->type);
}

static void number_storage(Kernel *kernel, const GPtrArray *nodes) {
  g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
  g_autofree Storage *old = g_memdup2(kernel->storage, sizeof kernel->storage);
  g_autoptr(GPtrArray) uses = g_ptr_array_new();
  for (unsigned i = 0; i < nodes->len; i++)
    if (node_names_storage(nodes->pdata[i]))
      g_ptr_array_add(uses, nodes->pdata[i]);
  for (unsigned k = 0; k <= rank(&(Storage){.kind = STORAGE_SHARED}); k++) {
    if (k == rank(&(Storage){.kind = STORAGE_CONSTANT}))
      guard_parameters(kernel, numbers);
    for (unsigned i = 0; i < uses->len; i++) {
      unsigned ref = ((const Node *)uses->pdata[i])->ref;
      if (rank(&old[ref]) == k)
        kernel->storage[renumber(numbers, ref)] = old[ref];
    }
  }
  kernel->storage_count = g_hash_table_size(numbers);
  for (unsigned i = 0; i < uses->len; i++) {
    Node *node = uses->pdata[i];
    node->ref = renumber(numbers, node->ref);
  }
}

void kernel_prune(Kernel *kernel) {
  flatten(kernel, kernel->program);
  do
    drop_dead_code(kernel);
  while (drop_unread(kernel, kernel->program) || object_drop_unused(kernel));
  object_renumber(kernel);
  g_autoptr(GPtrArray) nodes = node_list(kernel->program);
  g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < nodes->len; i++) {
    Node *node = nodes->pdata[i];
    if (node->kind == NODE_VAR || node_sets_variable(node))
      node->ref = renumber(variables, node->ref);
    if (node->kind == NODE_FUNCTION || node->kind == NODE_CALL)
      node->ref = renumber(functions, node->ref);
  }
  kernel->variable_count = g_hash_table_size(variables);
  number_storage(kernel, nodes);
}
