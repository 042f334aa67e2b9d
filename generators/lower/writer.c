// Registers, instructions, templates and labels.
#include "generators/lower/writer.h"
#include <inttypes.h>
#include <stdio.h>

#define LONGEST_LINE 512

static const char class_letters[] = "phrl";
static const Type class_types[CLASS_COUNT] = {TYPE_BOOL, TYPE_U16, TYPE_U32, TYPE_U64};

bool lower_styled(Writer *w, const Node *node, Style style) {
  const Chooser *chooser = w->chooser;
  if (chooser && chooser->rates[style] && g_rand_int(chooser->rand) < chooser->rates[style])
    styles_add(&((Node *)node)->styles, style);
  return styles_have(&node->styles, style);
}

// Terms

RegisterClass lower_class(Type type) {
  if (type == TYPE_BOOL)
    return CLASS_PREDICATE;
  if (type_bits(type) <= 16)
    return CLASS_16;
  if (type_bits(type) == 32)
    return CLASS_32;
  return CLASS_64;
}

char lower_class_letter(Type type) { return class_letters[lower_class(type)]; }

const char *lower_register_type(Type type) {
  static const char *const names[CLASS_COUNT] = {"pred", "b16", "b32", "b64"};
  return names[lower_class(type)];
}

const char *lower_type(Type type) {
  static const char *const names[TYPE_COUNT] = {"",    "pred", "s8",  "u8",  "s16", "u16",
                                                "s32", "u32",  "s64", "u64", "f32", "f64"};
  return names[type];
}

Term lower_named(Type type, const char *format, ...) {
  Term term = {.type = type};
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(term.text, sizeof term.text, format, arguments);
  va_end(arguments);
  return term;
}

// Registers are named so often that printf would be most of the cost.
static Term numbered(Type type, char letter, unsigned number) {
  Term term = {{'%', letter}, type, .immediate = false};
  unsigned last = 2;
  for (unsigned rest = number; rest >= 10; rest /= 10)
    last++;
  for (; last >= 2; last--, number /= 10)
    term.text[last] = (char)('0' + number % 10);
  return term;
}

Term lower_temporary(Writer *w, Type type) {
  RegisterClass class = lower_class(type);
  w->taken[class]++;
  w->most_taken[class] = MAX(w->most_taken[class], w->taken[class]);
  Term term = numbered(type, class_letters[class], w->taken[class]);
  term.temporary = true;
  return term;
}

Term lower_variable(Writer *w, unsigned ref, Type type) {
  w->variables[ref] = type;
  return numbered(type, 'v', ref);
}

static Term spell_immediate(Type type, Value value) {
  if (type == TYPE_F32)
    return lower_named(type, "0f%08" PRIX64, value);
  if (type == TYPE_F64)
    return lower_named(type, "0d%016" PRIX64, value);
  if (type == TYPE_BOOL)
    return lower_named(type, "%d", -(int)value);
  bool negative = type_is_signed(type) && (int64_t)value < 0 && (int64_t)value != INT64_MIN;
  if (negative || value < 4096)
    return lower_named(type, "%" PRId64, (int64_t)value);
  return lower_named(type, "0x%" PRIx64, value);
}

Term lower_immediate(Type type, Value value) {
  Term term = spell_immediate(type, type_wrap(type, value));
  term.immediate = true;
  term.value = type_wrap(type, value);
  return term;
}

void lower_move(Writer *w, Term to, Term from) {
  if (g_str_equal(to.text, from.text))
    return;
  const char *type = lower_register_type(to.type);
  if (from.immediate && type_is_float(from.type))
    type = lower_type(from.type);
  lower_emit(w, "mov.%s %s, %s", type, to.text, from.text);
}

Term lower_in_register(Writer *w, Term term) {
  if (!term.immediate)
    return term;
  Term held = lower_temporary(w, term.type);
  lower_move(w, held, term);
  return held;
}

Term lower_field_count(Writer *w, Term count) {
  if (count.immediate && count.value > 255)
    return lower_in_register(w, count);
  return count;
}

// Instructions

static void put_instruction(Writer *w, const char *text) {
  g_string_append(w->out, "  ");
  if (w->guard)
    g_string_append(w->out, w->guard);
  g_string_append(w->out, text);
  g_string_append(w->out, ";\n");
}

void lower_emit(Writer *w, const char *format, ...) {
  if (w->chooser)
    return;
  char text[LONGEST_LINE];
  va_list arguments;
  va_start(arguments, format);
  int length = g_vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  g_assert(length < LONGEST_LINE);
  put_instruction(w, text);
}

