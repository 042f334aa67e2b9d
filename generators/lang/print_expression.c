// Prints expressions, and the names of arrays.
#include "generators/lang/printer.h"

void put_owned(Printer *p, char *text) {
  g_string_append(p->out, text);
  g_free(text);
}

char *print_storage_name(const Kernel *kernel, unsigned ref) {
  static const char *const stems[STORAGE_KIND_COUNT] = {"n", "in", "out", "c", "g", "l", "s"};
  unsigned number = 0;
  for (unsigned i = 0; i < ref; i++)
    number += kernel->storage[i].kind == kernel->storage[ref].kind;
  return g_strdup_printf("%s%u", stems[kernel->storage[ref].kind], number);
}

char *print_storage_type(const Storage *storage) {
  const TypeInfo *info = &type_info[storage->type];
  if (storage->width == 1)
    return g_strdup(info->c);
  return g_strdup_printf("%s%u", info->vector, storage->width);
}

void put_storage_name(Printer *p, unsigned ref) {
  if (storage_is_table(&p->kernel->storage[ref]))
    g_string_append(p->out, p->prefix);
  put_owned(p, print_storage_name(p->kernel, ref));
}

static bool put_leaf(Printer *p, const Node *node) {
  if (!p->leaf)
    return false;
  char *text = p->leaf(node, p->leaf_data);
  if (text)
    put_owned(p, text);
  return text != NULL;
}

// Leaves out the parentheses that C and a reader can both do without.
static bool needs_parentheses(const OpRow *outer, const Node *node, bool first) {
  if (node->kind == NODE_CONST)
    return outer->cuda[0] == '-';
  if (!node->op)
    return false;
  OpBinding inner = node->op->row->binding;
  if (outer->binding == BIND_MEMBER)
    return inner > BIND_MEMBER;
  if (inner <= BIND_UNARY)
    return outer->cuda[0] == '-' && node->op->row->cuda[0] == '-';
  if (inner == outer->binding)
    return !first || inner == BIND_COMPARE || inner == BIND_CHOICE ||
           (inner > BIND_SUM && node->op->row != outer);
  return inner > outer->binding || outer->binding == BIND_SHIFT || outer->binding == BIND_BITWISE;
}

void put_operand(Printer *p, const OpRow *outer, const Node *node, bool first) {
  if (put_leaf(p, node))
    return;
  bool enclosed = needs_parentheses(outer, node, first);
  if (enclosed)
    PUT("(");
  put_expression(p, node);
  if (enclosed)
    PUT(")");
}

void put_list(Printer *p, const Node *node, unsigned from, const char *brackets) {
  g_string_append_c(p->out, brackets[0]);
  for (unsigned i = from; i < node->count; i++) {
    if (i > from)
      g_string_append(p->out, ", ");
    put_expression(p, node->kids[i]);
  }
  g_string_append_c(p->out, brackets[1]);
}

static void put_op(Printer *p, const Node *node) {
  const OpRow *row = node->op->row;
  if (row->binding == BIND_CALL) {
    put_owned(p, op_expand(node->op, row->cuda));
    put_list(p, node, 0, "()");
    return;
  }
  for (const char *c = row->cuda; *c; c++) {
    if (*c != '$') {
      g_string_append_c(p->out, *c);
      continue;
    }
    c++;
    put_operand(p, row, node->kids[*c - '0'], *c == '0');
  }
}

void put_element(Printer *p, const Node *node) {
  bool bytes = node_parts(p->kernel, node) > 1;
  if (bytes)
    PUT("((unsigned char *)");
  put_storage_name(p, node->ref);
  if (bytes)
    PUT(")");
  PUT("[");
  if (node->offset) {
    put_operand(p, op_get("add", TYPE_U32)->row, node->kids[0], true);
    PUT(" + %u", (unsigned)node->offset);
  } else {
    put_expression(p, node->kids[0]);
  }
  PUT("]");
}

const Node *put_result_field(const Node *function) {
  for (unsigned i = function->count; i-- > 2 && (function->flags & FUNCTION_RECORD);)
    if (function->kids[i]->type == function->type && !node_field_bits(function, i - 2))
      return function->kids[i];
  return NULL;
}

static void put_call(Printer *p, const Node *node) {
  const Node *function = kernel_function(p->kernel, node->ref);
  PUT("%sf%u", p->prefix, node->ref);
  if (function->flags & FUNCTION_INDIRECT) {
    PUT("_table[");
    put_expression(p, node->kids[0]);
    PUT("]");
    put_list(p, node, 1, "()");
  } else if (function->flags & FUNCTION_RECORD) {
    PUT("(");
    put_list(p, node, 0, "{}");
    PUT(")");
    if (put_result_field(function))
      PUT(".v%u", put_result_field(function)->ref);
  } else {
    put_list(p, node, 0, "()");
  }
}

static void put_collective(Printer *p, const Node *node) {
  PUT("%s", collective_info[node->collective].name);
  put_list(p, node, 0, "()");
  g_string_truncate(p->out, p->out->len - 1);
  if (node->halvings)
    PUT(", %d", WARP_SIZE >> node->halvings);
  if (node->collective == COLLECTIVE_MATCH_ALL)
    PUT(", &same");
  PUT(")");
  if (node->type == TYPE_BOOL)
    PUT(" != 0");
}

void put_expression(Printer *p, const Node *node) {
  static const char *const builtins[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
  if (put_leaf(p, node))
    return;
  if (node->kind == NODE_CONST) {
    put_owned(p, type_literal(node->type, node->value));
  } else if (node->kind == NODE_VAR) {
    PUT("v%u", node->ref);
  } else if (node->kind == NODE_PARAM) {
    put_storage_name(p, node->ref);
  } else if (node->kind == NODE_BUILTIN && node->ref == BUILTIN_THREAD) {
    PUT("t");
  } else if (node->kind == NODE_BUILTIN) {
    PUT("%s.%c", builtins[(node->ref - 1) / 3], "xyz"[(node->ref - 1) % 3]);
  } else if (node->kind == NODE_LOAD) {
    put_element(p, node);
  } else if (node->kind == NODE_READ) {
    put_read(p, node);
  } else if (node->kind == NODE_CALL) {
    put_call(p, node);
  } else if (node->kind == NODE_COLLECTIVE) {
    put_collective(p, node);
  } else {
    put_op(p, node);
  }
}

char *print_expression(const Kernel *kernel, const Node *node, PrintLeaf leaf, void *data) {
  Printer p = {g_string_new(NULL), kernel, "", leaf, .leaf_data = data};
  put_expression(&p, node);
  return g_string_free(p.out, FALSE);
}
