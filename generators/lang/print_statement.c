// Prints statements, and declares each variable as late as it can.
#include "generators/lang/printer.h"

static void put_statement(Printer *p, const Node *node);

void put_indent(Printer *p) { PUT("%*s", 2 * p->depth, ""); }

static void put_statements(Printer *p, const Node *block) {
  for (unsigned i = 0; i < block->count; i++) {
    put_indent(p);
    put_statement(p, block->kids[i]);
    PUT("\n");
  }
}

static void put_block(Printer *p, const Node *block) {
  PUT("{\n");
  p->depth++;
  put_statements(p, block);
  p->depth--;
  put_indent(p);
  PUT("}");
}

static void put_assignment(Printer *p, const Node *node) {
  if (p->declarations[node->ref] == node)
    PUT("%s ", type_info[node->kids[0]->type].c);
  PUT("v%u = ", node->ref);
  put_expression(p, node->kids[0]);
  PUT(";");
}

static void put_unroll(Printer *p, const Node *loop) {
  if (!loop->unroll)
    return;
  PUT("#pragma unroll");
  if (loop->unroll != KERNEL_UNROLL_ALL)
    PUT(" %u", (unsigned)loop->unroll);
  PUT("\n");
  put_indent(p);
}

static void put_head(Printer *p, const char *keyword, const Node *node, const char *after) {
  PUT("%s (", keyword);
  put_expression(p, node->kids[0]);
  PUT(")%s", after);
}

static void put_for(Printer *p, const Node *node) {
  put_unroll(p, node);
  PUT("for (");
  put_assignment(p, node);
  PUT(" v%u < ", node->ref);
  put_operand(p, op_get("lt", TYPE_U32)->row, node->kids[1], false);
  PUT("; v%u += ", node->ref);
  put_expression(p, node->kids[2]);
  PUT(") ");
  put_block(p, node->kids[3]);
}

static void put_printf(Printer *p, const Node *node) {
  PUT("printf(\"%%u.%%u:");
  for (unsigned i = 0; i < node->count; i++) {
    PUT(" ");
    put_owned(p, node_format(node->kids[i]));
  }
  PUT("\\n\", t, line++");
  for (unsigned i = 0; i < node->count; i++) {
    PUT(", ");
    put_expression(p, node->kids[i]->kids[0]);
  }
  PUT(");");
}

static void put_while(Printer *p, const Node *node) {
  put_unroll(p, node);
  if (node->tests_last)
    PUT("do ");
  else
    put_head(p, "while", node, " ");
  put_block(p, node->kids[1]);
  if (node->tests_last)
    put_head(p, " while", node, ";");
}

static void put_if(Printer *p, const Node *node) {
  put_head(p, "if", node, " ");
  put_block(p, node->kids[1]);
  if (node->kids[2]->count) {
    PUT(" else ");
    put_block(p, node->kids[2]);
  }
}

static void put_switch(Printer *p, const Node *node) {
  put_head(p, "switch", node, " {\n");
  for (unsigned i = 1; i < node->count; i++) {
    g_autofree char *value = type_literal(node->kids[0]->type, node->kids[i]->value);
    put_indent(p);
    if (node->kids[i]->is_default)
      PUT("default: ");
    else
      PUT("case %s: ", value);
    put_block(p, node->kids[i]->kids[0]);
    PUT("\n");
  }
  put_indent(p);
  PUT("}");
}

static void put_label(Printer *p, const Node *node) {
  const OpenLabel label = {node->ref, p->label_count++, p->label};
  p->label = &label;
  put_block(p, node->kids[0]);
  p->label = label.outer;
  PUT(" end%u:;", label.number);
}

static void put_goto(Printer *p, const Node *node) {
  const OpenLabel *label = p->label;
  while (label->ref != node->ref)
    label = label->outer;
  PUT("goto end%u;", label->number);
}

static void put_store(Printer *p, const Node *node) {
  put_element(p, node);
  PUT(" = ");
  if (node->count > 2)
    put_list(p, node, 1, "{}");
  else
    put_expression(p, node->kids[1]);
  PUT(";");
}

// CUDA's atomicSub for int negates its operand, which overflows for the lowest value.
static void put_unsigned_subtraction(Printer *p, const Node *node) {
  PUT("atomicSub((unsigned *)&");
  put_element(p, node);
  PUT(", (unsigned)(");
  put_expression(p, node->kids[1]);
  PUT("));");
}

