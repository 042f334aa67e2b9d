// Reads patterns.
//
//   pattern = { "match" either | "inputs" { NUMBER } | NAME "=" either }
//   either  = both { "|" both }
//   both    = single { "&" single }
//   single  = "!" single | "(" either ")" | WORD [ "(" [ either { "," either } ] ")" ]
//
// The first failure is kept and ends the text, so that every loop ends.
#include "ptx/pattern_term.h"

enum { MOST_NESTING = 50 };

typedef struct {
  const char *text, *at;
  PtxPattern *pattern;
  GHashTable *names; // The Term that each definition or variable stands for.
  unsigned variables, depth;
  GError *error;
} Reader;

typedef struct {
  const char *name;
  TermKind kind;
  unsigned count;   // Of its arguments,
  unsigned numbers; // and how many of them, from the first, must be numbers.
} Word;

static const Word WORDS[] = {
    {"_", TERM_ANY, 0, 0},
    {"constant", TERM_CONSTANT, 0, 0},
    {"parameter", TERM_PARAMETER, 0, 0},
    {"returned_constant", TERM_RETURNED_CONSTANT, 0, 0},
    {"once", TERM_ONCE, 0, 0},
    {"unused", TERM_UNUSED, 0, 0},
    {"copied", TERM_COPIED, 0, 0},
    {"in_loop", TERM_IN_LOOP, 0, 0},
    {"in_loop_test", TERM_IN_LOOP_TEST, 0, 0},
    {"in_short_loop", TERM_IN_SHORT_LOOP, 1, 1},
    {"overwrites", TERM_OVERWRITES, 2, 2},
    {"bits", TERM_BITS, 2, 2},
    {"agrees", TERM_AGREES, 2, 1},
    {"minus", TERM_MINUS, 2, 1},
    {"may_be", TERM_MAY_BE, 1, 1},
    {"may_be_nan", TERM_MAY_BE_NAN, 0, 0},
    {"operand", TERM_OPERAND, 2, 1},
    {"result", TERM_RESULT, 2, 1},
    {"exact", TERM_EXACT, 1, 0},
    {"parameter_at", TERM_PARAMETER_AT, 1, 0},
    {"returned_at", TERM_RETURNED_AT, 1, 0},
    {"starts_as", TERM_STARTS_AS, 1, 0},
    {"read_by", TERM_READ_BY, 1, 0},
    {"if", TERM_IF, 1, 0},
    {"unless", TERM_UNLESS, 1, 0},
    {"taken", TERM_TAKEN, 1, 0},
    {"near", TERM_NEAR, 1, 0},
    {"after", TERM_AFTER, 1, 0},
    {"before", TERM_BEFORE, 1, 0},
};

static void fail(Reader *r, const char *problem, const char *subject) {
  unsigned line = 1;
  for (const char *each = r->text; each < r->at; each++)
    line += *each == '\n';
  if (!r->error)
    g_set_error(&r->error, PTX_ERROR, 0, "line %u: %s%s", line, problem, subject);
  r->at += strlen(r->at);
}

static char peek(Reader *r) {
  while (g_ascii_isspace(*r->at) || *r->at == '#') {
    if (*r->at == '#')
      r->at += strcspn(r->at, "\n");
    else
      r->at++;
  }
  return *r->at;
}

static bool accept(Reader *r, const char *sign) {
  if (peek(r) != *sign)
    return false;
  r->at++;
  return true;
}

static void expect(Reader *r, const char *sign) {
  if (!accept(r, sign))
    fail(r, "expected ", sign);
}

static const char *take_word(Reader *r) {
  peek(r);
  const char *start = r->at;
  bool in_braces = false;
  for (; *r->at; r->at++) {
    const char *signs = in_braces ? "_.:,}" : "_.:%*-{";
    if (!g_ascii_isalnum(*r->at) && !strchr(signs, *r->at))
      break;
    if (strchr("{}", *r->at))
      in_braces = !in_braces;
  }
  char *word = g_strndup(start, (gsize)(r->at - start));
  g_ptr_array_add(r->pattern->blocks, word);
  if (in_braces)
    fail(r, "expected ", "}");
  if (!*word)
    fail(r, "expected ", "a name, a number or an opcode");
  return word;
}

static Term *new_term(Reader *r, TermKind kind) {
  Term *term = g_new0(Term, 1);
  g_ptr_array_add(r->pattern->blocks, term);
  term->kind = kind;
  return term;
}

static const Term *join(Reader *r, TermKind kind, const Term *left, const Term *right) {
  if (!left)
    return right;
  Term *term = new_term(r, kind);
  *term = (Term){kind, .items = {left, right}, .count = 2};
  return term;
}

static bool starts_number(char letter) { return g_ascii_isdigit(letter) || letter == '-'; }

