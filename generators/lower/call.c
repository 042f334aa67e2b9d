// Functions, inlined or called, and printf.
#include "generators/lower/writer.h"

// How a function that is called takes its parameters. One that is called through a pointer has two
// copies, each of which knows the first.
typedef struct {
  const Node *function;
  unsigned first; // The kid of the first parameter that is passed.
  enum { IN_PARAMS, IN_REGISTERS, IN_RECORD } manner;
} Convention;

static unsigned count_calls(const Node *node, unsigned ref) {
  unsigned count = node->kind == NODE_CALL && node->ref == ref;
  for (unsigned i = 0; i < node->count; i++)
    count += count_calls(node->kids[i], ref);
  return count;
}

// Only with one caller, so that the PTX stays in proportion to the tree.
static bool can_inline(const Writer *w, const Node *function) {
  return !(function->flags & (FUNCTION_NOINLINE | FUNCTION_INDIRECT)) &&
         count_calls(w->kernel->program, function->ref) == 1;
}

static Convention convention_of(const Node *function) {
  if (function->flags & FUNCTION_INDIRECT)
    return (Convention){function, 3, IN_PARAMS};
  if (function->flags & FUNCTION_RECORD)
    return (Convention){function, 2, IN_RECORD};
  if (styles_have(&function->styles, STYLE_REGISTER))
    return (Convention){function, 2, IN_REGISTERS};
  return (Convention){function, 2, IN_PARAMS};
}

static Type word_of(Type type) { return type_bits(type) == 64 ? TYPE_U64 : TYPE_U32; }

// In a record, a bool is a word.
static Type field_type(Type type) { return type == TYPE_BOOL ? TYPE_U32 : type; }

// Where a parameter's field starts. For the kid after the last, where the fields end.
static unsigned field_offset(const Node *function, unsigned kid) {
  unsigned offset = 0;
  for (unsigned i = 2; i <= kid && i < function->count; i++) {
    unsigned size = type_bytes(field_type(function->kids[i]->type));
    offset = (offset + size - 1) / size * size;
    if (i < kid)
      offset += size;
  }
  return offset;
}

// The parameters' declarations, with `between` between them. Their names are `stem` and a number,
// or all _ if that is NULL.
static char *declare(const Convention *c, const char *stem, const char *between) {
  const Node *function = c->function;
  if (c->manner == IN_RECORD) {
    unsigned alignment = function->flags & FUNCTION_ALIGNED ? 16 : 8;
    unsigned size = field_offset(function, function->count);
    return g_strdup_printf(".param .align %u .b8 %s0[%u]", alignment, stem,
                           (size + alignment - 1) / alignment * alignment);
  }
  GString *text = g_string_new(NULL);
  for (unsigned i = c->first; i < function->count; i++) {
    if (i > c->first)
      g_string_append(text, between);
    g_string_append_printf(text, "%s .%s ", c->manner == IN_REGISTERS ? ".reg" : ".param",
                           lower_register_type(word_of(function->kids[i]->type)));
    if (stem)
      g_string_append_printf(text, "%s%u", stem, i - c->first);
    else
      g_string_append_c(text, '_');
  }
  return g_string_free(text, FALSE);
}

static void set_parameter(Writer *w, const Node *parameter, Term value) {
  lower_move(w, lower_variable(w, parameter->ref, parameter->type), value);
  w->set_from[parameter->ref] = w->depth;
}

// Definitions

static Term receive(Writer *w, const Convention *c, unsigned kid) {
  Type type = c->function->kids[kid]->type, word = word_of(type);
  if (c->manner == IN_REGISTERS)
    return lower_from_word(w, lower_named(word, "given%u", kid - c->first), type);
  if (c->manner == IN_PARAMS)
    return lower_from_word(w,
                           lower_compute(w, word, NULL, "ld.param.%s #0, [given%u];",
                                         lower_register_type(word), kid - c->first),
                           type);
  Term field = lower_compute(w, field_type(type), NULL, "ld.param.%s #0, [given0+%u];",
                             lower_type(field_type(type)), field_offset(c->function, kid));
  if (type == TYPE_BOOL)
    return lower_from_word(w, field, type);
  return field;
}

static Term function_name(const Writer *w, const Node *function, unsigned copy) {
  if (function->flags & FUNCTION_INDIRECT)
    return lower_named(TYPE_U64, "%sf%u_%u", w->prefix, function->ref, copy);
  return lower_named(TYPE_U64, "%sf%u", w->prefix, function->ref);
}