static void put_atomic(Printer *p, const Node *node) {
  if (node->atomic == ATOMIC_SUB && node->kids[1]->type == TYPE_I32) {
    put_unsigned_subtraction(p, node);
    return;
  }
  PUT("%s(&", atomic_info[node->atomic].name);
  put_element(p, node);
  PUT(", ");
  put_expression(p, node->kids[1]);
  PUT(");");
}

static void put_barrier(Printer *p, const Node *node) {
  PUT("%s", node->count ? "__syncwarp" : "__syncthreads");
  put_list(p, node, 0, "()");
  PUT(";");
}

static void put_word(Printer *p, const Node *node) {
  PUT("%s;", (const char *[]){"break", "continue", "return", "__trap()"}[node->kind - NODE_BREAK]);
}

static void put_statement(Printer *p, const Node *node) {
  static void (*const printers[NODE_KIND_COUNT])(Printer *,
                                                 const Node *) = {[NODE_BLOCK] = put_block,
                                                                  [NODE_ASSIGN] = put_assignment,
                                                                  [NODE_STORE] = put_store,
                                                                  [NODE_ATOMIC] = put_atomic,
                                                                  [NODE_IF] = put_if,
                                                                  [NODE_FOR] = put_for,
                                                                  [NODE_WHILE] = put_while,
                                                                  [NODE_SWITCH] = put_switch,
                                                                  [NODE_LABEL] = put_label,
                                                                  [NODE_GOTO] = put_goto,
                                                                  [NODE_BREAK] = put_word,
                                                                  [NODE_CONTINUE] = put_word,
                                                                  [NODE_RETURN] = put_word,
                                                                  [NODE_TRAP] = put_word,
                                                                  [NODE_BARRIER] = put_barrier,
                                                                  [NODE_PRINT] = put_printf,
                                                                  [NODE_INTRINSIC] = put_intrinsic};
  if (node_is_object(node))
    put_object_statement(p, node);
  else
    printers[node->kind](p, node);
}

// Where a variable is first named, in the order of execution, and whether all later mentions are
// in the scope that a declaration there would have.
typedef struct {
  const Node *first, *scope;
  Type type;
  bool escapes;
} Mention;

static void mention(Mention *m, const Node *node, const Node *scope, GHashTable *open) {
  if (!m->first && node->kind == NODE_VAR) // Read before any assignment.
    *m = (Mention){node, scope, node->type, true};
  else if (!m->first)
    *m = (Mention){node, scope, node->kids[0]->type, false};
  m->escapes |= !g_hash_table_contains(open, m->scope);
}

static void survey(const Node *node, const Node *scope, GHashTable *open, Mention *mentions) {
  if (node->kind == NODE_BLOCK || node->kind == NODE_FOR) {
    scope = node;
    g_hash_table_add(open, (Node *)node);
  }
  if (node->kind == NODE_VAR)
    mention(&mentions[node->ref], node, scope, open);
  for (unsigned i = 0; i < node->count; i++) {
    survey(node->kids[i], scope, open, mentions);
    if (i == 0 && node_sets_variable(node))
      mention(&mentions[node->ref], node, scope, open);
  }
  g_hash_table_remove(open, node);
}

// Declares at the top the variables that no assignment can, then prints the statements.
void put_body(Printer *p, const Node *block, const Node *function) {
  g_autofree Mention *mentions = g_new0(Mention, p->kernel->variable_count + 1);
  g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
  survey(block, block, open, mentions);
  g_hash_table_add(open, (Node *)block);
  if (function)
    survey(function->kids[1], block, open, mentions);
  for (unsigned i = 2; function && function->kind == NODE_FUNCTION && i < function->count; i++)
    mentions[function->kids[i]->ref] = (Mention){0};
  for (unsigned ref = 0; ref < p->kernel->variable_count; ref++) {
    p->declarations[ref] = NULL;
    if (mentions[ref].escapes)
      PUT("%*s%s v%u;\n", 2 * p->depth, "", type_info[mentions[ref].type].c, ref);
    else
      p->declarations[ref] = mentions[ref].first;
  }
  put_statements(p, block);
}
