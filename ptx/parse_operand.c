// The parser's steps over tokens, and operands.
#include "ptx/parser.h"

#define MAX_QUOTED 40
#define MAX_INDEX_DIGITS 10
#define BLOCK_BYTES (16 << 10)

void parser_fail(PtxParser *p, const char *format, ...) {
  if (!p->error) {
    va_list arguments;
    va_start(arguments, format);
    p->error = g_error_new_valist(PTX_ERROR, 0, format, arguments);
    va_end(arguments);
    g_prefix_error(&p->error, "line %u: ", p->token.line);
  }
  p->token.kind = PTX_TOKEN_END;
}

void parser_fail_expecting(PtxParser *p, const char *what) {
  g_autofree char *found =
      g_utf8_make_valid(p->token.start, MIN(p->token.end - p->token.start, MAX_QUOTED));
  if (p->token.kind == PTX_TOKEN_END)
    parser_fail(p, "expected %s, but the text ends", what);
  else
    parser_fail(p, "expected %s, but found '%s'", what, found);
}

void parser_advance(PtxParser *p) {
  if (p->error)
    return;
  p->previous_line = p->token.line;
  p->token = ptx_token_next(p->token);
  if (p->token.kind == PTX_TOKEN_UNCLOSED)
    parser_fail(p, "a comment or a string starts here and does not end");
}

void parser_expect(PtxParser *p, const char *sign) {
  if (!parser_accept(p, sign))
    parser_fail_expecting(p, (const char[]){'\'', *sign, '\'', '\0'});
}

const char *parser_text_since(PtxParser *p, PtxToken first) {
  g_string_truncate(p->buffer, 0);
  PtxToken last = first;
  for (PtxToken token = first; token.start < p->token.start; token = ptx_token_next(token)) {
    if (token.line > last.line)
      g_string_append_c(p->buffer, '\n');
    else if (token.start > last.end)
      g_string_append_c(p->buffer, ' ');
    g_string_append_len(p->buffer, token.start, token.end - token.start);
    last = token;
  }
  return g_string_chunk_insert_const(p->module->strings, p->buffer->str);
}

static const char *intern(PtxParser *p, const char *start, const char *end) {
  g_string_truncate(p->buffer, 0);
  g_string_append_len(p->buffer, start, end - start);
  return g_string_chunk_insert_const(p->module->strings, p->buffer->str);
}

const char *parser_take(PtxParser *p, PtxTokenKind kind, const char *what) {
  const char *text = intern(p, p->token.start, p->token.end);
  if (p->token.kind != kind)
    parser_fail_expecting(p, what);
  parser_advance(p);
  return text;
}

// Copies share blocks, since one allocation for each is slow.
void *parser_keep(PtxParser *p, const void *data, size_t size) {
  size_t rounded = (size + sizeof(gint64) - 1) / sizeof(gint64) * sizeof(gint64);
  if (rounded > p->spare_size) {
    p->spare_size = MAX(rounded, BLOCK_BYTES);
    p->spare = g_malloc(p->spare_size);
    g_ptr_array_add(p->module->blocks, p->spare);
  }
  void *copy = memcpy(p->spare, data, size);
  p->spare += rounded;
  p->spare_size -= rounded;
  return copy;
}

static bool read_integer(PtxToken token, guint64 *value) {
  if (token.kind != PTX_TOKEN_NUMBER)
    return false;
  char *end;
  if (token.start[0] == '0' && g_ascii_tolower(token.start[1]) == 'b')
    *value = g_ascii_strtoull(token.start + 2, &end, 2);
  else
    *value = g_ascii_strtoull(token.start, &end, 0);
  return end + (*end == 'U') == token.end;
}

guint64 parser_integer(PtxParser *p) {
  guint64 value = 0;
  if (!read_integer(p->token, &value))
    parser_fail_expecting(p, "an integer");
  parser_advance(p);
  return value;
}

// The variable for %r5, if this scope declares %r<6> or more.
static PtxVariable *add_member(PtxParser *p, PtxScope *scope, const char *name) {
  const char *end = name + strlen(name);
  for (const char *digits = end - 1; digits > name && g_ascii_isdigit(*digits); digits--) {
    if (end - digits > MAX_INDEX_DIGITS)
      break;
    PtxVariable *range = g_hash_table_lookup(scope->ranges, intern(p, name, digits));
    if (!range || g_ascii_strtoull(digits, NULL, 10) >= range->range)
      continue;
    PtxVariable *member = parser_keep(p, range, sizeof *range);
    member->name = name;
    member->is_range = false;
    member->range = 0;
    range->next_member = member;
    g_hash_table_insert(scope->variables, (char *)name, member);
    return member;
  }
  return NULL;
}

static const PtxVariable *find_variable(PtxParser *p, const char *name) {
  for (PtxScope *scope = p->scope; scope; scope = scope->outer) {
    const PtxVariable *variable = g_hash_table_lookup(scope->variables, name);
    if (!variable && g_hash_table_size(scope->ranges))
      variable = add_member(p, scope, name);
    if (variable)
      return variable;
  }
  return NULL;
}

PtxOperand parser_name(PtxParser *p) {
  PtxOperand name = {PTX_NAME, .selector = ""};
  name.negated = parser_accept(p, "!");
  name.text = parser_take(p, PTX_TOKEN_WORD, "a name");
  if (!p->error)
    name.variable = find_variable(p, name.text);
  return name;
}