static const Term *read_range(Reader *r, const char *word) {
  Term *term = new_term(r, TERM_RANGE);
  char *rest;
  term->low = term->high = (gint64)g_ascii_strtoull(word, &rest, 0);
  if (g_str_has_prefix(rest, "..") && starts_number(rest[2]))
    term->high = (gint64)g_ascii_strtoull(rest + 2, &rest, 0);
  if (*rest || term->low > term->high)
    fail(r, "this is no number or range: ", word);
  return term;
}

static const Term *read_name(Reader *r, const char *word) {
  const Term *known = g_hash_table_lookup(r->names, word);
  if (known)
    return known;
  // So that a misspelt word is not taken for a variable, which would match anything.
  if (!g_ascii_isalpha(word[0]) || word[1])
    fail(r, "a variable has one letter, and there is no such word or definition: ", word);
  if (r->variables == PATTERN_MOST_VARIABLES)
    fail(r, "too many variables, at ", word);
  Term *term = new_term(r, TERM_VARIABLE);
  term->low = r->variables++;
  g_hash_table_insert(r->names, (char *)word, term);
  return term;
}

static const Term *read_either(Reader *r);

static void read_arguments(Reader *r, Term *term) {
  if (!accept(r, "(") || accept(r, ")"))
    return;
  do {
    term->items[term->count++] = read_either(r);
  } while (term->count < TERM_MOST_ITEMS && accept(r, ","));
  expect(r, ")");
}

static const Term *read_word(Reader *r, const Word *word) {
  Term *term = new_term(r, word->kind);
  read_arguments(r, term);
  bool fits = term->count == word->count;
  for (unsigned i = 0; fits && i < word->numbers; i++)
    fits = term->items[i]->kind == TERM_RANGE;
  if (fits && (word->kind == TERM_MINUS || word->kind == TERM_AGREES))
    fits = term->items[1]->kind == TERM_VARIABLE;
  if (!fits)
    fail(r, "wrong arguments for ", word->name);
  return term;
}

static const Term *read_atom(Reader *r) {
  const char *word = take_word(r);
  if (starts_number(*word))
    return read_range(r, word);
  for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
    if (g_str_equal(word, WORDS[i].name))
      return read_word(r, &WORDS[i]);
  if (*word != '%' && !strpbrk(word, ".*"))
    return read_name(r, word);
  Term *term = new_term(r, TERM_SPECIAL);
  term->text = word;
  if (*word != '%') {
    term->kind = TERM_INSTRUCTION;
    read_arguments(r, term);
  }
  return term;
}

static const Term *read_single(Reader *r) {
  if (++r->depth > MOST_NESTING)
    fail(r, "it is nested too deeply", "");
  const Term *term;
  if (accept(r, "!")) {
    Term *negation = new_term(r, TERM_NOT);
    negation->items[negation->count++] = read_single(r);
    term = negation;
  } else if (accept(r, "(")) {
    term = read_either(r);
    expect(r, ")");
  } else {
    term = read_atom(r);
  }
  r->depth--;
  return term;
}

static const Term *read_both(Reader *r) {
  const Term *term = read_single(r);
  while (accept(r, "&"))
    term = join(r, TERM_BOTH, term, read_single(r));
  return term;
}

static const Term *read_either(Reader *r) {
  const Term *term = read_both(r);
  while (accept(r, "|"))
    term = join(r, TERM_EITHER, term, read_both(r));
  return term;
}

static void read_statement(Reader *r) {
  const char *word = take_word(r);
  if (g_str_equal(word, "match")) {
    r->pattern->root = join(r, TERM_EITHER, r->pattern->root, read_either(r));
  } else if (g_str_equal(word, "inputs")) {
    while (starts_number(peek(r))) {
      const Term *number = read_range(r, take_word(r));
      g_array_append_val(r->pattern->inputs, number->low);
    }
  } else {
    expect(r, "=");
    const Term *term = read_either(r);
    if (!g_hash_table_insert(r->names, (char *)word, (Term *)term))
      fail(r, "this name is in use already: ", word);
  }
}

static void read_text(Reader *r, const char *text) {
  r->text = r->at = text;
  while (peek(r))
    read_statement(r);
}

PtxPattern *ptx_pattern_parse(const char *definitions, const char *text, GError **error) {
  g_autoptr(PtxPattern) pattern = g_new0(PtxPattern, 1);
  pattern->inputs = g_array_new(FALSE, FALSE, sizeof(guint64));
  pattern->blocks = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  Reader reader = {.pattern = pattern, .names = names};
  read_text(&reader, definitions);
  read_text(&reader, text);
  if (!pattern->root)
    fail(&reader, "expected match", "");
  if (!reader.error)
    return g_steal_pointer(&pattern);
  g_propagate_error(error, reader.error);
  return NULL;
}

void ptx_pattern_free(PtxPattern *pattern) {
  if (!pattern)
    return;
  g_array_unref(pattern->inputs);
  g_ptr_array_unref(pattern->blocks);
  g_free(pattern);
}

const GArray *ptx_pattern_inputs(const PtxPattern *pattern) { return pattern->inputs; }
