// Makes a freely generated kernel well defined, with the smallest rewrite for each hazard.
//
// Take `out[t] = a / b + c`, in int. The interpreter runs it on the real inputs, and notes at each
// node what was undefined in any thread:
//
//   round 1   b is 0 in one thread       out[t] = a / (b | 1) + c
//   round 2   the sum now overflows      out[t] = (int)((unsigned)(a / (b | 1)) + (unsigned)c)
//   round 3   nothing is undefined, so this run gives the answer
//
// A rewrite changes values further on, which is why it takes rounds. An operation that was defined
// on these inputs stays as it is, for the optimiser to see.
#include "generators/lang/interp.h"
#include <math.h>

#define MAX_ROUNDS 16

// Replaces an operand with `operand ROW constant`.
static void guard(Kernel *kernel, Node **operand, const char *row_name, Value constant) {
  Type own = (*operand)->type, type = type_promoted(own, TYPE_I32);
  Node *guarded = node_apply(kernel, row_name, node_cast(kernel, *operand, type),
                             node_const(kernel, type, constant));
  *operand = node_cast(kernel, guarded, own);
}

static void guard_real(Kernel *kernel, Node **operand, const char *row_name, double constant) {
  guard(kernel, operand, row_name, type_from_real((*operand)->type, constant));
}

static void mend_overflow(Kernel *kernel, Node *node) {
  if (node->op->row->group == GROUP_FUSED) { // It has no unsigned twin that compares alike.
    for (unsigned i = 0; i < 2; i++)
      node->kids[i] = node_apply(kernel, "shr", node->kids[i], node_const(kernel, TYPE_U32, 1));
    return;
  }
  const Op *twin = op_get(node->op->row->name, type_unsigned(node->op->type));
  for (unsigned i = 0; i < node->count; i++)
    node->kids[i] = node_cast(kernel, node->kids[i], twin->operands[i]);
  Node *unsigned_node = node_op(kernel, twin, node->kids);
  unsigned_node->styles = node->styles;
  *node = *node_cast(kernel, unsigned_node, node->type);
}

static void mend_counts(Kernel *kernel, Node *node) {
  for (unsigned i = 0; i < node->count; i++) {
    if (op_role(node->op, i) != 'n')
      continue;
    Value mask = type_bits(node->op->type) - 1;
    if (node->kids[i]->kind == NODE_CONST)
      node->kids[i]->value &= mask;
    else
      guard(kernel, &node->kids[i], "and", mask);
  }
}

// fmax and fmin also turn a NaN into the bound.
static void mend_range(Kernel *kernel, Node *node) {
  double bound = ldexp(1, (int)type_bits(node->type) - 2);
  guard_real(kernel, &node->kids[0], "max", type_is_signed(node->type) ? -bound : 0.5);
  guard_real(kernel, &node->kids[0], "min", bound);
}

static void mend_bounds(Kernel *kernel, Node *node) {
  node->kids[0] = node_cast(kernel, node->kids[0], TYPE_U32);
  guard(kernel, &node->kids[0], "rem",
        (Value)kernel->storage[node->ref].count * node_parts(kernel, node) - node->offset);
}

static bool may_be_nan(const Node *node, Value mask) {
  if (node->op == op_cast(TYPE_U32, TYPE_U16))
    node = node->kids[0];
  if (node->op && node->op->row->group == GROUP_HALF)
    return !strchr("hH", node->op->row->signature[0]);
  return !node->op || node->op != op_get("and", node->type) || node->kids[1]->kind != NODE_CONST ||
         node->kids[1]->value != mask;
}

