// Parses statements, declarations and functions, by recursive descent.
#include "ptx/parser.h"

GQuark ptx_error_quark(void) { return g_quark_from_static_string("ptx-error"); }

static const char *const spaces[PTX_SPACE_COUNT + 1] = {
    [PTX_REGISTER] = ".reg",  [PTX_PARAM] = ".param", [PTX_LOCAL] = ".local",
    [PTX_SHARED] = ".shared", [PTX_CONST] = ".const", [PTX_GLOBAL] = ".global",
    [PTX_TEXTURE] = ".tex"};

static bool is_among(PtxToken token, const char *const *texts) {
  for (; *texts; texts++)
    if (ptx_token_is(token, *texts))
      return true;
  return false;
}

// PTX_SPACE_COUNT if the token names none.
static PtxSpace space_of(PtxToken token) {
  if (token.kind != PTX_TOKEN_DOTTED)
    return PTX_SPACE_COUNT;
  const char *colon = memchr(token.start, ':', (size_t)(token.end - token.start));
  if (colon)
    token.end = colon;
  PtxSpace space = 0;
  while (space < PTX_SPACE_COUNT && !ptx_token_is(token, spaces[space]))
    space++;
  return space;
}

static GPtrArray *new_array(PtxParser *p) {
  GPtrArray *array = g_ptr_array_new();
  g_ptr_array_add(p->module->arrays, array);
  return array;
}

static PtxStatement *add_statement(PtxParser *p, GPtrArray *list, PtxStatementKind kind) {
  const PtxStatement blank = {kind, p->token.line, list->len, .depth = p->scope->depth};
  PtxStatement *statement = parser_keep(p, &blank, sizeof blank);
  g_ptr_array_add(list, statement);
  return statement;
}

// Scopes

static void open_scope(PtxParser *p, PtxScope *scope) {
  *scope = (PtxScope){p->scope, 0, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                      g_hash_table_new(NULL, NULL)};
  if (p->scope)
    scope->depth = p->scope->depth + 1;
  p->scope = scope;
  if (scope->depth > PTX_MAX_NESTING)
    parser_fail(p, "scopes are nested more than %d deep", PTX_MAX_NESTING);
}

// A label may be used before it is defined, so the statements from `first` on get theirs now.
static void close_scope(PtxParser *p, const GPtrArray *list, unsigned first) {
  PtxScope *scope = p->scope;
  for (unsigned i = first; i < list->len && g_hash_table_size(scope->labels); i++) {
    const PtxStatement *statement = list->pdata[i];
    for (unsigned k = 0; statement->kind == PTX_INSTRUCTION && k < statement->instruction.count;
         k++) {
      PtxOperand *operand = &statement->instruction.operands[k];
      if (operand->kind == PTX_NAME && !operand->variable && !operand->label)
        operand->label = g_hash_table_lookup(scope->labels, operand->text);
    }
  }
  g_hash_table_unref(scope->variables);
  g_hash_table_unref(scope->ranges);
  g_hash_table_unref(scope->labels);
  p->scope = scope->outer;
}

// Declarations

static void skip_brackets(PtxParser *p, const char *opening, const char *closing) {
  parser_expect(p, opening);
  for (unsigned open = 1; open && !p->error; parser_advance(p)) {
    open += parser_at(p, opening);
    open -= parser_at(p, closing);
    if (p->token.kind == PTX_TOKEN_END)
      parser_expect(p, closing);
  }
}

// All that comes before a variable's name.
static PtxVariable parse_qualifiers(PtxParser *p) {
  PtxToken first = p->token;
  PtxVariable variable = {.space = PTX_SPACE_COUNT, .type = "", .lanes = 1};
  while (p->token.kind == PTX_TOKEN_DOTTED) {
    if (variable.space == PTX_SPACE_COUNT)
      variable.space = space_of(p->token);
    const char *word = parser_take(p, PTX_TOKEN_DOTTED, "a qualifier") + 1;
    if (p->error)
      break;
    if (g_str_equal(word, "align")) {
      guint64 align = parser_integer(p);
      if (!variable.pointer) // After .ptr it is that of what is pointed to.
        variable.align = align;
    } else if (word[0] == 'v' && g_ascii_isdigit(word[1])) {
      variable.lanes = (unsigned)g_ascii_digit_value(word[1]);
    } else if (ptx_type_bits(word) || g_str_equal(word, "pred")) {
      variable.type = word;
    } else if (parser_at(p, "(")) {
      skip_brackets(p, "(", ")");
    }
    variable.external |= g_str_equal(word, "extern");
    variable.pointer |= g_str_equal(word, "ptr");
  }
  if (variable.space == PTX_SPACE_COUNT)
    parser_fail_expecting(p, "a state space, such as .param");
  variable.qualifiers = parser_text_since(p, first);
  variable.size = (guint64)(ptx_type_bits(variable.type) / 8) * variable.lanes;
  if (!variable.align)
    variable.align = variable.size;
  return variable;
}

