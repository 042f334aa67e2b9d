// Prints a module, one statement to a line.
#include "ptx/module.h"

static void print_operand(GString *out, const PtxOperand *operand);

static void print_items(GString *out, const PtxOperand *items, unsigned count,
                        const char *between) {
  for (unsigned i = 0; i < count; i++) {
    if (i > 0)
      g_string_append(out, between);
    print_operand(out, &items[i]);
  }
}

static void print_operand(GString *out, const PtxOperand *operand) {
  static const char *const brackets[] = {
      [PTX_ADDRESS] = "[]", [PTX_VECTOR] = "{}", [PTX_LIST] = "()"};
  switch (operand->kind) {
  case PTX_NAME:
    if (operand->negated)
      g_string_append_c(out, '!');
    g_string_append(out, operand->text);
    g_string_append(out, operand->selector);
    if (operand->has_offset)
      g_string_append_printf(out, "+%" G_GINT64_FORMAT, operand->value);
    break;
  case PTX_ADDRESS:
  case PTX_VECTOR:
  case PTX_LIST:
    g_string_append_c(out, brackets[operand->kind][0]);
    print_items(out, operand->items, operand->count, ", ");
    g_string_append_c(out, brackets[operand->kind][1]);
    break;
  case PTX_PAIR:
    print_items(out, operand->items, operand->count, "|");
    break;
  case PTX_INTEGER:
  case PTX_FLOAT:
  case PTX_EXPRESSION:
    g_string_append(out, operand->text);
    break;
  }
}

static void print_instruction(GString *out, const PtxInstruction *instruction) {
  if (instruction->guard) {
    g_string_append_c(out, '@');
    print_operand(out, instruction->guard);
    g_string_append_c(out, ' ');
  }
  g_string_append(out, instruction->opcode);
  if (instruction->count)
    g_string_append_c(out, ' ');
  print_items(out, instruction->operands, instruction->count, ", ");
  g_string_append_c(out, ';');
}

static void print_variable(GString *out, const PtxVariable *variable) {
  g_string_append_printf(out, "%s %s", variable->qualifiers, variable->name);
  if (variable->is_range)
    g_string_append_printf(out, "<%" G_GUINT64_FORMAT ">", variable->range);
  g_string_append(out, variable->dimensions);
  if (variable->initial) {
    g_string_append(out, " = ");
    print_operand(out, variable->initial);
  }
}

static void print_params(GString *out, const GPtrArray *params) {
  g_string_append_c(out, '(');
  for (unsigned i = 0; i < params->len; i++) {
    if (i > 0)
      g_string_append(out, ", ");
    print_variable(out, params->pdata[i]);
  }
  g_string_append_c(out, ')');
}

static void print_head(GString *out, const PtxFunction *function) {
  g_string_append_printf(out, "%s ", function->qualifiers);
  if (function->results->len) {
    print_params(out, function->results);
    g_string_append_c(out, ' ');
  }
  g_string_append(out, function->name);
  print_params(out, function->params);
  for (unsigned i = 0; i < function->attributes->len; i++) {
    const PtxAttribute *attribute = function->attributes->pdata[i];
    g_string_append_printf(out, "\n%s %s", attribute->name, attribute->arguments);
  }
  g_string_append(out, function->is_defined ? "\n{" : ";");
}

void ptx_print_statement(GString *out, const PtxStatement *statement) {
  for (unsigned i = 0; i < statement->depth && statement->kind != PTX_LABEL; i++)
    g_string_append(out, "  ");
  switch (statement->kind) {
  case PTX_INSTRUCTION:
    print_instruction(out, &statement->instruction);
    break;
  case PTX_DECLARATION:
    print_variable(out, statement->variable);
    g_string_append_c(out, ';');
    break;
  case PTX_LABEL:
    g_string_append_printf(out, "%s:", statement->text);
    break;
  case PTX_LOCATION:
    g_string_append_printf(out, ".loc %u %u %u%s", statement->location.file,
                           statement->location.line, statement->location.column,
                           statement->location.inlining);
    break;
  case PTX_DIRECTIVE:
    g_string_append(out, statement->text);
    break;
  case PTX_OPEN:
    g_string_append_c(out, '{');
    break;
  case PTX_CLOSE:
    g_string_append_c(out, '}');
    break;
  case PTX_FUNCTION:
    print_head(out, statement->function);
    break;
  }
  g_string_append_c(out, '\n');
}

static void print_list(GString *out, const GPtrArray *list, PtxPrinter *printer, void *data) {
  for (unsigned i = 0; i < list->len; i++) {
    const PtxStatement *statement = list->pdata[i];
    if (printer)
      printer(out, statement, data);
    else
      ptx_print_statement(out, statement);
    if (statement->kind == PTX_FUNCTION && statement->function->is_defined) {
      print_list(out, statement->function->body, printer, data);
      g_string_append(out, "}\n");
    }
  }
}

char *ptx_print(const PtxModule *module, PtxPrinter *printer, void *data) {
  GString *out = g_string_new(NULL);
  print_list(out, module->statements, printer, data);
  return g_string_free(out, FALSE);
}
