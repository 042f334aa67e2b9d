// The tokens of PTX.
#include "ptx/token.h"
#include <glib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool is_word_character(char c) { return g_ascii_isalnum(c) || c == '_' || c == '$'; }

static const char *skip_word(const char *at) {
  while (is_word_character(*at))
    at++;
  return at;
}

// Stops at a comment that has no end.
static const char *skip_blanks(const char *at) {
  for (;;) {
    if (g_ascii_isspace(*at)) {
      at++;
    } else if (at[0] == '/' && at[1] == '/') {
      at += strcspn(at, "\n");
    } else if (at[0] == '/' && at[1] == '*') {
      const char *end = strstr(at + 2, "*/");
      if (!end)
        return at;
      at = end + 2;
    } else {
      return at;
    }
  }
}

static const char *skip_number(const char *start) {
  const char *at = skip_word(start);
  if (*at == '.')
    at = skip_word(at + 1);
  bool decimal = start[0] != '0' || !g_ascii_isalpha(start[1]);
  if (decimal && g_ascii_tolower(at[-1]) == 'e' && (*at == '+' || *at == '-'))
    at = skip_word(at + 1);
  return at;
}

// NULL if the line ends first.
static const char *skip_string(const char *start) {
  for (const char *at = start + 1; *at && *at != '\n'; at++) {
    if (*at == '"')
      return at + 1;
    if (*at == '\\' && at[1] && at[1] != '\n')
      at++;
  }
  return NULL;
}

PtxToken ptx_token_next(PtxToken token) {
  const char *at = skip_blanks(token.end);
  PtxToken next = {PTX_TOKEN_SIGN, at, at + 1, token.line};
  for (const char *blank = token.end; blank < at; blank++)
    next.line += *blank == '\n';
  if (!*at) {
    next.kind = PTX_TOKEN_END;
    next.end = at;
  } else if (g_ascii_isdigit(*at)) {
    next.kind = PTX_TOKEN_NUMBER;
    next.end = skip_number(at);
  } else if (is_word_character(*at) || (*at == '%' && is_word_character(at[1]))) {
    next.kind = PTX_TOKEN_WORD;
    next.end = skip_word(at + 1);
  } else if (*at == '.' && is_word_character(at[1])) {
    next.kind = PTX_TOKEN_DOTTED;
    next.end = skip_word(at + 1);
    while (next.end[0] == ':' && next.end[1] == ':')
      next.end = skip_word(next.end + 2);
  } else if (*at == '"' && skip_string(at)) {
    next.kind = PTX_TOKEN_STRING;
    next.end = skip_string(at);
  } else if (*at == '"' || (at[0] == '/' && at[1] == '*')) {
    next.kind = PTX_TOKEN_UNCLOSED;
    next.end = at + strlen(at);
  }
  return next;
}

PtxToken ptx_token_first(const char *text) {
  if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
    text += strlen(BYTE_ORDER_MARK);
  return ptx_token_next((PtxToken){.end = text, .line = 1});
}

PtxToken ptx_token_find(const char *text, const char *wanted) {
  PtxToken token = ptx_token_first(text);
  while (token.kind != PTX_TOKEN_END && !ptx_token_is(token, wanted))
    token = ptx_token_next(token);
  return token;
}