static PtxVariable *parse_variable(PtxParser *p, const PtxVariable *qualified) {
  PtxVariable *variable = parser_keep(p, qualified, sizeof *qualified);
  variable->name = parser_take(p, PTX_TOKEN_WORD, "a variable's name");
  variable->is_range = parser_accept(p, "<");
  if (variable->is_range) {
    variable->range = parser_integer(p);
    parser_expect(p, ">");
  }
  PtxToken first = p->token;
  while (parser_accept(p, "[")) {
    guint64 length = 0;
    if (!parser_at(p, "]"))
      length = (guint64)parser_operand(p, 0).value;
    if (!g_uint64_checked_mul(&variable->size, variable->size, length))
      parser_fail(p, "%s has more than 2^64 bytes", variable->name);
    parser_expect(p, "]");
  }
  variable->dimensions = parser_text_since(p, first);
  GHashTable *names = variable->is_range ? p->scope->ranges : p->scope->variables;
  g_hash_table_insert(names, (char *)variable->name, variable);
  return variable;
}

static void parse_declaration(PtxParser *p, GPtrArray *list) {
  const PtxVariable qualified = parse_qualifiers(p);
  do {
    PtxStatement *statement = add_statement(p, list, PTX_DECLARATION);
    PtxVariable *variable = parse_variable(p, &qualified);
    statement->variable = variable;
    if (parser_accept(p, "=")) {
      PtxOperand initial = parser_operand(p, 0);
      variable->initial = parser_keep(p, &initial, sizeof initial);
    }
  } while (parser_accept(p, ","));
  parser_expect(p, ";");
}

// Directives

static bool at_new_line(const PtxParser *p) {
  return p->token.kind == PTX_TOKEN_END || p->token.line > p->previous_line;
}

static void skip_line(PtxParser *p) {
  do
    parser_advance(p);
  while (!at_new_line(p));
}

static bool at_literal(const PtxParser *p) {
  return p->token.kind == PTX_TOKEN_NUMBER || p->token.kind == PTX_TOKEN_STRING;
}

// Takes `128, 1, 1` or `1 "k.cu", 0, 0`.
static void skip_values(PtxParser *p) {
  do {
    if (p->token.kind != PTX_TOKEN_WORD && !at_literal(p))
      parser_fail_expecting(p, "a value");
    parser_advance(p);
    while (at_literal(p))
      parser_advance(p);
  } while (parser_accept(p, ","));
}

// One that is not known to end with a semicolon may end with its line.
static void skip_directive(PtxParser *p, bool needs_semicolon) {
  while (!parser_accept(p, ";")) {
    if (p->token.kind == PTX_TOKEN_END || parser_at(p, "}")) {
      if (needs_semicolon)
        parser_expect(p, ";");
      return;
    }
    bool continues = needs_semicolon || parser_at(p, ",");
    if (parser_at(p, "{"))
      skip_brackets(p, "{", "}");
    else if (parser_at(p, "("))
      skip_brackets(p, "(", ")");
    else
      parser_advance(p);
    if (!continues && at_new_line(p) && !parser_at(p, ";"))
      return;
  }
}

static void parse_directive(PtxParser *p, GPtrArray *list) {
  static const char *const with_values[] = {".version", ".target", ".address_size", ".file", NULL};
  static const char *const with_semicolon[] = {".pragma",      ".branchtargets", ".callprototype",
                                               ".calltargets", ".alias",         NULL};
  PtxStatement *statement = add_statement(p, list, PTX_DIRECTIVE);
  PtxToken first = p->token;
  if (first.kind == PTX_TOKEN_SIGN) { // #line and @@DWARF
    skip_line(p);
  } else if (is_among(first, with_values)) {
    parser_advance(p);
    skip_values(p);
  } else if (parser_accept(p, ".section")) {
    parser_advance(p);
    skip_brackets(p, "{", "}");
  } else {
    skip_directive(p, is_among(first, with_semicolon));
  }
  statement->text = parser_text_since(p, first);
}

