// What the files of the parser share.
//
// The first failure is kept, and makes the current token PTX_TOKEN_END, so that every loop ends
// and no caller needs to check.
#pragma once

#include "ptx/module.h"
#include "ptx/token.h"

typedef struct PtxScope PtxScope;
struct PtxScope {
  PtxScope *outer;
  unsigned depth;
  // By name. Names are interned, so the tables compare addresses.
  GHashTable *variables, *ranges, *labels;
};

typedef struct {
  PtxModule *module;
  PtxToken token;
  unsigned previous_line; // Of the token before.
  PtxScope *scope;
  GHashTable *opcodes; // A PtxInstruction with no operands, by opcode.
  GString *buffer;
  GArray *items; // Of PtxOperand: those of the lists that are still open.
  GError *error;
  char *spare; // What is left of the module's last block.
  size_t spare_size;
} PtxParser;

void parser_fail(PtxParser *p, const char *format, ...) G_GNUC_PRINTF(2, 3);
void parser_fail_expecting(PtxParser *p, const char *what);
void parser_advance(PtxParser *p);

static inline bool parser_at(const PtxParser *p, const char *text) {
  return !p->error && ptx_token_is(p->token, text);
}

static inline bool parser_accept(PtxParser *p, const char *text) {
  if (!parser_at(p, text))
    return false;
  parser_advance(p);
  return true;
}

void parser_expect(PtxParser *p, const char *sign);
// The current token's text, interned. Fails unless it is of this kind.
const char *parser_take(PtxParser *p, PtxTokenKind kind, const char *what);
// The tokens from `first` up to the current one, without comments, interned.
const char *parser_text_since(PtxParser *p, PtxToken first);
// A copy that the module owns.
void *parser_keep(PtxParser *p, const void *data, size_t size);

guint64 parser_integer(PtxParser *p);
PtxOperand parser_operand(PtxParser *p, unsigned depth);
// Operands with commas between them, as items of `list`. Takes the closing sign too.
void parser_operands(PtxParser *p, const char *closing, unsigned depth, PtxOperand *list);
PtxOperand parser_name(PtxParser *p);
