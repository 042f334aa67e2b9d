// Finds patterns in kernels, and breaks them. The pattern (min.32 !(neg.32)) occurs in
//
//   v0 = -a;   out[t] = min(b, v0);
//
// since one operand of the min comes from a negation, through a variable. Breaking it gives
//
//   v0 = -a;   out[t] = min(b, v0 ^ c0[0]);
//
// where c0 is constant memory that holds 0. The answer is the same, but a compiler can no longer
// join the two operations. If a failure goes away with that, it needed the pattern.
#include "generators/lang/intrinsic.h"
#include "generators/shrink/pattern_tree.h"

typedef struct {
  const Flow *flow;
  unsigned next; // The first of its nodes that may still match.
  Node **cut; // The operand to break. If NULL: this style of this node, or else its unroll count.
  Style style;
  Node *styled;
  GPtrArray *involved; // If not NULL: gathers the nodes that matched.
} Match;

// A zero in constant memory, which the host could have changed. For floats -0, as x + -0 is x.
static Value zero_of(Type type) { return type_is_float(type) ? type_from_real(type, -0.0) : 0; }

static const char *mixing_row(Type type) { return type_is_float(type) ? "add" : "xor"; }

static bool is_hidden_zero(const Storage *s) {
  return s->kind == STORAGE_CONSTANT && s->count == 1 && s->data[0] == zero_of(s->type);
}

static bool mixes_in_zero(const Kernel *kernel, const Node *node) {
  return node->op && node->count == 2 && node->kids[1]->kind == NODE_LOAD &&
         is_hidden_zero(&kernel->storage[node->kids[1]->ref]) &&
         g_str_equal(node->op->row->name, mixing_row(node->type));
}

// A narrow value is widened for that, and narrowed again by this node. Pruning may have joined it
// with a cast that narrows further.
static bool narrows_hidden(const Kernel *kernel, const Node *node) {
  if (!node->op || type_in(node->type, TYPES_NUMBER) || !mixes_in_zero(kernel, node->kids[0]))
    return false;
  const Node *wide = node->kids[0]->kids[0];
  bool to_bool = node->type == TYPE_BOOL;
  bool converts = to_bool ? g_str_equal(node->op->row->name, "ne") : node->count == 1;
  if (!converts)
    return false;
  if (!wide->op)
    return wide->kind == NODE_CONST;
  Type narrow = wide->op->type;
  if (wide->op != op_cast(narrow, TYPE_U32))
    return false;
  if (to_bool)
    return narrow == TYPE_BOOL;
  return type_in(narrow, TYPES_NARROW) && type_bits(narrow) >= type_bits(node->type);
}

static bool tests_hidden_zero(const Kernel *kernel, const Node *node) {
  return node->op == op_get("eq", TYPE_U32) && node->kids[0]->kind == NODE_LOAD &&
         is_hidden_zero(&kernel->storage[node->kids[0]->ref]);
}

// Not every rich type has an operation that changes nothing, so one is `c0[0] == 0 ? value : 0`.
static bool chooses_hidden(const Kernel *kernel, const Node *node) {
  if (node->count == 3 && type_is_rich(node->type))
    node = node->kids[0];
  return node->type == TYPE_BOOL && tests_hidden_zero(kernel, node);
}

// The nodes that break a pattern match none. Their form alone tells, so that this still holds once
// the kernel is stored or reduced.
static bool hides(const Kernel *kernel, const Node *node) {
  return mixes_in_zero(kernel, node) || narrows_hidden(kernel, node) ||
         chooses_hidden(kernel, node);
}

static bool widens_hidden(const Flow *flow, unsigned index) {
  if (index < 2)
    return false;
  const Node *outer = flow->nodes->pdata[index - 2];
  return narrows_hidden(flow->kernel, outer) &&
         outer->kids[0]->kids[0] == flow->nodes->pdata[index];
}

static bool match_node(Match *m, const Pattern *pattern, const Node *node);

static bool match_operand(Match *m, const Pattern *pattern, Node **operand) {
  g_autoptr(GPtrArray) origins = g_ptr_array_new();
  flow_origins(m->flow, *operand, origins);
  for (unsigned i = 0; i < origins->len; i++)
    if (match_node(m, pattern, origins->pdata[i])) {
      if (pattern->cut)
        m->cut = operand;
      return true;
    }
  return false;
}

// Gives each of the pattern's kids from `next` on an operand of its own, outside the set `taken`.
static bool match_kids(Match *m, const Pattern *pattern, unsigned next, const Node *node,
                       unsigned taken) {
  if (next >= MIN(pattern->count, OP_MAX_OPERANDS))
    return true;
  Style style = pattern->kids[next]->style;
  unsigned unroll = pattern->kids[next]->unroll;
  if (style || unroll) {
    m->cut = NULL;
    m->style = style;
    m->styled = (Node *)node;
    bool has_it = styles_have(&node->styles, style);
    if (unroll)
      has_it = node_is_loop(node) && node->unroll == unroll;
    return has_it && match_kids(m, pattern, next + 1, node, taken);
  }
  for (unsigned i = 0; i < node->count; i++)
    if (!(taken >> i & 1) && match_operand(m, pattern->kids[next], &node->kids[i]) &&
        match_kids(m, pattern, next + 1, node, taken | 1u << i))
      return true;
  return false;
}

