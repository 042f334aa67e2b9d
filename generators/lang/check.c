// The checker: is a tree well formed and well typed? The interpreter and the printer rely on it.
#include "generators/lang/intrinsic.h"
#include "generators/lang/object.h"
#include <math.h>

#define MAX_PRINTED_VALUES 16
#define MAX_LOCAL_BYTES 4096

typedef struct {
  const Kernel *kernel;
  const Node *function;                   // The one being checked, or the kernel's body.
  unsigned callable;                      // How many of the program's functions come before it.
  const Node *path[KERNEL_MAX_DEPTH + 1]; // The nodes around the one being checked.
  unsigned depth;
  Type types[KERNEL_MAX_VARIABLES];
  const Node *owners[KERNEL_MAX_VARIABLES];
} Checker;

// The kids of each kind of node: e an expression, b a block, s a statement, f a format,
// c a case, v a variable, p a place, a a place or a value, r that or a block, o an object, m a
// field and i whatever an intrinsic's row asks for. A star repeats the letter before it any number
// of times.
static const char shapes[NODE_KIND_COUNT][8] = {
    [NODE_LOAD] = "e",       [NODE_OP] = "e*",         [NODE_CALL] = "e*",
    [NODE_BLOCK] = "s*",     [NODE_ASSIGN] = "e",      [NODE_STORE] = "eee*",
    [NODE_IF] = "ebb",       [NODE_FOR] = "eeeb",      [NODE_PRINT] = "ff*",
    [NODE_FORMAT] = "e",     [NODE_FUNCTION] = "bev*", [NODE_COLLECTIVE] = "ee*",
    [NODE_ATOMIC] = "ee",    [NODE_WHILE] = "eb",      [NODE_SWITCH] = "ec*",
    [NODE_LABEL] = "b",      [NODE_BARRIER] = "e*",    [NODE_CASE] = "b",
    [NODE_READ] = "p",       [NODE_OBJECT] = "a*",     [NODE_SET] = "pa",
    [NODE_CLOSURE] = "a*",   [NODE_INVOKE] = "a*",     [NODE_CLASS] = "m*",
    [NODE_ROUTINE] = "bro*", [NODE_MEMBER] = "pe*",    [NODE_DEREF] = "p",
    [NODE_CHOICE] = "epp",   [NODE_COPY] = "p",        [NODE_ADDRESS] = "p",
    [NODE_MAKE] = "a*",      [NODE_INTRINSIC] = "i*",  [NODE_ELEMENT] = "e",
};

static bool fits_letter(const Node *node, char letter) {
  switch (letter) {
  case 'e':
    return node_is_expression(node);
  case 'b':
    return node->kind == NODE_BLOCK;
  case 's':
    return node->kind >= NODE_BLOCK && node->kind <= NODE_INVOKE;
  case 'p':
    return node_is_place(node);
  case 'a':
    return node_is_expression(node) || node->kind == NODE_INVOKE || node->kind >= NODE_NAME;
  case 'r':
    return node->kind == NODE_BLOCK || fits_letter(node, 'a');
  case 'o':
    return node->kind == NODE_OBJECT;
  case 'm':
    return node->kind == NODE_FIELD;
  case 'i':
    return true;
  case 'c':
    return node->kind == NODE_CASE;
  case 'f':
    return node->kind == NODE_FORMAT;
  default:
    return letter == 'v' && node->kind == NODE_VAR;
  }
}