// A 16-bit float whose exponent is even is finite. Operands that are known to be numbers are left
// alone at first, so that chains of these operations stay whole.
static void mend_halves(Kernel *kernel, Node *node) {
  Value mask = (Value)(0xffff & ~(1 << (node->op->row->variant & 15))) * 0x10001;
  bool mended = false;
  for (int round = 0; round < 2 && !mended; round++)
    for (unsigned i = 0; i < node->count; i++) {
      Node **kid = &node->kids[i];
      if (type_is_float((*kid)->type)) {
        guard_real(kernel, kid, "min", 1e30);
      } else if ((*kid)->kind == NODE_CONST && ((*kid)->value & ~mask)) {
        (*kid)->value &= mask;
      } else if ((*kid)->kind != NODE_CONST && (round || may_be_nan(*kid, mask))) {
        *kid = node_cast(kernel, *kid, TYPE_U32);
        guard(kernel, kid, "and", mask);
        *kid = node_cast(kernel, *kid, node->op->operands[i]);
      } else {
        continue;
      }
      mended = true;
    }
}

// No rewrite makes such a place usable, so the access goes.
static void mend_place(Kernel *kernel, Node *node) {
  if (node->kind == NODE_READ)
    *node = *node_const(kernel, node->type, type_from_int(node->type, 1));
  else
    *node = (Node){.kind = NODE_BLOCK};
}

static void mend(Kernel *kernel, Node *node, unsigned hazards) {
  if ((hazards & (HAZARD_NAN | HAZARD_NAN_BITS)) && node->op &&
      node->op->row->group == GROUP_RICH) {
    *node = *node_const(kernel, node->type, 1); // It is a cast that keeps the bits.
    return;
  }
  if (hazards & HAZARD_PLACE)
    mend_place(kernel, node);
  if (hazards & HAZARD_COUNT)
    mend_counts(kernel, node);
  if (hazards & HAZARD_ZERO)
    guard(kernel, &node->kids[1], "or", 1);
  if (hazards & HAZARD_LOWEST)
    guard(kernel, &node->kids[0], "or", 1);
  if (hazards & HAZARD_RANGE)
    mend_range(kernel, node);
  if (hazards & HAZARD_NAN)
    guard_real(kernel, &node->kids[node->count - 1], "min", 1e30);
  if (hazards & HAZARD_NAN_BITS) // Clears the exponent's top bit.
    guard(kernel, &node->kids[0], "and", ~((Value)1 << (type_bits(node->type) - 2)));
  for (unsigned i = 0; i < 2 && (hazards & HAZARD_ZERO_SIGN); i++) // -0 + 0 is 0.
    guard_real(kernel, &node->kids[i], "add", 0);
  if (hazards & HAZARD_HALF)
    mend_halves(kernel, node);
  if (hazards & HAZARD_BOUNDS)
    mend_bounds(kernel, node);
  if (hazards & HAZARD_OVERFLOW) // Last, as it replaces the node.
    mend_overflow(kernel, node);
}

static Answer *repair(Kernel *kernel) {
  for (int round = 0; round < MAX_ROUNDS; round++) {
    g_autoptr(Answer) answer = interp_run(kernel, false);
    if (!answer->hazards)
      return g_steal_pointer(&answer);
    if (answer->hazards & ~HAZARDS_REPAIRABLE)
      return NULL;
    // Operands before their users, whose rewrites may move them.
    g_autoptr(GPtrArray) nodes = node_list(kernel->program);
    for (unsigned i = nodes->len; i-- > 0;)
      mend(kernel, nodes->pdata[i],
           GPOINTER_TO_UINT(g_hash_table_lookup(answer->undefined, nodes->pdata[i])));
    kernel_prune(kernel);
  }
  return NULL;
}

static Generated *pair(Kernel *kernel, Answer *answer) {
  Generated *generated = g_memdup2(&(Generated){kernel, answer}, sizeof *generated);
  if (!answer || answer->hazards)
    g_clear_pointer(&generated, generated_free);
  return generated;
}

Generated *interp_repair(Kernel *kernel) { return pair(kernel, repair(kernel)); }

Generated *generated_new(Kernel *kernel) {
  if (kernel_check(kernel))
    return pair(kernel, NULL);
  return pair(kernel, interp_run(kernel, false));
}

void generated_free(Generated *generated) {
  if (!generated)
    return;
  answer_free(generated->answer);
  kernel_free(generated->kernel);
  g_free(generated);
}