void lower_line(Writer *w, const char *format, ...) {
  if (w->chooser)
    return;
  va_list arguments;
  va_start(arguments, format);
  g_string_append_vprintf(w->out, format, arguments);
  va_end(arguments);
  g_string_append_c(w->out, '\n');
}

// Whether the instruction takes the constant as it is written, with no doubt about its value.
static bool takes_immediate(const char *instruction, const Term *term) {
  if (term->type == TYPE_BOOL || instruction[0] == 'v' || strchr(instruction, '{'))
    return false;
  if (strstr(instruction, "cvt") || strstr(instruction, "x2") || strstr(instruction, "f16"))
    return false;
  if (type_is_float(term->type))
    return strstr(instruction, lower_type(term->type)) != NULL;
  if (strstr(instruction, ".f32") || strstr(instruction, ".f64"))
    return false;
  if (!(term->value >> (type_bits(term->type) - 1) & 1))
    return true;
  return !strstr(instruction, type_is_signed(term->type) ? ".u" : ".s");
}

// A template's terms: the result, the operands and the fresh registers.
typedef struct {
  Term result;
  const Term *operands;
  Term fresh[CLASS_COUNT][10];
  unsigned made[CLASS_COUNT]; // A bit for each of those.
} Bindings;

// The term that *at names, just past a #. Moves *at past the name.
static Term bound(Writer *w, Bindings *b, const char *instruction, const char **at) {
  char first = *(*at)++;
  if (first == '0')
    return b->result;
  if (g_ascii_isdigit(first)) {
    const Term *operand = &b->operands[first - '1'];
    if (operand->immediate && !takes_immediate(instruction, operand))
      return lower_in_register(w, *operand);
    return *operand;
  }
  ptrdiff_t class = strchr(class_letters, first) - class_letters;
  int number = *(*at)++ - '0';
  if (!(b->made[class] >> number & 1))
    b->fresh[class][number] = lower_temporary(w, class_types[class]);
  b->made[class] |= 1u << number;
  return b->fresh[class][number];
}

static void substitute(Writer *w, Bindings *b, const char *instruction, char *line) {
  for (const char *at = instruction; *at;) {
    if (*at != '#') {
      *line++ = *at++;
      continue;
    }
    at++;
    Term term = bound(w, b, instruction, &at);
    line = g_stpcpy(line, term.text);
  }
  *line = '\0';
}

static bool writes_result_last(const char *text) {
  return strchr(strstr(text, "#0"), ';') == strrchr(text, ';');
}

Term lower_template(Writer *w, Type result, const char *text, const Term *operands,
                    const Term *into) {
  Bindings b;
  b.operands = operands;
  memset(b.made, 0, sizeof b.made);
  if (into && writes_result_last(text))
    b.result = *into;
  else
    b.result = lower_temporary(w, result);
  b.result.type = result;
  if (w->chooser)
    return b.result;
  char instruction[LONGEST_LINE / 2], line[LONGEST_LINE];
  if (text[0] == '{') { // It declares its own registers.
    substitute(w, &b, text, line);
    lower_line(w, "  %s", line);
    return b.result;
  }
  while (*text) {
    size_t length = strcspn(text, ";");
    g_assert(text[length] && length < sizeof instruction);
    memcpy(instruction, text, length);
    instruction[length] = '\0';
    substitute(w, &b, instruction, line);
    put_instruction(w, line);
    text += length + strspn(text + length, "; ");
  }
  return b.result;
}

Term lower_compute(Writer *w, Type result, const Term *operands, const char *format, ...) {
  if (w->chooser)
    return lower_temporary(w, result);
  char text[LONGEST_LINE];
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return lower_template(w, result, text, operands, NULL);
}

// Labels

Label lower_label(Writer *w) { return (Label){++w->labels, false}; }

void lower_place(Writer *w, const Label *label) { lower_line(w, "$L%u:", label->number); }

void lower_place_if_used(Writer *w, const Label *label) {
  if (label->used)
    lower_place(w, label);
}

void lower_jump(Writer *w, Label *label) {
  label->used = true;
  lower_emit(w, "bra $L%u", label->number);
}

void lower_jump_if(Writer *w, Term condition, bool sense, Label *label) {
  g_assert(!w->guard);
  label->used = true;
  Term predicate = lower_in_register(w, condition);
  lower_emit(w, "@%s%s bra $L%u", sense ? "" : "!", predicate.text, label->number);
}

GString *lower_begin_outlined(Writer *w) {
  GString *resumed = w->out;
  w->out = g_string_new(NULL);
  return resumed;
}

void lower_end_outlined(Writer *w, GString *resumed) {
  g_string_append(w->outlined, w->out->str);
  g_string_free(w->out, TRUE);
  w->out = resumed;
}