static bool has_shape(const Node *node) {
  const char *shape = shapes[node->kind];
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

static bool check_atomic(const Storage *s, const Node *node) {
  const Node *operand = node->kids[1];
  return s->kind != STORAGE_LOCAL && s->width == 1 && node->atomic < ATOMIC_COUNT &&
         operand->type == s->type && type_in(s->type, atomic_info[node->atomic].types) &&
         (atomic_info[node->atomic].row || (operand->kind == NODE_CONST && operand->value < 256));
}

static bool check_access(const Checker *c, const Node *node) {
  if (node->ref >= c->kernel->storage_count)
    return false;
  const Storage *s = &c->kernel->storage[node->ref];
  if (((storage_is_argument(s) || storage_is_writable(s)) && !in_body(c)) ||
      (node->kind == NODE_PARAM) != (s->kind == STORAGE_PARAM))
    return false;
  unsigned parts = 1;
  if (node->count && s->width == 1)
    parts = node_parts(c->kernel, node);
  Type type = parts > 1 ? TYPE_U8 : s->type;
  if (node->count &&
      (!type_in(node->kids[0]->type, TYPES_INT) || node->offset >= (Value)s->count * parts))
    return false;
  if (node->kind == NODE_ELEMENT)
    return true;
  if (node_is_expression(node))
    return node->type == type && s->width == 1;
  return storage_is_writable(s) && node->count == 1 + s->width &&
         kids_are(node, 1, node->count, type) &&
         (node->kind == NODE_STORE || check_atomic(s, node));
}

static bool check_collective(const Checker *c, const Node *node) {
  const Node *parent = c->path[c->depth - 1];
  bool whole = parent->kind == NODE_ASSIGN ||
               (parent->kind == NODE_STORE && parent->count == 2 && parent->kids[1] == node);
  bool masked = collective_has_mask(node->collective),
       shuffles = collective_shuffles(node->collective);
  if (!whole || !in_body(c) || node->collective >= COLLECTIVE_COUNT ||
      node->count != 1u + masked + shuffles)
    return false;
  if (node->halvings > 4 || (node->halvings && !shuffles)) // A shuffle has at least two lanes.
    return false;
  const CollectiveInfo *info = &collective_info[node->collective];
  Type brought = node->kids[masked]->type;
  return type_in(brought, info->types) &&
         node->type == collective_result(node->collective, brought) &&
         kids_are(node, 0, masked, TYPE_U32) && kids_are(node, 2, node->count, TYPE_U32);
}

static bool check_switch(const Node *node) {
  Type type = node->kids[0]->type;
  for (unsigned i = 1; i < node->count; i++) {
    const Node *one = node->kids[i];
    if (!is_literal(type, one->value) || one->is_default > 1 || (one->is_default && one->value))
      return false;
    for (unsigned j = 1; j < i; j++)
      if (node->kids[j]->is_default == one->is_default && node->kids[j]->value == one->value)
        return false;
  }
  return type_in(type, TYPES_INT);
}

static bool is_target(const Node *outer, const Node *jump) {
  if (jump->kind == NODE_GOTO)
    return outer->kind == NODE_LABEL && outer->ref == jump->ref;
  if (outer->kind == NODE_SWITCH)
    return jump->kind == NODE_BREAK;
  return node_is_loop(outer);
}

static bool has_target(const Checker *c, const Node *jump) {
  for (unsigned i = 0; i < c->depth; i++)
    if (is_target(c->path[i], jump))
      return true;
  return false;
}

// One that is called through a pointer calls no other, so the stack's size is plain to see.
static bool check_function(const Checker *c, const Node *node) {
  bool record = node->flags & FUNCTION_RECORD;
  for (unsigned i = 0; i < FUNCTION_MAX_FIELDS; i++) {
    unsigned bits = node_field_bits(node, i);
    if (!bits)
      continue;
    if (!record || i + 2 >= node->count)
      return false;
    Type type = node->kids[i + 2]->type;
    if (!type_is_integer(type) || bits > type_bits(type))
      return false;
  }
  if ((node->flags & FUNCTION_INDIRECT) &&
      (record || node->count < 3 || node->kids[2]->type != TYPE_BOOL ||
       node_count(node, NODE_CALL)))
    return false;
  return node->type == node->kids[1]->type && kernel_function(c->kernel, node->ref) == node &&
         !(record && node->count < 3);
}

static bool check_op(const Node *node) {
  if (node->count != node->op->arity)
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (node->kids[i]->type != node->op->operands[i])
      return false;
  return node->type == node->op->result;
}

static bool check_call(const Checker *c, const Node *node) {
  const Node *named = kernel_function(c->kernel, node->ref), *callee = NULL;
  for (unsigned i = 0; i < c->callable && !callee; i++)
    if (c->kernel->program->kids[i] == named)
      callee = named;
  if (!callee || node->count != callee->count - 2)
    return false;
  for (unsigned i = 0; i < node->count; i++)
    if (node->kids[i]->type != callee->kids[2 + i]->type)
      return false;
  return node->type == callee->type;
}

// Only what device printf documents, and what C defines.
static bool check_format(const Node *node) {
  g_autofree char *format = node_format(node);
  Type type = node->kids[0]->type;
  const char *allowed = "^%[-0]?([1-9][0-9]?)?(ll)?u\\z|^%#?[-0]?([1-9][0-9]?)?(ll)?[oxX]\\z";
  if (type_is_float(type))
    allowed = "^%[-+0]?([1-9][0-9]?)?(\\.[0-9])?[efg]\\z";
  else if (type_is_signed(type))
    allowed = "^%[-+0]?([1-9][0-9]?)?(ll)?[di]\\z";
  return type_in(type, TYPES_NUMBER) && !memchr(&node->conversion, 'l', sizeof node->conversion) &&
         g_regex_match_simple(allowed, format, G_REGEX_RAW, 0);
}

static bool may_be_rich(const Node *node) {
  return node->kind == NODE_VAR || node->kind == NODE_OP || node->kind == NODE_CALL ||
         node->kind == NODE_FUNCTION;
}

static bool check_meaning(Checker *c, const Node *node) {
  if (type_is_rich(node->type) && !may_be_rich(node))
    return false;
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
  case NODE_ATOMIC:
  case NODE_ELEMENT:
    return check_access(c, node);
  case NODE_INTRINSIC:
    return in_body(c) && intrinsic_check(c->kernel, node);
  case NODE_RESULT:
    return c->path[c->depth - 1]->kind == NODE_ASSIGN &&
           c->path[c->depth - 2]->kind == NODE_INTRINSIC;
  case NODE_COLLECTIVE:
    return check_collective(c, node);
  case NODE_OP:
    return check_op(node);
  case NODE_CALL:
    return check_call(c, node);
  case NODE_ASSIGN:
    return check_variable(c, node->ref, node->kids[0]->type);
  case NODE_IF:
  case NODE_WHILE:
    return node->kids[0]->type == TYPE_BOOL && node->unroll <= KERNEL_UNROLL_ALL;
  case NODE_SWITCH:
    return check_switch(node);
  case NODE_FOR:
    return type_in(node->kids[0]->type, TYPES_INT) && kids_are(node, 1, 3, node->kids[0]->type) &&
           node->unroll <= KERNEL_UNROLL_ALL && check_variable(c, node->ref, node->kids[0]->type);
  case NODE_BREAK:
  case NODE_CONTINUE:
  case NODE_GOTO:
    return has_target(c, node);
  case NODE_BARRIER:
    return in_body(c) && node->count <= 1 && kids_are(node, 0, node->count, TYPE_U32);
  case NODE_TRAP:
  case NODE_RETURN:
  case NODE_PRINT:
    return in_body(c) && node->count <= MAX_PRINTED_VALUES;
  case NODE_FORMAT:
    return check_format(node);
  case NODE_FUNCTION:
    return check_function(c, node);
  default:
    return true;
  }
}

