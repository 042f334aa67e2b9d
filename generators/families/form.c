// Expands forms, the one-line notation in which the families write their idioms.
#include "generators/families/gen.h"

typedef struct {
  Gen *g;
  const char *at;
  Type type, narrow;
  unsigned depth, count;
  Node *const *args;
  Node *shared[3];
} Form;

static char *read_word(Form *f) {
  size_t length = strcspn(f->at, " ()");
  f->at += length;
  return g_strndup(f->at - length, length);
}

static Type suffix_type(const Form *f, const char *suffix) {
  if (!suffix)
    return f->type;
  switch (suffix[0]) {
  case 'S':
    return type_signed(f->type);
  case 'U':
    return type_unsigned(f->type);
  case 'W':
    return type_is_signed(f->type) ? TYPE_I64 : TYPE_U64;
  case 'N':
    return f->narrow;
  default:
    return type_find(suffix);
  }
}

static Node *number(Form *f, const char *word, Type type) {
  Kernel *kernel = f->g->kernel;
  unsigned bits = type_bits(f->type);
  static const char letters[] = "BMHLkKme";
  const Value values[] = {bits,     bits - 1,        type_max(f->type),          type_min(f->type),
                          f->count, bits - f->count, ((Value)1 << f->count) - 1, f->count & ~7u};
  const char *letter = strchr(letters, word[0]);
  if (type_is_float(type))
    return node_const(kernel, type, type_from_real(type, g_ascii_strtod(word, NULL)));
  if (letter)
    return node_const(kernel, type, values[letter - letters]);
  return node_const(kernel, type, g_ascii_strtoull(word, NULL, 0));
}

static Node *expand_word(Form *f, Type type) {
  g_autofree char *word = read_word(f);
  if (*word >= 'a' && *word <= 'd')
    return node_copy(f->g->kernel, f->args[*word - 'a']);
  if (*word >= 'x' && *word <= 'z') {
    Node **shared = &f->shared[*word - 'x'];
    if (!*shared)
      *shared = gen_expression(f->g, f->type, f->depth);
    if ((*shared)->count)
      *shared = gen_let(f->g, *shared);
    return node_copy(f->g->kernel, *shared);
  }
  if (*word == '?')
    return gen_expression(f->g, type, f->depth);
  if (*word == '#')
    return gen_literal(f->g, type);
  return number(f, word, type);
}

// Converts the result, unless `wanted` is TYPE_VOID.
static Node *expand(Form *f, Type wanted);

static Node *expand_list(Form *f) {
  f->at++;
  g_autofree char *head = read_word(f);
  g_auto(GStrv) parts = g_strsplit(head, ".", 2);
  g_auto(GStrv) names = g_strsplit(parts[0], "|", -1);
  Type type = suffix_type(f, parts[1]);
  const Op *op = op_get(names[gen_below(f->g, g_strv_length(names))], type);
  Node *node;
  if (op) {
    Node *operands[OP_MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < op->arity; i++)
      operands[i] = expand(f, op->operands[i]);
    node = node_op(f->g->kernel, op, operands);
  } else {
    g_assert(g_str_equal(names[0], "as"));
    node = node_cast(f->g->kernel, expand(f, TYPE_VOID), type);
  }
  g_assert(*f->at == ')');
  f->at++;
  return node;
}

static Node *expand(Form *f, Type wanted) {
  f->at += strspn(f->at, " ");
  Node *node;
  if (*f->at == '(')
    node = expand_list(f);
  else
    node = expand_word(f, wanted ? wanted : f->type);
  if (!wanted)
    return node;
  return node_cast(f->g->kernel, node, wanted);
}

Node *gen_form(Gen *g, Type type, unsigned depth, const char *form, Node *const *args) {
  Form f = {.g = g, .at = form, .type = type, .depth = MAX(depth, 1) - 1, .args = args};
  f.narrow = TYPE_I8 + gen_below(g, 4);
  f.count = gen_between(g, 1, type_bits(type) - 1);
  Node *node = expand(&f, TYPE_VOID);
  if (node->type == TYPE_BOOL)
    return node;
  return node_cast(g->kernel, node, type);
}