// Takes +4, -4 or +-4, if that is what follows.
static void parse_offset(PtxParser *p, PtxOperand *name) {
  PtxToken token = p->token;
  if (ptx_token_is(token, "+"))
    token = ptx_token_next(token);
  bool negative = ptx_token_is(token, "-");
  if (negative)
    token = ptx_token_next(token);
  guint64 value;
  if (token.start == p->token.start || !read_integer(token, &value))
    return;
  while (!p->error && p->token.start <= token.start)
    parser_advance(p);
  name->has_offset = true;
  name->value = (gint64)(negative ? 0 - value : value);
}

static PtxOperand parse_number(PtxParser *p) {
  PtxToken first = p->token;
  PtxOperand number = {PTX_FLOAT, .selector = ""};
  bool negative = parser_accept(p, "-");
  guint64 value;
  if (read_integer(p->token, &value)) {
    number.kind = PTX_INTEGER;
    number.value = (gint64)(negative ? 0 - value : value);
  }
  parser_advance(p);
  number.text = parser_text_since(p, first);
  return number;
}

// False if no name, number or bracket starts here.
static bool parse_simple(PtxParser *p, unsigned depth, PtxOperand *operand) {
  static const struct {
    const char *opening, *closing;
    PtxOperandKind kind;
  } brackets[] = {{"[", "]", PTX_ADDRESS}, {"{", "}", PTX_VECTOR}, {"(", ")", PTX_LIST}};
  for (size_t i = 0; i < G_N_ELEMENTS(brackets); i++) {
    if (parser_accept(p, brackets[i].opening)) {
      *operand = (PtxOperand){brackets[i].kind, .text = "", .selector = ""};
      parser_operands(p, brackets[i].closing, depth + 1, operand);
      return true;
    }
  }
  PtxTokenKind kind = p->token.kind;
  if (parser_at(p, "-") && ptx_token_next(p->token).kind == PTX_TOKEN_NUMBER)
    kind = PTX_TOKEN_NUMBER;
  if (parser_at(p, "!") && ptx_token_next(p->token).kind == PTX_TOKEN_WORD)
    kind = PTX_TOKEN_WORD;
  if (kind == PTX_TOKEN_NUMBER) {
    *operand = parse_number(p);
    return true;
  }
  if (kind != PTX_TOKEN_WORD)
    return false;
  *operand = parser_name(p);
  if (p->token.kind == PTX_TOKEN_DOTTED)
    operand->selector = parser_take(p, PTX_TOKEN_DOTTED, "a selector");
  parse_offset(p, operand);
  return true;
}

static bool at_sign(const PtxParser *p, const char *signs) {
  return p->token.kind == PTX_TOKEN_SIGN && strchr(signs, *p->token.start);
}

static bool at_operand_end(const PtxParser *p) {
  return p->token.kind == PTX_TOKEN_END || at_sign(p, ",;)]}");
}

// Gives it the parser's items from `first` on.
static void keep_items(PtxParser *p, unsigned first, PtxOperand *operand) {
  operand->count = p->items->len - first;
  operand->items = NULL;
  if (operand->count)
    operand->items = parser_keep(p, &g_array_index(p->items, PtxOperand, first),
                                 operand->count * sizeof(PtxOperand));
  g_array_set_size(p->items, first);
}

static PtxOperand parse_expression(PtxParser *p) {
  PtxToken first = p->token;
  unsigned first_name = p->items->len;
  bool after_value = false;
  for (unsigned open = 0; open || !at_operand_end(p);) {
    bool is_value = p->token.kind == PTX_TOKEN_WORD || p->token.kind == PTX_TOKEN_NUMBER;
    if (p->token.kind == PTX_TOKEN_END || at_sign(p, ";")) {
      parser_fail_expecting(p, "a closing bracket");
      break;
    }
    if ((is_value && after_value) || at_sign(p, "@#"))
      parser_fail_expecting(p, "',' or ';'");
    if (p->token.kind != PTX_TOKEN_DOTTED)
      after_value = is_value || at_sign(p, "]}");
    open += at_sign(p, "([{");
    open -= at_sign(p, ")]}");
    if (p->token.kind == PTX_TOKEN_WORD) {
      PtxOperand name = parser_name(p);
      g_array_append_val(p->items, name);
    } else {
      parser_advance(p);
    }
  }
  if (p->token.start == first.start)
    parser_fail_expecting(p, "an operand");
  PtxOperand expression = {PTX_EXPRESSION, .text = parser_text_since(p, first), .selector = ""};
  keep_items(p, first_name, &expression);
  return expression;
}

PtxOperand parser_operand(PtxParser *p, unsigned depth) {
  if (depth > PTX_MAX_NESTING)
    parser_fail(p, "brackets are nested more than %d deep", PTX_MAX_NESTING);
  PtxToken first = p->token;
  PtxOperand parts[2];
  if (parse_simple(p, depth, &parts[0])) {
    if (at_operand_end(p))
      return parts[0];
    bool is_pair = parser_accept(p, "|") && parse_simple(p, depth, &parts[1]);
    if (is_pair && parts[1].kind == PTX_NAME && at_operand_end(p))
      return (PtxOperand){PTX_PAIR, 2, parser_keep(p, parts, sizeof parts), "", .selector = ""};
  }
  if (!p->error)
    p->token = first;
  return parse_expression(p);
}

void parser_operands(PtxParser *p, const char *closing, unsigned depth, PtxOperand *list) {
  unsigned first = p->items->len;
  for (bool more = !parser_at(p, closing); more; more = parser_accept(p, ",")) {
    PtxOperand item = parser_operand(p, depth);
    g_array_append_val(p->items, item);
  }
  parser_expect(p, closing);
  keep_items(p, first, list);
}
