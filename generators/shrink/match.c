// Finds patterns in kernels, and breaks them.
#include "generators/shrink/pattern_tree.h"

// The mark of the nodes that break a pattern. They never match.
#define OPAQUE ((uint64_t)1 << 63)

typedef struct {
  const Flow *flow;
  Node **cut;          // The operand to break.
  GPtrArray *involved; // If not NULL: gathers the nodes that matched.
} Match;

static bool match_node(Match *m, const Pattern *pattern, const Node *node);

static bool match_operand(Match *m, const Pattern *pattern, Node **operand) {
  g_autoptr(GPtrArray) origins = g_ptr_array_new();
  flow_origins(m->flow, *operand, origins);
  for (unsigned i = 0; i < origins->len; i++)
    if (match_node(m, pattern, origins->pdata[i])) {
      m->cut = pattern->cut ? operand : m->cut;
      return true;
    }
  return false;
}

// Gives each of the pattern's kids from `next` on an operand of its own, outside the set `taken`.
static bool match_kids(Match *m, const Pattern *pattern, unsigned next, const Node *node,
                       unsigned taken) {
  if (next == pattern->count)
    return true;
  for (unsigned i = 0; i < node->count; i++)
    if (!(taken >> i & 1) && match_operand(m, pattern->kids[next], &node->kids[i]) &&
        match_kids(m, pattern, next + 1, node, taken | 1u << i))
      return true;
  return false;
}

static bool match_node(Match *m, const Pattern *pattern, const Node *node) {
  if (pattern->constant)
    return flow_is_constant(m->flow, node);
  bool found = node->op && pattern->ops[node->op->index] && !(node->marks & OPAQUE) &&
               match_kids(m, pattern, 0, node, 0);
  if (found && m->involved)
    g_ptr_array_add(m->involved, (Node *)node);
  return found;
}

static bool find(Match *m, const Pattern *const *patterns, unsigned count) {
  bool found = false;
  for (unsigned i = 0; i < m->flow->nodes->len; i++) {
    const Node *node = m->flow->nodes->pdata[i];
    for (unsigned j = 0; j < count && node->op; j++) {
      found |= match_node(m, patterns[j], node);
      if (found && !m->involved)
        return true;
    }
  }
  return found;
}

bool pattern_occurs(const Pattern *const *patterns, unsigned count, const Kernel *kernel) {
  g_autoptr(Flow) flow = flow_new(kernel);
  return find(&(Match){.flow = flow}, patterns, count);
}

// A zero in constant memory, which the host could have changed. For floats -0, as x + -0 is x.
static Node *hidden_zero(Kernel *kernel, Type type) {
  Value zero = type_is_float(type) ? type_from_real(type, -0.0) : 0;
  unsigned ref = 0;
  for (const Storage *s = kernel->storage; ref < kernel->storage_count; s++, ref++)
    if (s->kind == STORAGE_CONSTANT && s->type == type && s->count == 1 && s->data[0] == zero)
      break;
  if (ref == kernel->storage_count)
    kernel->storage[kernel_add_storage(kernel, STORAGE_CONSTANT, type, 1)].data[0] = zero;
  return node_with(kernel, NODE_LOAD, type, ref, node_const(kernel, TYPE_U32, 0), NULL);
}

static void hide(Kernel *kernel, Node **operand) {
  Node *value = *operand;
  Type type = type_in(value->type, TYPES_NUMBER) ? value->type : TYPE_U32;
  Node *hidden = node_apply(kernel, type_is_float(type) ? "add" : "xor",
                            node_cast(kernel, value, type), hidden_zero(kernel, type));
  *operand = node_cast(kernel, hidden, value->type);
  for (Node *node = *operand; node != value && node->count; node = node->kids[0])
    node->marks |= OPAQUE;
}

// Leaves room for a hidden zero.
static bool has_room(const Kernel *kernel) { return kernel->storage_count < KERNEL_MAX_STORAGE; }

unsigned pattern_break(const Pattern *const *patterns, unsigned count, Kernel *kernel) {
  g_autoptr(Flow) flow = flow_new(kernel);
  unsigned rewrites = 0;
  for (Match m = {.flow = flow}; has_room(kernel) && find(&m, patterns, count); rewrites++)
    hide(kernel, m.cut);
  return rewrites;
}

void pattern_break_elsewhere(const Pattern *const *patterns, unsigned count, Kernel *kernel,
                             unsigned rewrites) {
  g_autoptr(Flow) flow = flow_new(kernel);
  g_autoptr(GPtrArray) involved = g_ptr_array_new(), others = g_ptr_array_new();
  find(&(Match){.flow = flow, .involved = involved}, patterns, count);
  for (unsigned i = 0; i < flow->nodes->len; i++) {
    Node *node = flow->nodes->pdata[i];
    if (node->op && !op_is_free(node->op) && !g_ptr_array_find(involved, node, NULL))
      g_ptr_array_add(others, node);
  }
  rewrites = MIN(rewrites, others->len);
  for (unsigned i = 0; i < rewrites && has_room(kernel); i++) {
    Node *node = others->pdata[(2 * i + 1) * others->len / (2 * rewrites)];
    hide(kernel, &node->kids[0]);
  }
}