static void parse_location(PtxParser *p, GPtrArray *list) {
  PtxStatement *statement = add_statement(p, list, PTX_LOCATION);
  parser_advance(p);
  statement->location.file = (unsigned)parser_integer(p);
  statement->location.line = (unsigned)parser_integer(p);
  statement->location.column = (unsigned)parser_integer(p);
  PtxToken first = p->token;
  while (parser_accept(p, ",")) {
    bool names_function = parser_at(p, "function_name");
    parser_take(p, PTX_TOKEN_WORD, "function_name or inlined_at");
    if (names_function) {
      parser_advance(p);
      parser_accept(p, "+");
    }
    while (p->token.kind == PTX_TOKEN_NUMBER)
      parser_advance(p);
  }
  statement->location.inlining = parser_text_since(p, first);
}

// Instructions

// A module has few opcodes, so each is split once.
static PtxInstruction parse_opcode(PtxParser *p) {
  if (p->token.kind != PTX_TOKEN_WORD)
    parser_fail_expecting(p, "an instruction, a label or a directive");
  g_string_truncate(p->buffer, 0);
  do {
    g_string_append_len(p->buffer, p->token.start, p->token.end - p->token.start);
    parser_advance(p);
  } while (p->token.kind == PTX_TOKEN_DOTTED);
  if (p->error)
    return (PtxInstruction){0};
  const PtxInstruction *known = g_hash_table_lookup(p->opcodes, p->buffer->str);
  if (known)
    return *known;
  char *opcode = g_string_chunk_insert(p->module->strings, p->buffer->str);
  g_auto(GStrv) words = g_strsplit(opcode, ".", -1);
  GPtrArray *parts = new_array(p);
  for (char **word = words; *word; word++)
    g_ptr_array_add(parts, g_string_chunk_insert_const(p->module->strings, *word));
  g_ptr_array_add(parts, NULL);
  PtxInstruction blank = {opcode, parts->pdata[0], .modifiers = (const char **)parts->pdata + 1};
  g_hash_table_insert(p->opcodes, opcode, parser_keep(p, &blank, sizeof blank));
  return blank;
}

static void parse_instruction(PtxParser *p, GPtrArray *list) {
  PtxInstruction *instruction = &add_statement(p, list, PTX_INSTRUCTION)->instruction;
  PtxOperand *guard = NULL;
  if (parser_accept(p, "@")) {
    PtxOperand name = parser_name(p);
    guard = parser_keep(p, &name, sizeof name);
  }
  *instruction = parse_opcode(p);
  PtxOperand operands;
  parser_operands(p, ";", 0, &operands);
  instruction->guard = guard;
  instruction->operands = operands.items;
  instruction->count = operands.count;
}

static void parse_label(PtxParser *p, GPtrArray *list) {
  PtxStatement *statement = add_statement(p, list, PTX_LABEL);
  statement->text = parser_take(p, PTX_TOKEN_WORD, "a label");
  parser_expect(p, ":");
  g_hash_table_insert(p->scope->labels, (char *)statement->text, statement);
}

// Functions

static void parse_statement(PtxParser *p, GPtrArray *list);

// From after the opening brace to after the closing one.
static void parse_block(PtxParser *p, GPtrArray *body) {
  unsigned line = p->previous_line;
  while (!parser_accept(p, "}") && !p->error) {
    if (p->token.kind == PTX_TOKEN_END)
      parser_fail(p, "the '{' of line %u is not closed", line);
    else
      parse_statement(p, body);
  }
}

static void parse_scope(PtxParser *p, GPtrArray *body) {
  unsigned first = add_statement(p, body, PTX_OPEN)->index;
  parser_advance(p);
  PtxScope scope;
  open_scope(p, &scope);
  parse_block(p, body);
  close_scope(p, body, first);
  add_statement(p, body, PTX_CLOSE)->line = p->previous_line;
}

static GPtrArray *parse_params(PtxParser *p) {
  GPtrArray *params = new_array(p);
  if (!parser_accept(p, "("))
    return params;
  for (bool more = !parser_at(p, ")"); more; more = parser_accept(p, ",")) {
    const PtxVariable qualified = parse_qualifiers(p);
    g_ptr_array_add(params, parse_variable(p, &qualified));
  }
  parser_expect(p, ")");
  return params;
}