static const char *check_node(Checker *c, const Node *node) {
  if (c->depth > KERNEL_MAX_DEPTH)
    return "the tree is too deep";
  if (!has_shape(node) || (node->kind == NODE_OP) != (node->op != NULL))
    return "a node has the wrong kids";
  if (node_is_expression(node) && node->type == TYPE_VOID)
    return "an expression has no type";
  if (!check_meaning(c, node))
    return "a node has the wrong type, or names something that it cannot use";
  const char *problem = NULL;
  c->path[c->depth++] = node;
  for (unsigned i = 0; i < node->count && !problem; i++)
    problem = check_node(c, node->kids[i]);
  c->depth--;
  return problem;
}

static bool check_storage(const Storage *s) {
  bool vector = s->kind == STORAGE_OUTPUT && !s->data && (s->width == 2 || s->width == 4);
  if (s->type <= TYPE_BOOL || !(s->width == 1 || vector) || s->width * type_bytes(s->type) > 16)
    return false;
  if (type_is_rich(s->type))
    return false;
  if (!s->count || s->count > KERNEL_MAX_ELEMENTS || (s->kind == STORAGE_PARAM && s->count > 1))
    return false;
  for (unsigned i = 0; s->data && i < s->count; i++) {
    bool infinite = type_is_float(s->type) && isinf(type_to_real(s->type, s->data[i]));
    if (!is_literal(s->type, s->data[i]) && !(infinite && storage_is_argument(s)))
      return false;
  }
  return true;
}

static size_t bytes_of(const Kernel *kernel, StorageKind kind) {
  size_t bytes = 0;
  for (const Storage *s = kernel->storage; s < kernel->storage + kernel->storage_count; s++)
    if (s->kind == kind)
      bytes += (size_t)s->count * type_bytes(s->type);
  return bytes;
}

static bool check_launch(const Kernel *kernel) {
  double threads = 1;
  for (int i = 0; i < 3; i++)
    threads *= (double)kernel->grid[i] * kernel->block[i];
  return threads >= 1 && threads <= KERNEL_MAX_THREADS && kernel->block[2] <= 64;
}

static bool is_definition(const Node *node) {
  return node->kind == NODE_FUNCTION || node->kind == NODE_CLASS || node->kind == NODE_OBJECT ||
         node->kind == NODE_ROUTINE;
}

const char *kernel_check(const Kernel *kernel) {
  if (!check_launch(kernel) || kernel->variable_count > KERNEL_MAX_VARIABLES)
    return "the launch or the number of variables is out of range";
  for (unsigned i = 0; i < kernel->storage_count; i++)
    if (!check_storage(&kernel->storage[i]))
      return "an array has a wrong type, size or value";
  if (bytes_of(kernel, STORAGE_LOCAL) > MAX_LOCAL_BYTES ||
      bytes_of(kernel, STORAGE_SHARED) > KERNEL_MAX_SHARED_BYTES)
    return "the local or shared arrays are too large";
  const Node *program = kernel->program;
  if (program->kind != NODE_PROGRAM || !program->count)
    return "the program is missing";
  if (kernel->grid[0] % kernel_cluster_blocks(kernel))
    return "the grid is not made of whole clusters";
  g_autofree Checker *c = g_new0(Checker, 1);
  c->kernel = kernel;
  const char *problem = NULL;
  for (; c->callable < program->count && !problem; c->callable++) {
    c->function = program->kids[c->callable];
    bool last = c->callable + 1 == program->count;
    if (last ? !in_body(c) : !is_definition(c->function))
      return "a program is definitions and then one block";
    problem = check_node(c, c->function);
  }
  if (problem)
    return problem;
  return object_check(kernel);
}