Node **pattern_intrinsic_operand(const Node *node, unsigned operand) {
  const Intrinsic *intrinsic = intrinsic_at(node->intrinsic);
  if (node->kids[operand]->kind == NODE_ELEMENT)
    return &node->kids[operand]->kids[0];
  if (operand < intrinsic->row.updates || intrinsic->operands[operand].kind != SLOT_VALUE)
    return NULL;
  return &node->kids[operand];
}

static bool match_intrinsic(Match *m, const Pattern *pattern, const Node *node) {
  const Intrinsic *intrinsic = intrinsic_of(node);
  if (!intrinsic || intrinsic->row.label != pattern->label)
    return false;
  for (unsigned i = 0; i < intrinsic->operand_count; i++) {
    Node **operand = pattern_intrinsic_operand(node, i);
    if (operand && match_operand(m, pattern->kids[0], operand))
      return true;
  }
  return false;
}

static bool match_node(Match *m, const Pattern *pattern, const Node *node) {
  if (pattern->of_intrinsic)
    return match_intrinsic(m, pattern, node);
  if (pattern->constant)
    return flow_is_constant(m->flow, node);
  bool fits = node->op && pattern->ops[node->op->index] && !hides(m->flow->kernel, node);
  if (!fits && !pattern_is_of_any_node(pattern))
    return false;
  bool found = match_kids(m, pattern, 0, node, 0);
  if (found && m->involved)
    g_ptr_array_add(m->involved, (Node *)node);
  return found;
}

// Goes on from the node of the last match, since breaking one never makes another.
static bool find(Match *m, const Pattern *const *patterns, unsigned count) {
  bool found = false;
  for (; m->next < m->flow->nodes->len; m->next++) {
    const Node *node = m->flow->nodes->pdata[m->next];
    bool is_operation = node->op && !widens_hidden(m->flow, m->next);
    bool is_intrinsic = node->kind == NODE_INTRINSIC;
    if (!is_operation && !is_intrinsic && !styles_count(&node->styles) && !node_is_loop(node))
      continue;
    for (unsigned j = 0; j < count; j++) {
      if (!is_operation && !patterns[j]->of_intrinsic && !pattern_is_of_any_node(patterns[j]))
        continue;
      found |= match_node(m, patterns[j], node);
      if (found && !m->involved)
        return true;
    }
  }
  return found;
}

bool pattern_occurs(const Pattern *const *patterns, unsigned count, const Kernel *kernel) {
  for (unsigned i = 0; i < count; i++)
    if (object_pattern_occurs(patterns[i], kernel))
      return true;
  g_autoptr(Flow) flow = flow_new(kernel);
  return find(&(Match){.flow = flow}, patterns, count);
}

static Node *hidden_zero(Kernel *kernel, Type type) {
  unsigned ref = 0;
  for (const Storage *s = kernel->storage; ref < kernel->storage_count; s++, ref++)
    if (s->type == type && is_hidden_zero(s))
      break;
  if (ref == kernel->storage_count)
    kernel->storage[kernel_add_storage(kernel, STORAGE_CONSTANT, type, 1)].data[0] = zero_of(type);
  return node_with(kernel, NODE_LOAD, type, ref, node_const(kernel, TYPE_U32, 0), NULL);
}

static void hide(Kernel *kernel, Node **operand) {
  Node *value = *operand;
  if (type_is_rich(value->type)) {
    Node *zero = hidden_zero(kernel, TYPE_U32);
    Node *test = node_apply(kernel, "eq", zero, node_const(kernel, TYPE_U32, 0));
    Node *operands[OP_MAX_OPERANDS] = {test, value, node_const(kernel, value->type, 0)};
    *operand = node_op(kernel, op_get("select", value->type), operands);
    return;
  }
  Type type = type_promoted(value->type, TYPE_U32);
  Node *hidden = node_apply(kernel, mixing_row(type), node_cast(kernel, value, type),
                            hidden_zero(kernel, type));
  *operand = node_cast(kernel, hidden, value->type);
}

// Leaves room for a hidden zero.
static bool has_room(const Kernel *kernel) { return kernel->storage_count < KERNEL_MAX_STORAGE; }

unsigned pattern_break(const Pattern *const *patterns, unsigned count, Kernel *kernel) {
  unsigned rewrites = 0;
  for (unsigned i = 0; i < count; i++) // First, since that may add operations.
    rewrites += object_pattern_break(patterns[i], kernel);
  g_autoptr(Flow) flow = flow_new(kernel);
  for (Match m = {.flow = flow}; has_room(kernel) && find(&m, patterns, count); rewrites++) {
    g_assert(m.cut || m.styled); // Every pattern marks one or the other.
    if (m.cut)
      hide(kernel, m.cut);
    else if (m.style)
      styles_remove(&m.styled->styles, m.style);
    else
      m.styled->unroll = (Value)1 << g_bit_storage(m.styled->unroll);
  }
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