static GPtrArray *parse_attributes(PtxParser *p) {
  GPtrArray *attributes = new_array(p);
  while (p->token.kind == PTX_TOKEN_DOTTED) {
    PtxAttribute attribute = {.name = parser_take(p, PTX_TOKEN_DOTTED, "a directive")};
    PtxToken first = p->token;
    if (at_literal(p))
      skip_values(p);
    if (g_str_equal(attribute.name, ".pragma"))
      parser_expect(p, ";");
    attribute.arguments = parser_text_since(p, first);
    g_ptr_array_add(attributes, parser_keep(p, &attribute, sizeof attribute));
  }
  return attributes;
}

static bool at_linkage(PtxToken token) {
  return is_among(token, (const char *const[]){".visible", ".extern", ".weak", ".common", NULL});
}

static void parse_function(PtxParser *p, GPtrArray *list) {
  PtxFunction *function = parser_keep(p, &(PtxFunction){.body = new_array(p)}, sizeof *function);
  add_statement(p, list, PTX_FUNCTION)->function = function;
  PtxToken first = p->token;
  while (at_linkage(p->token) && !p->error)
    parser_advance(p);
  function->is_kernel = parser_at(p, ".entry");
  parser_advance(p);
  if (parser_accept(p, ".attribute"))
    skip_brackets(p, "(", ")");
  function->qualifiers = parser_text_since(p, first);
  PtxScope scope;
  open_scope(p, &scope);
  function->results = parse_params(p);
  function->name = parser_take(p, PTX_TOKEN_WORD, "a function's name");
  function->params = parse_params(p);
  function->attributes = parse_attributes(p);
  function->is_defined = !parser_accept(p, ";");
  if (function->is_defined) {
    parser_expect(p, "{");
    parse_block(p, function->body);
    g_ptr_array_add(p->module->functions, function);
  }
  close_scope(p, function->body, 0);
}

static void parse_statement(PtxParser *p, GPtrArray *list) {
  bool in_function = p->scope->depth > 0;
  PtxToken telling = p->token;
  while (at_linkage(telling))
    telling = ptx_token_next(telling);
  bool is_function = ptx_token_is(telling, ".entry") || ptx_token_is(telling, ".func");
  bool is_dwarf = parser_at(p, "@") && p->token.start[1] == '@';
  if (parser_accept(p, ";"))
    return;
  if (is_function && in_function)
    parser_fail(p, "a function starts inside another, which lacks a '}'");
  else if (is_function)
    parse_function(p, list);
  else if (space_of(telling) != PTX_SPACE_COUNT || at_linkage(p->token))
    parse_declaration(p, list);
  else if (parser_at(p, ".loc"))
    parse_location(p, list);
  else if (p->token.kind == PTX_TOKEN_DOTTED || parser_at(p, "#") || is_dwarf)
    parse_directive(p, list);
  else if (!in_function)
    parser_fail_expecting(p, "a directive, such as .version or .entry");
  else if (parser_at(p, "{"))
    parse_scope(p, list);
  else if (ptx_token_is(ptx_token_next(p->token), ":"))
    parse_label(p, list);
  else
    parse_instruction(p, list);
}

PtxModule *ptx_parse(const char *text, GError **error) {
  if (strnlen(text, PTX_MAX_BYTES + 1) > PTX_MAX_BYTES) {
    g_set_error(error, PTX_ERROR, 0, "line 1: the text is longer than %d MiB", PTX_MAX_BYTES >> 20);
    return NULL;
  }
  g_autoptr(PtxModule) module = g_new(PtxModule, 1);
  *module = (PtxModule){
      g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free),
      g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), g_string_chunk_new(4096)};
  g_autoptr(GHashTable) opcodes = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GString) buffer = g_string_new(NULL);
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(PtxOperand));
  PtxParser parser = {module, ptx_token_first(text), .opcodes = opcodes, .buffer = buffer,
                      .items = items};
  PtxScope scope;
  open_scope(&parser, &scope);
  while (parser.token.kind != PTX_TOKEN_END)
    parse_statement(&parser, module->statements);
  close_scope(&parser, module->statements, 0);
  if (parser.error) {
    g_propagate_error(error, parser.error);
    return NULL;
  }
  return g_steal_pointer(&module);
}

void ptx_module_free(PtxModule *module) {
  if (!module)
    return;
  g_ptr_array_unref(module->statements);
  g_ptr_array_unref(module->functions);
  g_ptr_array_unref(module->blocks);
  g_ptr_array_unref(module->arrays);
  g_string_chunk_free(module->strings);
  g_free(module);
}
