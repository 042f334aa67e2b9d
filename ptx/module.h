// PTX as data: the parser and the printer.
//
//   .visible .entry k(.param .u64 out)   a function, with one parameter
//   {
//     .reg .b32 %r<3>;                   a declaration
//     .loc 1 7 3                         a source location
//   again:                               a label
//     @!p ld.global.u32 %r1, [at+4];     an instruction: a guard, a name, modifiers and operands
//   }
//
// The parser knows the grammar and not the instruction set, so it keeps instructions and directives
// that it has never seen, and leaves types for the assembler to check. Every name is resolved, by
// scope, to its declaration or its label. Comments are dropped. Modules may follow one another in
// one text.
//
// A module owns all that it points to, and does not need the text that it came from.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PTX_MAX_BYTES (128 << 20)
#define PTX_MAX_NESTING 100 // Of scopes, and of the brackets in an operand.

// The message is "line 12: " and the cause. The caller knows the file.
#define PTX_ERROR (ptx_error_quark())
GQuark ptx_error_quark(void);

typedef struct PtxOperand PtxOperand;
typedef struct PtxStatement PtxStatement;
typedef struct PtxVariable PtxVariable;

typedef enum {
  PTX_REGISTER,
  PTX_PARAM,
  PTX_LOCAL,
  PTX_SHARED,
  PTX_CONST,
  PTX_GLOBAL,
  PTX_TEXTURE,
  PTX_SPACE_COUNT
} PtxSpace;

// There is one for each variable, so they can be compared by address.
struct PtxVariable {
  const char *name;
  const char *qualifiers; // All before the name: ".extern .shared .align 16 .b8".
  const char *dimensions; // "[4][2]", "[]" or "".
  PtxSpace space;
  const char *type; // "u32", "pred", or "" if none is given.
  unsigned lanes;   // 4 for .v4, and 1 for a scalar.
  guint64 size;     // In bytes. 0 for an array that is declared with no length.
  guint64 align;    // In bytes, as declared or else by its type.
  bool external, pointer;
  const PtxOperand *initial; // Or NULL.
  // %r<3> is one variable, named "%r", with a range of 3. Each of %r0 to %r2 that is used is a
  // variable too, with no range. `next_member` leads from the first through all of those.
  bool is_range;
  guint64 range;
  PtxVariable *next_member;
};

typedef enum {
  PTX_NAME,       // %r1, !p, %tid.x, table+4
  PTX_INTEGER,    // -1, 0xffU
  PTX_FLOAT,      // 0f3F800000, 1.5
  PTX_ADDRESS,    // [items]
  PTX_VECTOR,     // {items}
  PTX_LIST,       // (items)
  PTX_PAIR,       // item|item
  PTX_EXPRESSION, // Anything else, such as generic(table)+4. Its items are the names in it.
} PtxOperandKind;

struct PtxOperand {
  PtxOperandKind kind;
  unsigned count; // Of items.
  PtxOperand *items;
  const char *text;     // The name alone, the number or the expression. Otherwise "".
  const char *selector; // After a name: ".x", ".b0" or "".
  gint64 value;         // Of an integer, or the offset after a name.
  bool has_offset;      // Even +0 changes what ptxas makes at -O0.
  bool negated;         // A name after !.
  // What a name stands for. Both are NULL for a special register or a function.
  const PtxVariable *variable;
  const PtxStatement *label;
};

typedef struct {
  const char *opcode;           // "ld.global.u32"
  const char *name;             // "ld"
  const char *const *modifiers; // "global", "u32", NULL
  PtxOperand *guard;            // Or NULL.
  PtxOperand *operands;
  unsigned count;
} PtxInstruction;

// A performance directive in a function's head, such as `.reqntid 128, 1, 1`.
typedef struct {
  const char *name;      // ".reqntid"
  const char *arguments; // "128, 1, 1"
} PtxAttribute;

typedef struct {
  const char *name;
  const char *qualifiers; // ".visible .entry"
  bool is_kernel;
  GPtrArray *results, *params; // Of PtxVariable.
  GPtrArray *attributes;       // Of PtxAttribute.
  GPtrArray *body;             // Of PtxStatement, without the outer braces. Empty for a prototype.
  bool is_defined;
} PtxFunction;

typedef enum {
  PTX_INSTRUCTION,
  PTX_DECLARATION, // Of one variable: `.reg .b32 a, b;` is two statements.
  PTX_LABEL,
  PTX_LOCATION,
  PTX_DIRECTIVE, // Any other, whole: .version, .pragma, .section and its contents.
  PTX_OPEN,      // The braces of a scope in a function.
  PTX_CLOSE,
  PTX_FUNCTION,
} PtxStatementKind;

struct PtxStatement {
  PtxStatementKind kind;
  unsigned line;  // In the text.
  unsigned index; // In its function's body, or among the module's statements.
  unsigned depth; // 0 outside functions, and 1 in a function's outermost scope.
  union {
    PtxInstruction instruction;
    const PtxVariable *variable;
    const PtxFunction *function;
    const char *text; // A label's name, or a directive.
    struct {
      unsigned file, line, column;
      const char *inlining; // ", function_name f, inlined_at 1 9 3" or "".
    } location;
  };
};

typedef struct {
  GPtrArray *statements; // Of PtxStatement: those outside functions, and the functions.
  GPtrArray *functions;  // Of PtxFunction: those that it defines.
  GPtrArray *blocks, *arrays;
  GStringChunk *strings;
} PtxModule;

PtxModule *ptx_parse(const char *text, GError **error);
void ptx_module_free(PtxModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtxModule, ptx_module_free)

// Appends what is to stand for a statement, which is ptx_print_statement's text to keep it. For a
// function that is its head and opening brace; its body follows, statement by statement.
typedef void PtxPrinter(GString *out, const PtxStatement *statement, void *data);
// PTX that assembles to the same code, if `printer` is NULL.
char *ptx_print(const PtxModule *module, PtxPrinter *printer, void *data);
void ptx_print_statement(GString *out, const PtxStatement *statement);

// "shared" also finds .shared::cta.
bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier);
// Whether its name is among these, which have a space between them: "add sub".
bool ptx_is_one_of(const PtxInstruction *instruction, const char *names);
// 32 for "u32" and "f16x2". 0 for "pred", and for a word that is no type.
unsigned ptx_type_bits(const char *type);
bool ptx_type_is_float(const char *type);
// The register that the operand names, or NULL.
const PtxVariable *ptx_register(const PtxOperand *operand);
// Appends each PTX_NAME in the operands, however deep, to `names`.
void ptx_collect_names(const PtxOperand *operands, unsigned count, GPtrArray *names);
