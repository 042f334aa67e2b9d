// Prints the kernels themselves: arrays, functions, statements and expressions.
#include "generators/lang/print.h"

typedef struct {
  GString *out;
  const Kernel *kernel;
  const char *prefix; // Keeps apart the arrays and functions of the kernels in one unit.
  PrintLeaf leaf;
  void *leaf_data;
  const Node **declarations; // By variable: the statement that declares it, if one can.
  int depth;
} Printer;

#define PUT(...) g_string_append_printf(p->out, __VA_ARGS__)

static void put_expression(Printer *p, const Node *node);
static void put_statement(Printer *p, const Node *node);

static void put_owned(Printer *p, char *text) {
  g_string_append(p->out, text);
  g_free(text);
}

static void put_indent(Printer *p) { PUT("%*s", 2 * p->depth, ""); }

char *print_storage_name(const Kernel *kernel, unsigned ref) {
  static const char *const stems[STORAGE_KIND_COUNT] = {"n", "in", "out", "c", "g"};
  unsigned number = 0;
  for (unsigned i = 0; i < ref; i++)
    number += kernel->storage[i].kind == kernel->storage[ref].kind;
  return g_strdup_printf("%s%u", stems[kernel->storage[ref].kind], number);
}

char *print_storage_type(const Storage *storage) {
  const TypeInfo *info = &type_info[storage->type];
  return storage->width > 1 ? g_strdup_printf("%s%u", info->vector, storage->width)
                            : g_strdup(info->c);
}

static void put_storage_name(Printer *p, unsigned ref) {
  if (!storage_is_argument(&p->kernel->storage[ref]))
    g_string_append(p->out, p->prefix);
  put_owned(p, print_storage_name(p->kernel, ref));
}

static bool put_leaf(Printer *p, const Node *node) {
  char *text = p->leaf ? p->leaf(node, p->leaf_data) : NULL;
  if (text)
    put_owned(p, text);
  return text != NULL;
}

// Leaves out the parentheses that C and a reader can both do without.
static bool needs_parentheses(const OpRow *outer, const Node *node, bool first) {
  if (node->kind == NODE_CONST)
    return outer->cuda[0] == '-';
  OpBinding inner = node->op ? node->op->row->binding : BIND_CALL;
  if (inner <= BIND_UNARY)
    return outer->cuda[0] == '-' && node->op && node->op->row->cuda[0] == '-';
  if (inner == outer->binding)
    return !first || inner == BIND_COMPARE || inner == BIND_CHOICE ||
           (inner > BIND_SUM && node->op->row != outer);
  return inner > outer->binding || outer->binding == BIND_SHIFT || outer->binding == BIND_BITWISE;
}

static void put_operand(Printer *p, const OpRow *outer, const Node *node, bool first) {
  if (put_leaf(p, node))
    return;
  bool enclosed = needs_parentheses(outer, node, first);
  PUT("%s", enclosed ? "(" : "");
  put_expression(p, node);
  PUT("%s", enclosed ? ")" : "");
}

