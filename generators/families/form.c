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
  switch (suffix ? suffix[0] : 0) {
  case 0:
    return f->type;
  case 'S':
    return type_signed(f->type);
  case 'U':
    return type_unsigned(f->type);
  case 'W':
    return type_info[f->type].is_signed ? TYPE_I64 : TYPE_U64;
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
  return node_const(kernel, type,
                    letter ? values[letter - letters] : g_ascii_strtoull(word, NULL, 0));
}

static Node *expand_word(Form *f, Type type) {
  g_autofree char *word = read_word(f);
  if (*word >= 'a' && *word <= 'd')
    return node_copy(f->g->kernel, f->args[*word - 'a']);
  if (*word >= 'x' && *word <= 'z') {
    Node **shared = &f->shared[*word - 'x'];
    if (!*shared)
      *shared = f->depth ? gen_expression(f->g, f->type, f->depth) : gen_leaf(f->g, f->type);
    if ((*shared)->count)
      *shared = gen_let(f->g, *shared);
    return node_copy(f->g->kernel, *shared);
  }
  if (*word == '?')
    return f->depth ? gen_expression(f->g, type, f->depth) : gen_leaf(f->g, type);
  if (*word == '#')
    return node_const(f->g->kernel, type, gen_constant(f->g, type));
  return number(f, word, type);
}

static Node *expand(Form *f, Type wanted);

static Node *expand_list(Form *f) {
  f->at++;
  g_autofree char *head = read_word(f);
  g_auto(GStrv) parts = g_strsplit(head, ".", 2);
  g_auto(GStrv) names = g_strsplit(parts[0], "|", -1);
  Type type = suffix_type(f, parts[1]);
  const Op *op = op_get(names[gen_below(f->g, g_strv_length(names))], type);
  g_assert(op || g_str_equal(names[0], "as"));
  Node *operands[OP_MAX_OPERANDS] = {0};
  for (unsigned i = 0; i < (op ? op->arity : 1); i++)
    operands[i] = expand(f, op ? op->operands[i] : TYPE_VOID);
  g_assert(*f->at == ')');
  f->at++;
  return op ? node_op(f->g->kernel, op, operands) : node_cast(f->g->kernel, operands[0], type);
}

static Node *expand(Form *f, Type wanted) {
  f->at += *f->at == ' ';
  Node *node = *f->at == '(' ? expand_list(f) : expand_word(f, wanted ? wanted : f->type);
  return wanted ? node_cast(f->g->kernel, node, wanted) : node;
}

Node *gen_form(Gen *g, Type type, unsigned depth, const char *form, Node *const *args) {
  Form f = {.g = g, .at = form, .type = type, .depth = depth ? depth - 1 : 0, .args = args};
  f.narrow = TYPE_I8 + gen_below(g, 4);
  f.count = gen_between(g, 1, type_bits(type) - 1);
  Node *node = expand(&f, TYPE_VOID);
  return node->type == TYPE_BOOL ? node : node_cast(g->kernel, node, type);
}