static void define(Writer *w, const Convention *c, unsigned copy) {
  const Node *function = c->function;
  lower_begin_body(w);
  if (function->flags & FUNCTION_INDIRECT)
    set_parameter(w, function->kids[2], lower_immediate(TYPE_BOOL, copy));
  for (unsigned i = c->first; i < function->count; i++)
    set_parameter(w, function->kids[i], receive(w, c, i));
  lower_statement(w, function->kids[0]);
  Term result = lower_to_word(w, lower_value(w, function->kids[1]));
  const char *type = lower_register_type(result.type);
  if (c->manner == IN_REGISTERS)
    lower_emit(w, "mov.%s result, %s", type, result.text);
  else
    lower_emit(w, "st.param.%s [result], %s", type, result.text);
  Term name = function_name(w, function, copy);
  g_autofree char *parameters = declare(c, "given", ", ");
  g_autofree char *head =
      g_strdup_printf(".func (%s .%s result) %s(%s)", c->manner == IN_REGISTERS ? ".reg" : ".param",
                      type, name.text, parameters);
  lower_end_body(w, head);
}

void lower_function(Writer *w, const Node *function) {
  if (can_inline(w, function) && !lower_styled(w, function, STYLE_CALLED))
    return;
  if (convention_of(function).manner == IN_PARAMS && !(function->flags & FUNCTION_INDIRECT))
    lower_styled(w, function, STYLE_REGISTER);
  const Convention convention = convention_of(function);
  define(w, &convention, 0);
  if (!(function->flags & FUNCTION_INDIRECT))
    return;
  define(w, &convention, 1);
  Term first = function_name(w, function, 0), second = function_name(w, function, 1);
  g_string_append_printf(w->module, ".global .align 8 .u64 %sf%u_table[2] = {%s, %s};\n", w->prefix,
                         function->ref, first.text, second.text);
}

// Calls

static Term argument(Writer *w, const Node *call, const Node *function, unsigned index) {
  Term value = lower_value(w, call->kids[index]);
  unsigned bits = node_field_bits(function, index);
  if (!bits)
    return value;
  Term word = lower_to_word(w, value);
  word = lower_compute(w, word.type, &word, "bfe.%s #0, #1, 0, %u;", lower_type(word.type), bits);
  return lower_from_word(w, word, value.type);
}

static Term call_inlined(Writer *w, const Node *function, const Term *arguments) {
  const Exits *exits = g_steal_pointer(&w->exits);
  for (unsigned i = 2; i < function->count; i++)
    set_parameter(w, function->kids[i], arguments[i - 2]);
  lower_statement(w, function->kids[0]);
  Term result = lower_value(w, function->kids[1]);
  w->exits = exits;
  return result;
}

static Term call_in_registers(Writer *w, const Node *function, const Term *arguments) {
  g_autoptr(GString) list = g_string_new(NULL);
  for (unsigned i = 0; i + 2 < function->count; i++) {
    Term word = lower_to_word(w, arguments[i]);
    g_string_append_printf(list, "%s%s", i ? ", " : "", word.text);
  }
  Term result = lower_temporary(w, word_of(function->type)), name = function_name(w, function, 0);
  lower_line(w, "  call (%s), %s, (%s);", result.text, name.text, list->str);
  return result;
}

static Term choose_copy(Writer *w, const Node *call, const Node *function, Term which) {
  const Term terms[] = {which, function_name(w, function, 0), function_name(w, function, 1)};
  if (lower_styled(w, call, STYLE_SELECT))
    return lower_compute(w, TYPE_U64, terms,
                         "mov.u64 #l1, #2; mov.u64 #l2, #3; selp.u64 #0, #l2, #l1, #1;");
  return lower_compute(w, TYPE_U64, terms,
                       "selp.u64 #l1, 8, 0, #1; mov.u64 #l2, %sf%u_table; add.u64 #l3, #l2, #l1; "
                       "ld.global.u64 #0, [#l3];",
                       w->prefix, function->ref);
}

// Stores the arguments, and returns the list that the call names. Nothing else may come between
// those stores and the call.
static char *pass(Writer *w, const Convention *c, Term *arguments) {
  const Node *function = c->function;
  for (unsigned i = c->first; i < function->count; i++) {
    Term *value = &arguments[i - 2];
    if (c->manner == IN_PARAMS || value->type == TYPE_BOOL)
      *value = lower_to_word(w, *value);
    *value = lower_in_register(w, *value);
  }
  g_autofree char *declarations = declare(c, "passed", "; ");
  lower_line(w, "  { %s%s", declarations, *declarations ? ";" : "");
  GString *list = g_string_new(c->manner == IN_RECORD ? "passed0" : "");
  for (unsigned i = c->first; i < function->count; i++) {
    const Term *value = &arguments[i - 2];
    if (c->manner == IN_RECORD) {
      lower_emit(w, "st.param.%s [passed0+%u], %s", lower_type(value->type),
                 field_offset(function, i), value->text);
      continue;
    }
    lower_emit(w, "st.param.%s [passed%u], %s", lower_register_type(value->type), i - c->first,
               value->text);
    g_string_append_printf(list, "%spassed%u", list->len ? ", " : "", i - c->first);
  }
  return g_string_free(list, FALSE);
}

