// The checker: is a tree well formed and well typed? The interpreter and the printer rely on it.
#include "generators/lang/kernel.h"
#include <math.h>

#define MAX_PRINTED_VALUES 16

typedef struct {
  const Kernel *kernel;
  const Node *function; // The one being checked, or the kernel's body.
  unsigned callable;    // How many of the program's functions come before it.
  unsigned loops;
  Type types[KERNEL_MAX_VARIABLES];
  const Node *owners[KERNEL_MAX_VARIABLES];
} Checker;

// The kids of each kind of node: e an expression, b a block, s a statement, f a format and
// v a variable. A star repeats the letter before it any number of times.
static const char *const shapes[NODE_KIND_COUNT] = {
    [NODE_LOAD] = "e",    [NODE_OP] = "e*",      [NODE_CALL] = "e*",       [NODE_BLOCK] = "s*",
    [NODE_ASSIGN] = "e",  [NODE_STORE] = "eee*", [NODE_IF] = "ebb",        [NODE_FOR] = "eeeb",
    [NODE_PRINT] = "ff*", [NODE_FORMAT] = "e",   [NODE_FUNCTION] = "bev*",
};

static bool fits_letter(const Node *node, char letter) {
  return (letter == 'e' && node_is_expression(node)) ||
         (letter == 'b' && node->kind == NODE_BLOCK) ||
         (letter == 's' && node->kind >= NODE_BLOCK && node->kind <= NODE_PRINT) ||
         (letter == 'f' && node->kind == NODE_FORMAT) || (letter == 'v' && node->kind == NODE_VAR);
}

static bool has_shape(const Node *node) {
  const char *shape = shapes[node->kind] ? shapes[node->kind] : "";
  for (unsigned i = 0; i < node->count; i++) {
    if (!fits_letter(node->kids[i], *shape))
      return false;
    shape += shape[1] != '*';
  }
  return !*shape || shape[1] == '*';
}

static bool is_literal(Type type, Value value) {
  return value == type_wrap(type, value) &&
         (!type_is_float(type) || isfinite(type_to_real(type, value)));
}

static bool in_body(const Checker *c) { return c->function->kind == NODE_BLOCK; }

static bool check_variable(Checker *c, unsigned ref, Type type) {
  if (ref >= c->kernel->variable_count)
    return false;
  if (!c->owners[ref]) {
    c->owners[ref] = c->function;
    c->types[ref] = type;
  }
  return c->owners[ref] == c->function && c->types[ref] == type;
}

static bool kids_are(const Node *node, unsigned from, unsigned to, Type type) {
  for (; from < to; from++)
    if (node->kids[from]->type != type)
      return false;
  return true;
}

static bool check_access(const Checker *c, const Node *node) {
  if (node->ref >= c->kernel->storage_count)
    return false;
  const Storage *s = &c->kernel->storage[node->ref];
  if ((storage_is_argument(s) && !in_body(c)) ||
      (node->kind == NODE_PARAM) != (s->kind == STORAGE_PARAM))
    return false;
  if (node->count && (!type_in(node->kids[0]->type, TYPES_INT) || node->value >= s->count))
    return false;
  if (node->kind != NODE_STORE)
    return node->type == s->type && s->width == 1;
  return s->kind == STORAGE_OUTPUT && node->count == 1 + s->width &&
         kids_are(node, 1, node->count, s->type);
}

static bool check_operands(const Checker *c, const Node *node) {
  const Node *callee = NULL;
  for (unsigned i = 0; i < c->callable && !node->op && !callee; i++)
    if (c->kernel->program->kids[i]->ref == node->ref)
      callee = c->kernel->program->kids[i];
  if (!node->op && !callee)
    return false;
  if (node->count != (callee ? callee->count - 2 : node->op->arity))
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (node->kids[i]->type != (callee ? callee->kids[2 + i]->type : node->op->operands[i]))
      return false;
  return node->type == (callee ? callee->type : node->op->result);
}

// Only what device printf documents, and what C defines.
static bool check_format(const Node *node) {
  g_autofree char *format = node_format(node);
  Type type = node->kids[0]->type;
  const char *allowed = type_is_float(type)         ? "^%[-+0]?([1-9][0-9]?)?(\\.[0-9])?[efg]\\z"
                        : type_info[type].is_signed ? "^%[-+0]?([1-9][0-9]?)?(ll)?[di]\\z"
                                                    : "^%[-0]?([1-9][0-9]?)?(ll)?u\\z|"
                                                      "^%#?[-0]?([1-9][0-9]?)?(ll)?[oxX]\\z";
  return type_in(type, TYPES_NUMBER) && !memchr(&node->value, 'l', sizeof node->value) &&
         g_regex_match_simple(allowed, format, G_REGEX_RAW, 0);
}

