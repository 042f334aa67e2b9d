// Finds and applies edits.
#include "harness/diagnose/edits.h"
#include "harness/base/text.h"
#include "ptx/token.h"

enum { MOST_CHUNKS = 64 };

static void add(GArray *edits, size_t start, size_t end, const char *text) {
  g_array_append_val(edits, ((Edit){start, end, start, start, text}));
}

static void add_keeping(GArray *edits, size_t start, size_t end, size_t keep, size_t keep_end) {
  g_array_append_val(edits, ((Edit){start, end, keep, keep_end, ""}));
}

// Replaces the first group of each match.
static void add_matches(GArray *edits, const char *source, const char *pattern, const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match(text_regex(pattern), source, 0, &match);
  for (int start, end; g_match_info_matches(match); g_match_info_next(match, NULL))
    if (g_match_info_fetch_pos(match, 1, &start, &end) && start >= 0)
      add(edits, (size_t)start, (size_t)end, text);
}

static size_t line_start(const char *source, size_t at) {
  while (at > 0 && source[at - 1] != '\n')
    at--;
  return at;
}

static size_t line_end(const char *source, size_t at) {
  at += strcspn(source + at, "\n");
  return at + (source[at] != '\0');
}

// The first of `stops` from `at` on that is outside brackets, or the bracket that closes.
static size_t skip_to(const char *source, size_t at, const char *stops) {
  for (int depth = 0; source[at]; at++) {
    if (depth == 0 && (strchr(stops, source[at]) || strchr(")]}", source[at])))
      break;
    depth += (strchr("([{", source[at]) != NULL) - (strchr(")]}", source[at]) != NULL);
  }
  return at;
}

static void find_chunks(const char *source, GArray *edits) {
  g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(size_t));
  for (size_t at = 0; source[at]; at = line_end(source, at))
    g_array_append_val(starts, at);
  for (guint size = starts->len / 2; size >= 2 && starts->len / size <= MOST_CHUNKS; size /= 2)
    for (guint i = 0; i < starts->len; i += size) {
      size_t end = strlen(source);
      if (i + size < starts->len)
        end = g_array_index(starts, size_t, i + size);
      add(edits, g_array_index(starts, size_t, i), end, "");
    }
}

static void find_blocks(const char *source, bool unwrap, GArray *edits) {
  for (const char *open = source; (open = strchr(open, '{')); open++) {
    size_t at = (size_t)(open - source), close = skip_to(source, at + 1, "");
    size_t start = line_start(source, at), end = line_end(source, close);
    if (unwrap) {
      if (line_end(source, at) < close)
        add_keeping(edits, start, end, line_end(source, at), line_start(source, close));
      continue;
    }
    add(edits, start, end, "");
    // Its heading may be longer, as with `template`.
    for (int lines = 0; lines < 3 && start >= 2 && !strchr(";{}\n", source[start - 2]); lines++) {
      start = line_start(source, start - 1);
      add(edits, start, end, "");
    }
  }
}

// A call or brackets become one of the things inside, and an operator loses an operand.
static void find_operands(const char *source, GArray *edits) {
#define OPERAND "[\\w.]*(\\((?:[^()]++|(?-1))*\\)|\\[[^][]*\\])?"
#define OPERATOR "\\s*(?:<<|>>|&&|\\|\\||[-+*/%&|^])\\s*"
  add_matches(edits, source, "[\\w)\\]]\\K(" OPERATOR "(?=[\\w(])" OPERAND ")", "");
  add_matches(edits, source, "(?<![\\w.)\\]])((?=[\\w(])" OPERAND OPERATOR ")(?=[\\w(])", "");
  for (const char *open = source; (open = strchr(open, '(')); open++) {
    size_t at = (size_t)(open - source), start = at, close = skip_to(source, at + 1, "");
    while (start > 0 && (g_ascii_isalnum(source[start - 1]) || source[start - 1] == '_'))
      start--;
    for (size_t from = at + 1, to; from < close && source[close]; from = to + 1) {
      to = skip_to(source, from, ",");
      add_keeping(edits, start, close + 1, from + strspn(source + from, " "), to);
    }
  }
}

// Between tokens on different lines, all goes but a line break and the indentation. So does .loc.
static void find_ptx_comments(const char *source, GArray *edits) {
  PtxToken last = {.end = source};
  unsigned location_line = 0;
  for (PtxToken token = ptx_token_first(source);; token = ptx_token_next(token)) {
    if (ptx_token_is(token, ".loc") && token.line > last.line)
      location_line = token.line;
    if (token.line == location_line && token.kind != PTX_TOKEN_END)
      continue;
    const char *indentation = token.start;
    while (indentation > last.end && strchr(" \t", indentation[-1]))
      indentation--;
    if (token.line > last.line && indentation - last.end > 1)
      add(edits, (size_t)(last.end - source), (size_t)(indentation - source),
          last.line ? "\n" : "");
    if (token.kind == PTX_TOKEN_END)
      return;
    last = token;
  }
}

static size_t saving(const Edit *edit) {
  return edit->end - edit->start - (edit->keep_end - edit->keep);
}

static int larger_first(const void *a, const void *b) {
  return (saving(a) < saving(b)) - (saving(a) > saving(b));
}

GArray *edits_find(const char *source, EditKind kind, bool ptx) {
  GArray *edits = g_array_new(FALSE, FALSE, sizeof(Edit));
  if (kind == EDITS_COMMENTS && ptx)
    find_ptx_comments(source, edits);
  else if (kind == EDITS_COMMENTS)
    add_matches(edits, source,
                "\"(?:[^\"\\\\\\n]|\\\\.)*\"|(^[ \\t]*(?://.*)?\\n|[ \\t]*//.*|/\\*(?s:.*?)\\*/)",
                "");
  else if (kind == EDITS_CHUNKS)
    find_chunks(source, edits);
  else if (kind == EDITS_LINES)
    add_matches(edits, source, ptx ? "(.*\\n)" : "(.*\\n|.+)", "");
  else if (kind == EDITS_BLOCKS || (kind == EDITS_UNWRAP && !ptx))
    find_blocks(source, kind == EDITS_UNWRAP, edits);
  else if (kind == EDITS_VALUES && !ptx)
    add_matches(edits, source, "[^=!<>]= *(?!0;)([^;{}=]{2,});", "0");
  else if (!ptx)
    find_operands(source, edits);
  g_array_sort(edits, larger_first);
  return edits;
}

static int earlier_first(const void *a, const void *b) {
  const Edit *x = a, *y = b;
  return (x->start > y->start) - (x->start < y->start);
}

char *edits_apply(const char *source, const Edit *edits, guint count) {
  g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(Edit));
  g_autofree char *taken = g_malloc0(strlen(source) + 1);
  for (const Edit *edit = edits; edit < edits + count; edit++) {
    if (memchr(taken + edit->start, 1, edit->end - edit->start))
      continue;
    memset(taken + edit->start, 1, edit->end - edit->start);
    g_array_append_val(chosen, *edit);
  }
  g_array_sort(chosen, earlier_first);
  GString *text = g_string_new(NULL);
  size_t done = 0;
  for (guint i = 0; i < chosen->len; i++) {
    const Edit *edit = &g_array_index(chosen, Edit, i);
    g_string_append_len(text, source + done, (gssize)(edit->start - done));
    g_string_append_len(text, source + edit->keep, (gssize)(edit->keep_end - edit->keep));
    g_string_append(text, edit->text);
    done = edit->end;
  }
  return g_string_free(g_string_append(text, source + done), FALSE);
}
