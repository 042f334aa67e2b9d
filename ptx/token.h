// Splits PTX into tokens, skipping comments. It takes any text and allocates nothing, so it also
// serves where the PTX need not parse.
#pragma once

#include <stdbool.h>
#include <string.h>

typedef enum {
  PTX_TOKEN_END,
  PTX_TOKEN_WORD,     // add, %r1, $L__BB0_2
  PTX_TOKEN_DOTTED,   // .reg, .u32, .shared::cta, .2d
  PTX_TOKEN_NUMBER,   // 12, 0f3F800000, 1.5e-3
  PTX_TOKEN_STRING,   // With its quotes.
  PTX_TOKEN_SIGN,     // Any other character.
  PTX_TOKEN_UNCLOSED, // A comment or a string with no end, and all that follows it.
} PtxTokenKind;

typedef struct {
  PtxTokenKind kind;
  const char *start, *end; // In the text.
  unsigned line;           // From 1.
} PtxToken;

PtxToken ptx_token_first(const char *text);
PtxToken ptx_token_next(PtxToken token);
static inline bool ptx_token_is(PtxToken token, const char *text) {
  size_t length = (size_t)(token.end - token.start);
  return *token.start == *text && strncmp(token.start, text, length) == 0 && !text[length];
}
// The first token of the text that is `wanted`, or else its end.
PtxToken ptx_token_find(const char *text, const char *wanted);