static bool check_meaning(Checker *c, const Node *node) {
  switch (node->kind) {
  case NODE_CONST:
    return is_literal(node->type, node->value);
  case NODE_VAR:
    return check_variable(c, node->ref, node->type);
  case NODE_BUILTIN:
    return in_body(c) && node->ref < BUILTIN_COUNT && node->type == TYPE_U32;
  case NODE_PARAM:
  case NODE_LOAD:
  case NODE_STORE:
    return check_access(c, node);
  case NODE_OP:
  case NODE_CALL:
    return check_operands(c, node);
  case NODE_ASSIGN:
    return check_variable(c, node->ref, node->kids[0]->type);
  case NODE_IF:
    return node->kids[0]->type == TYPE_BOOL;
  case NODE_FOR:
    return type_in(node->kids[0]->type, TYPES_INT) && kids_are(node, 1, 3, node->kids[0]->type) &&
           node->value <= 64 && check_variable(c, node->ref, node->kids[0]->type);
  case NODE_BREAK:
  case NODE_CONTINUE:
    return c->loops > 0;
  case NODE_RETURN:
  case NODE_PRINT:
    return in_body(c) && node->count <= MAX_PRINTED_VALUES;
  case NODE_FORMAT:
    return check_format(node);
  case NODE_FUNCTION:
    return node->type == node->kids[1]->type && kernel_function(c->kernel, node->ref) == node;
  default:
    return true;
  }
}

static const char *check_node(Checker *c, const Node *node, unsigned depth) {
  if (depth > KERNEL_MAX_DEPTH)
    return "the tree is too deep";
  if (!has_shape(node) || (node->kind == NODE_OP) != (node->op != NULL))
    return "a node has the wrong kids";
  if (node_is_expression(node) && node->type == TYPE_VOID)
    return "an expression has no type";
  if (!check_meaning(c, node))
    return "a node has the wrong type, or names something that it cannot use";
  const char *problem = NULL;
  c->loops += node->kind == NODE_FOR;
  for (unsigned i = 0; i < node->count && !problem; i++)
    problem = check_node(c, node->kids[i], depth + 1);
  c->loops -= node->kind == NODE_FOR;
  return problem;
}

static bool check_storage(const Storage *s) {
  bool vector = s->kind == STORAGE_OUTPUT && (s->width == 2 || s->width == 4);
  if (s->type <= TYPE_BOOL || !(s->width == 1 || vector) || s->width * type_bytes(s->type) > 16 ||
      !s->count || s->count > (s->kind == STORAGE_PARAM ? 1 : KERNEL_MAX_ELEMENTS))
    return false;
  for (unsigned i = 0; s->data && i < s->count; i++) {
    bool infinite = type_is_float(s->type) && isinf(type_to_real(s->type, s->data[i]));
    if (!is_literal(s->type, s->data[i]) && !(infinite && storage_is_argument(s)))
      return false;
  }
  return true;
}

static bool check_launch(const Kernel *kernel) {
  double threads = 1;
  for (int i = 0; i < 3; i++)
    threads *= (double)kernel->grid[i] * kernel->block[i];
  return threads >= 1 && threads <= KERNEL_MAX_THREADS && kernel->block[2] <= 64;
}

const char *kernel_check(const Kernel *kernel) {
  if (!check_launch(kernel) || kernel->variable_count > KERNEL_MAX_VARIABLES)
    return "the launch or the number of variables is out of range";
  for (unsigned i = 0; i < kernel->storage_count; i++)
    if (!check_storage(&kernel->storage[i]))
      return "an array has a wrong type, size or value";
  const Node *program = kernel->program;
  if (program->kind != NODE_PROGRAM || !program->count)
    return "the program is missing";
  g_autofree Checker *c = g_new0(Checker, 1);
  c->kernel = kernel;
  const char *problem = NULL;
  for (; c->callable < program->count && !problem; c->callable++) {
    c->function = program->kids[c->callable];
    bool last = c->callable + 1 == program->count;
    if (c->function->kind != (last ? NODE_BLOCK : NODE_FUNCTION))
      return "a program is functions and then one block";
    problem = check_node(c, c->function, 0);
  }
  return problem;
}
