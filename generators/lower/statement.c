// Statements, conditions, and the ways to write an `if`.
#include "generators/lower/writer.h"

// Conditions

// Whether all threads of a block give it the same value, by what it is made of.
static bool is_uniform(const Node *node) {
  if (node->kind == NODE_BUILTIN)
    return node->ref >= BUILTIN_BLOCK_IDX;
  if (node->kind != NODE_CONST && node->kind != NODE_PARAM && node->kind != NODE_OP)
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (!is_uniform(node->kids[i]))
      return false;
  return true;
}

// Tests the second operand of `and` or `or` only if the first does not decide.
static void branch_twice(Writer *w, const Node *condition, bool decides, bool sense, Label *label) {
  Label past = lower_label(w);
  lower_branch(w, condition->kids[0], decides, decides == sense ? label : &past);
  lower_branch(w, condition->kids[1], sense, label);
  lower_place_if_used(w, &past);
}

void lower_branch(Writer *w, const Node *condition, bool sense, Label *label) {
  const char *row = condition->op ? condition->op->row->name : "";
  if (g_str_equal(row, "not") && lower_styled(w, condition, STYLE_BRANCHED)) {
    lower_branch(w, condition->kids[0], !sense, label);
    return;
  }
  bool is_or = g_str_equal(row, "or");
  if ((is_or || g_str_equal(row, "and")) && lower_styled(w, condition, STYLE_BRANCHED)) {
    branch_twice(w, condition, is_or, sense, label);
    return;
  }
  Term predicate = lower_in_register(w, lower_value(w, condition));
  if (!is_uniform(condition) || !lower_styled(w, condition, STYLE_UNIFORM)) {
    lower_jump_if(w, predicate, sense, label);
    return;
  }
  label->used = true;
  lower_emit(w, "@%s%s bra.uni $L%u", sense ? "" : "!", predicate.text, label->number);
}

// `if`

static void predicated(Writer *w, const Node *node) {
  Term condition = lower_value(w, node->kids[0]);
  if (!condition.temporary) // The branches may assign to it.
    condition = lower_compute(w, TYPE_BOOL, &condition, "mov.pred #0, #1;");
  w->speculates = lower_styled(w, node, STYLE_SPECULATED);
  for (unsigned side = 1; side <= 2; side++) {
    Term guard = lower_named(TYPE_VOID, "@%s%s ", side == 1 ? "" : "!", condition.text);
    w->guard = guard.text;
    lower_statement(w, node->kids[side]);
    w->guard = NULL;
  }
}

static void outlined(Writer *w, const Node *node) {
  Label taken = lower_label(w), end = lower_label(w);
  lower_branch(w, node->kids[0], true, &taken);
  GString *resumed = lower_begin_outlined(w);
  lower_place(w, &taken);
  lower_statement(w, node->kids[1]);
  lower_jump(w, &end);
  lower_end_outlined(w, resumed);
  lower_statement(w, node->kids[2]);
  lower_place(w, &end);
}

static void jump_by_table(Writer *w, const Node *condition, const Label *if_not,
                          const Label *if_so) {
  Term index = lower_to_word(w, lower_value(w, condition));
  Label table = lower_label(w);
  lower_line(w, "  $L%u: .branchtargets $L%u, $L%u;", table.number, if_not->number, if_so->number);
  lower_emit(w, "brx.idx %s, $L%u", index.text, table.number);
}

static void conditional(Writer *w, const Node *node) {
  bool straight = lower_is_straight(w, node->kids[1]) && lower_is_straight(w, node->kids[2]);
  if (straight && lower_styled(w, node, STYLE_PREDICATED)) {
    predicated(w, node);
    return;
  }
  if (lower_styled(w, node, STYLE_OUTLINED)) {
    outlined(w, node);
    return;
  }
  Label first = lower_label(w), second = lower_label(w), end = lower_label(w);
  bool swaps = false;
  if (lower_styled(w, node, STYLE_TABLE)) {
    jump_by_table(w, node->kids[0], &second, &first);
    lower_place(w, &first);
  } else {
    swaps = lower_styled(w, node, STYLE_SWAPPED);
    lower_branch(w, node->kids[0], swaps, &second);
  }
  lower_statement(w, node->kids[1 + swaps]);
  if (node->kids[2 - swaps]->count)
    lower_jump(w, &end);
  lower_place(w, &second);
  lower_statement(w, node->kids[2 - swaps]);
  lower_place_if_used(w, &end);
}

// Other statements

static void block(Writer *w, const Node *node) {
  w->depth++;
  for (unsigned i = 0; i < node->count; i++)
    lower_statement(w, node->kids[i]);
  for (unsigned ref = 0; ref < w->kernel->variable_count; ref++)
    if (w->set_from[ref] >= w->depth)
      w->set_from[ref] = 0;
  w->depth--;
}

static void assignment(Writer *w, const Node *node) { lower_assign(w, node->ref, node->kids[0]); }

static void labelled(Writer *w, const Node *node) {
  Label end = lower_label(w);
  const Exits exits = {node, &end, NULL, w->exits};
  w->exits = &exits;
  lower_statement(w, node->kids[0]);
  w->exits = exits.outer;
  lower_place_if_used(w, &end);
}

static bool is_target(const Exits *exits, const Node *jump) {
  const Node *around = exits->statement;
  if (jump->kind == NODE_GOTO)
    return around->kind == NODE_LABEL && around->ref == jump->ref;
  if (jump->kind == NODE_BREAK)
    return around->kind != NODE_LABEL;
  return exits->next_trip != NULL;
}

static void jump(Writer *w, const Node *node) {
  const Exits *exits = w->exits;
  while (!is_target(exits, node)) // The checker has found it.
    exits = exits->outer;
  lower_jump(w, node->kind == NODE_CONTINUE ? exits->next_trip : exits->end);
}

static void leave(Writer *w, const Node *node) {
  if (node->kind == NODE_TRAP)
    lower_emit(w, "trap");
  else if (lower_styled(w, node, STYLE_EXIT))
    lower_emit(w, "exit");
  else
    lower_emit(w, "ret");
}

void lower_statement(Writer *w, const Node *node) {
  static void (*const writers[NODE_KIND_COUNT])(Writer *, const Node *) = {
      [NODE_BLOCK] = block,
      [NODE_ASSIGN] = assignment,
      [NODE_STORE] = lower_store,
      [NODE_ATOMIC] = lower_atomic,
      [NODE_IF] = conditional,
      [NODE_FOR] = lower_loop,
      [NODE_WHILE] = lower_loop,
      [NODE_SWITCH] = lower_switch,
      [NODE_LABEL] = labelled,
      [NODE_GOTO] = jump,
      [NODE_BREAK] = jump,
      [NODE_CONTINUE] = jump,
      [NODE_RETURN] = leave,
      [NODE_TRAP] = leave,
      [NODE_BARRIER] = lower_barrier,
      [NODE_PRINT] = lower_print,
      [NODE_INTRINSIC] = lower_intrinsic};
  unsigned taken[CLASS_COUNT];
  memcpy(taken, w->taken, sizeof taken);
  writers[node->kind](w, node);
  // No later statement reads this one's temporaries, so they can have the same registers.
  bool took_any = memcmp(taken, w->taken, sizeof taken) != 0;
  if (took_any && node->kind != NODE_BLOCK && lower_styled(w, node, STYLE_RECYCLED))
    memcpy(w->taken, taken, sizeof taken);
}