static void put_list(Printer *p, const Node *node, unsigned from, const char *brackets) {
  g_string_append_c(p->out, brackets[0]);
  for (unsigned i = from; i < node->count; i++) {
    g_string_append(p->out, i > from ? ", " : "");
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

static void put_element(Printer *p, const Node *node) {
  put_storage_name(p, node->ref);
  PUT("[");
  if (node->value) {
    put_operand(p, op_get("add", TYPE_U32)->row, node->kids[0], true);
    PUT(" + %u", (unsigned)node->value);
  } else {
    put_expression(p, node->kids[0]);
  }
  PUT("]");
}

static void put_expression(Printer *p, const Node *node) {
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
  } else if (node->kind == NODE_CALL) {
    PUT("%sf%u", p->prefix, node->ref);
    put_list(p, node, 0, "()");
  } else {
    put_op(p, node);
  }
}

char *print_expression(const Kernel *kernel, const Node *node, PrintLeaf leaf, void *data) {
  Printer p = {g_string_new(NULL), kernel, "", leaf, data, NULL, 0};
  put_expression(&p, node);
  return g_string_free(p.out, FALSE);
}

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

static void put_for(Printer *p, const Node *node) {
  if (node->value) {
    PUT("#pragma unroll %u\n", (unsigned)node->value);
    put_indent(p);
  }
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

static void put_statement(Printer *p, const Node *node) {
  if (node->kind == NODE_BLOCK) {
    put_block(p, node);
  } else if (node->kind == NODE_ASSIGN) {
    put_assignment(p, node);
  } else if (node->kind == NODE_STORE) {
    put_element(p, node);
    PUT(" = ");
    if (node->count > 2)
      put_list(p, node, 1, "{}");
    else
      put_expression(p, node->kids[1]);
    PUT(";");
  } else if (node->kind == NODE_IF) {
    PUT("if (");
    put_expression(p, node->kids[0]);
    PUT(") ");
    put_block(p, node->kids[1]);
    if (node->kids[2]->count) {
      PUT(" else ");
      put_block(p, node->kids[2]);
    }
  } else if (node->kind == NODE_FOR) {
    put_for(p, node);
  } else if (node->kind == NODE_PRINT) {
    put_printf(p, node);
  } else {
    PUT("%s;", (const char *[]){"break", "continue", "return"}[node->kind - NODE_BREAK]);
  }
}

// Where a variable is first named, in the order of execution, and whether all later mentions are
// in the scope that a declaration there would have.
typedef struct {
  const Node *first, *scope;
  Type type;
  bool escapes;
} Mention;

static void mention(Mention *m, const Node *node, const Node *scope, GHashTable *open) {
  if (!m->first)
    *m = (Mention){node, scope, node->count ? node->kids[0]->type : node->type, !node->count};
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
static void put_body(Printer *p, const Node *block, const Node *function) {
  g_autofree Mention *mentions = g_new0(Mention, p->kernel->variable_count + 1);
  g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
  survey(block, block, open, mentions);
  g_hash_table_add(open, (Node *)block);
  if (function)
    survey(function->kids[1], block, open, mentions);
  for (unsigned i = 2; function && i < function->count; i++)
    mentions[function->kids[i]->ref] = (Mention){0};
  for (unsigned ref = 0; ref < p->kernel->variable_count; ref++) {
    p->declarations[ref] = mentions[ref].escapes ? NULL : mentions[ref].first;
    if (mentions[ref].escapes)
      PUT("  %s v%u;\n", type_info[mentions[ref].type].c, ref);
  }
  put_statements(p, block);
}

static void put_function(Printer *p, const Node *function) {
  PUT("__device__ %s %s %sf%u(", function->value ? "__attribute__((noinline))" : "inline",
      type_info[function->type].c, p->prefix, function->ref);
  for (unsigned i = 2; i < function->count; i++)
    PUT("%s%s v%u", i > 2 ? ", " : "", type_info[function->kids[i]->type].c,
        function->kids[i]->ref);
  PUT(") {\n");
  put_body(p, function->kids[0], function);
  PUT("  return ");
  put_expression(p, function->kids[1]);
  PUT(";\n}\n");
}

static void put_array(Printer *p, unsigned ref) {
  const Storage *s = &p->kernel->storage[ref];
  PUT("%s %s ", s->kind == STORAGE_CONSTANT ? "__constant__" : "__device__", type_info[s->type].c);
  put_storage_name(p, ref);
  PUT("[%u] = {", s->count);
  for (unsigned i = 0; i < s->count; i++) {
    PUT("%s", !i ? "" : i % 6 ? ", " : ",\n    ");
    put_owned(p, type_literal(s->type, s->data[i]));
  }
  PUT("};\n");
}

// The kernel's parameters, or for its host launcher the arguments that it passes.
static void put_parameters(Printer *p, bool passing) {
  unsigned count = 0;
  for (unsigned ref = 0; ref < p->kernel->storage_count; ref++) {
    const Storage *s = &p->kernel->storage[ref];
    if (!storage_is_argument(s))
      continue;
    g_autofree char *type = print_storage_type(s), *name = print_storage_name(p->kernel, ref);
    PUT("%s%s%s%s %s", count ? ", " : "", passing ? "*(" : "",
        s->kind == STORAGE_INPUT ? "const " : "", type, s->kind == STORAGE_PARAM ? "" : "*");
    if (passing)
      PUT("*)args[%u]", count);
    else
      PUT("%s", name);
    count++;
  }
}

static const char *thread_number(const Kernel *kernel) {
  unsigned threads = kernel_threads(kernel);
  if (threads == kernel->block[0])
    return "threadIdx.x";
  if (threads == kernel->block[0] * kernel->grid[0])
    return "blockIdx.x * blockDim.x + threadIdx.x";
  return "(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;\n"
         "  t = ((t * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + "
         "threadIdx.x";
}

static void put_kernel(Printer *p, const char *name, Dialect dialect) {
  const Kernel *kernel = p->kernel;
  for (unsigned ref = 0; ref < kernel->storage_count; ref++)
    if (!storage_is_argument(&kernel->storage[ref]))
      put_array(p, ref);
  for (unsigned i = 0; i + 1 < kernel->program->count; i++)
    put_function(p, kernel->program->kids[i]);
  PUT("extern \"C\" __global__ void %s(", name);
  put_parameters(p, false);
  PUT(") {\n  unsigned t = %s;\n", thread_number(kernel));
  if (node_count(kernel->program, NODE_PRINT))
    PUT("  unsigned line = 0;\n");
  put_body(p, kernel_body(kernel), NULL);
  PUT("}\n");
  if (dialect != DIALECT_HOST)
    return;
  PUT("extern \"C\" void %s_launch(const unsigned *grid, const unsigned *block, void **args) {\n"
      "  LAUNCH(grid, block) %s(",
      name, name);
  put_parameters(p, true);
  PUT(");\n}\n");
}

char *print_kernel_name(unsigned index, unsigned count) {
  return count == 1 ? g_strdup("k") : g_strdup_printf("k%u", index);
}

char *print_unit(const Kernel *const *kernels, unsigned count, Dialect dialect) {
  GString *out = g_string_new(NULL);
  print_prelude(out, kernels, count, dialect);
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *name = print_kernel_name(i, count);
    g_autofree char *prefix = count == 1 ? g_strdup("") : g_strconcat(name, "_", NULL);
    g_autofree const Node **declarations = g_new0(const Node *, kernels[i]->variable_count + 1);
    g_string_append(out, out->len ? "\n" : "");
    put_kernel(&(Printer){out, kernels[i], prefix, NULL, NULL, declarations, 1}, name, dialect);
  }
  return g_string_free(out, FALSE);
}