static Term call_in_params(Writer *w, const Node *call, const Convention *c, Term *arguments) {
  const Node *function = c->function;
  bool indirect = function->flags & FUNCTION_INDIRECT;
  Term callee = function_name(w, function, 0);
  if (indirect)
    callee = choose_copy(w, call, function, arguments[0]);
  g_autofree char *list = pass(w, c, arguments);
  Term result = lower_temporary(w, word_of(function->type));
  const char *type = lower_register_type(result.type);
  lower_emit(w, ".param .%s returned", type);
  if (indirect) {
    Label prototype = lower_label(w);
    g_autofree char *parameters = declare(c, NULL, ", ");
    lower_line(w, "  $L%u: .callprototype (.param .%s _) _ (%s);", prototype.number, type,
               parameters);
    lower_line(w, "  call (returned), %s, (%s), $L%u;", callee.text, list, prototype.number);
  } else {
    lower_line(w, "  call (returned), %s, (%s);", callee.text, list);
  }
  lower_line(w, "  ld.param.%s %s, [returned]; }", type, result.text);
  return result;
}

Term lower_call(Writer *w, const Node *node) {
  const Node *function = kernel_function(w->kernel, node->ref);
  g_autofree Term *arguments = g_new0(Term, node->count + 1);
  for (unsigned i = 0; i < node->count; i++)
    arguments[i] = argument(w, node, function, i);
  if (can_inline(w, function) && !styles_have(&function->styles, STYLE_CALLED))
    return call_inlined(w, function, arguments);
  const Convention convention = convention_of(function);
  if (convention.manner == IN_REGISTERS)
    return lower_from_word(w, call_in_registers(w, function, arguments), node->type);
  return lower_from_word(w, call_in_params(w, node, &convention, arguments), node->type);
}

// printf

// Returns the name of the format, which it declares.
static Term declare_format(Writer *w, const Node *node) {
  g_autoptr(GString) format = g_string_new("%u.%u:");
  for (unsigned i = 0; i < node->count; i++) {
    g_autofree char *conversion = node_format(node->kids[i]);
    g_string_append_printf(format, " %s", conversion);
  }
  g_string_append_c(format, '\n');
  Term name = lower_named(TYPE_U64, "%sformat%u", w->prefix, ++w->labels);
  g_string_append_printf(w->module, ".global .align 1 .b8 %s[%zu] = {", name.text, format->len + 1);
  for (const char *c = format->str; *c; c++)
    g_string_append_printf(w->module, "%d, ", *c);
  g_string_append(w->module, "0};\n");
  return name;
}

// vprintf takes its values from a buffer, each aligned to its size, with floats as doubles.
void lower_print(Writer *w, const Node *node) {
  lower_emit(w, "st.local.v2.u32 [printed], {%%t, %%line}");
  lower_emit(w, "add.u32 %%line, %%line, 1");
  unsigned offset = 8;
  for (unsigned i = 0; i < node->count; i++) {
    Term value = lower_in_register(w, lower_value(w, node->kids[i]->kids[0]));
    if (value.type == TYPE_F32)
      value = lower_compute(w, TYPE_F64, &value, "cvt.f64.f32 #0, #1;");
    unsigned size = type_bytes(value.type);
    offset = (offset + size - 1) / size * size;
    lower_emit(w, "st.local.%s [printed+%u], %s", lower_type(value.type), offset, value.text);
    offset += size;
  }
  Term format = lower_compute(w, TYPE_U64, TERMS(declare_format(w, node)),
                              "mov.u64 #l1, #1; cvta.global.u64 #0, #l1;");
  Term values = lower_compute(w, TYPE_U64, NULL, "mov.u64 #l1, printed; cvta.local.u64 #0, #l1;");
  lower_line(w, "  { .param .b64 passed0; .param .b64 passed1; .param .b32 returned;");
  lower_emit(w, "st.param.b64 [passed0], %s", format.text);
  lower_emit(w, "st.param.b64 [passed1], %s", values.text);
  lower_line(w, "  call (returned), vprintf, (passed0, passed1); }");
}
