// Takes the styles off all that decides which threads meet at a collective or a barrier. If a
// compiler gets that wrong, warps can wait for each other in a way that stalls the whole GPU, so it
// is written in the way that compilers know best.
#include "generators/lang/intrinsic.h"
#include "generators/lower/writer.h"

typedef struct {
  bool decides[KERNEL_MAX_VARIABLES];
  bool grew;
} Deciders;

static void make_plain(Deciders *deciders, Node *expression) {
  expression->styles = (Styles){0};
  if (expression->kind == NODE_VAR && !deciders->decides[expression->ref]) {
    deciders->decides[expression->ref] = true;
    deciders->grew = true;
  }
  for (unsigned i = 0; i < expression->count; i++)
    make_plain(deciders, expression->kids[i]);
}

static bool has_jump(const Node *node) {
  return node_count(node, NODE_BREAK) || node_count(node, NODE_CONTINUE) ||
         node_count(node, NODE_GOTO);
}

static bool has_mask(const Node *node) {
  if (node->kind == NODE_COLLECTIVE)
    return collective_has_mask(node->collective);
  return node->kind == NODE_BARRIER && node->count;
}

static bool is_control(const Node *node) {
  return node->kind == NODE_IF || node_is_loop(node) || node->kind == NODE_SWITCH ||
         node->kind == NODE_LABEL;
}

// `guarded` says that a statement around the node holds a meeting, which a jump could then skip.
static void visit(Deciders *deciders, Node *node, bool guarded) {
  if (has_mask(node))
    make_plain(deciders, node->kids[0]);
  if (node->kind == NODE_INTRINSIC && intrinsic_at(node->intrinsic)->row.waits)
    make_plain(deciders, node);
  bool guards = is_control(node) && (node_has_meeting(node) || (guarded && has_jump(node)));
  bool feeds = node_sets_variable(node) && deciders->decides[node->ref];
  if (guards || feeds)
    node->styles = (Styles){0};
  for (unsigned i = 0; i < node->count; i++) {
    Node *kid = node->kids[i];
    if ((guards || feeds) && node_is_expression(kid))
      make_plain(deciders, kid);
    visit(deciders, kid, guarded || guards);
  }
}

void lower_keep_meetings_plain(Kernel *kernel) {
  Deciders deciders = {.grew = node_has_meeting(kernel->program)};
  while (deciders.grew) {
    deciders.grew = false;
    visit(&deciders, kernel_body(kernel), false);
  }
}
