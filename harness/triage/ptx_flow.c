// Reads PTX just far enough to say which kinds of instruction feed which.
#include "harness/triage/ptx_flow.h"
#include "harness/base/words.h"
#include <stdbool.h>

typedef struct {
  char *kind;         // NULL for one that only moves a value.
  GPtrArray *sources; // The Instructions that give its operands.
  const void *passed; // For a move: the user that it was last followed for. Moves can form a ring.
  bool root, varies, visited;
  bool takes_constant;
  bool real, narrows; // It gives a float; it stores part of a register.
} Instruction;

typedef struct {
  GRegex *form;
  GHashTable *values; // By register: a move from all that write it.
  GPtrArray *instructions;
  GPtrArray *pairs, *kinds, *uses;
  bool in_kernel;
} Reader;

static void instruction_free(void *data) {
  Instruction *instruction = data;
  g_free(instruction->kind);
  g_ptr_array_unref(instruction->sources);
  g_free(instruction);
}

// Instructions that ptxas makes into one and the same.
static const char *family_of(const char *name) {
  static const char *const families[][2] = {{"min", "minmax"}, {"max", "minmax"}, {"sub", "add"},
                                            {"and", "logic"},  {"or", "logic"},   {"xor", "logic"},
                                            {"lop3", "logic"}, {"setp", "set"}};
  for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
    if (g_str_equal(name, families[i][0]))
      return families[i][1];
  return name;
}

static bool is_type(const char *part) {
  return g_regex_match_simple("^(b?f|[sub])[0-9]", part, 0, 0);
}

// Without signedness, and with only the modifiers that make it another operation. A conversion
// between integers goes by its narrower side, and so does a store of part of a register. One that
// saturates has no width, and nor has arithmetic on floats and doubles.
static char *kind_of(char *const *parts) {
  static const char *const kept[] = {"sat", "hi", "wide", "cc", NULL};
  bool converts = g_str_equal(parts[0], "cvt") || g_str_equal(parts[0], "st");
  GString *kind = g_string_new(converts ? "cvt" : family_of(parts[0]));
  const char *width = NULL;
  for (char *const *part = parts + 1; *part; part++)
    if (!converts && (g_str_equal(*part, "f32") || g_str_equal(*part, "f64")))
      g_string_append(kind, ".float");
    else if (g_strv_contains(kept, *part) || (is_type(*part) && strchr(*part, 'f')))
      g_string_append_printf(kind, ".%s", *part);
    else if (is_type(*part) &&
             (!width || g_ascii_strtoll(*part + 1, NULL, 10) < g_ascii_strtoll(width, NULL, 10)))
      width = *part + 1;
  if (width && !g_str_equal(kind->str, "cvt.sat"))
    g_string_append_printf(kind, ".%s", width);
  return g_string_free(kind, FALSE);
}

static Instruction *add_instruction(Reader *r, char *kind) {
  Instruction *instruction =
      g_memdup2(&(Instruction){kind, .sources = g_ptr_array_new()}, sizeof *instruction);
  g_ptr_array_add(r->instructions, instruction);
  return instruction;
}

// A front end writes a %register twice only where paths join, so any write may reach any read.
// Inline assembly uses its own names over again, and there the last write holds.
static void write_register(Reader *r, const char *name, Instruction *writer) {
  Instruction *value = *name == '%' ? g_hash_table_lookup(r->values, name) : NULL;
  if (!value) {
    value = add_instruction(r, NULL);
    g_hash_table_insert(r->values, g_strdup(name), value);
  }
  g_ptr_array_add(value->sources, writer);
  value->varies |= writer->varies;
}

static void read_operands(Reader *r, Instruction *instruction, const char *operands) {
  g_auto(GStrv) names = g_strsplit_set(operands, " \t\n,{}!", -1);
  for (char **name = names; *name; name++) {
    Instruction *source = g_hash_table_lookup(r->values, *name);
    if (source)
      g_ptr_array_add(instruction->sources, source);
    instruction->varies |= source ? source->varies : **name == '%';
    instruction->takes_constant |=
        source ? !source->varies : g_ascii_isdigit((*name)[**name == '-']);
  }
}

#define NARROW_STORE "\\.[sub](8\\s.*,\\s*%|16\\s.*,\\s*%(?!rs)|32\\s.*,\\s*%[rf]d)"

static void read_statement(Reader *r, const char *text) {
  g_autoptr(GMatchInfo) match = NULL;
  if (strstr(text, ".entry") || strstr(text, ".func")) {
    r->in_kernel = strstr(text, ".entry");
    g_hash_table_remove_all(r->values);
  }
  if (!g_regex_match(r->form, text, 0, &match))
    return;
  g_autofree char *guard = g_match_info_fetch(match, 1), *opcode = g_match_info_fetch(match, 2);
  g_autofree char *targets = g_match_info_fetch(match, 3), *operands = g_match_info_fetch(match, 4);
  g_auto(GStrv) parts = g_strsplit(opcode, ".", -1);
  bool load = g_str_equal(parts[0], "ld"), store = g_str_equal(parts[0], "st");
  Instruction *instruction = add_instruction(r, kind_of(parts));
  instruction->varies = load;
  instruction->root = store || g_regex_match_simple("^(bra|brx|red|atom)\\b", opcode, 0, 0);
  instruction->real = g_regex_match_simple("^(?!setp)[a-z]+(\\.[a-z]+)*\\.b?f\\d", opcode, 0, 0);
  instruction->narrows = store && g_regex_match_simple(NARROW_STORE, text, 0, 0);
  if (load || g_str_equal(parts[0], "mov") || (store && !instruction->narrows))
    g_clear_pointer(&instruction->kind, g_free);
  if (g_regex_match_simple("^(ld|st)\\.(local|shared)", opcode, 0, 0)) {
    g_free(instruction->kind);
    instruction->kind = g_strjoin(".", parts[0], parts[1], NULL);
  }
  if (g_regex_match_simple("\\bld\\.param\\.[sub](8|16)\\s.*_param_", text, 0, 0))
    instruction->kind = g_strdup(r->in_kernel ? "parameter.narrow" : "argument.narrow");
  read_operands(r, instruction, guard);
  read_operands(r, instruction, operands && !load ? operands : "");
  if (g_regex_match_simple("^(add|sub|mad)c\\.", opcode, 0, 0))
    read_operands(r, instruction, "carry");
  if (g_strv_contains((const char *const *)parts, "cc"))
    write_register(r, "carry", instruction);
  g_auto(GStrv) written = g_strsplit_set(targets, " \t,{}|", -1);
  for (char **name = written; *name && !store; name++)
    if (**name)
      write_register(r, *name, instruction);
}

// `user` is the nearest instruction downstream that does more than move. Work on constants alone
// is only another way to write a constant, unless it is all there is.
static void collect(Reader *r, Instruction *instruction, const Instruction *user) {
  if (instruction->kind) {
    if (user && user->varies && !instruction->varies)
      return;
    if (user && user->narrows && instruction->real) { // Only its type counts, as its bits are used.
      g_ptr_array_add(r->pairs, g_strdup("float>st"));
      return;
    }
    g_ptr_array_add(user ? r->pairs : r->kinds,
                    g_strjoin(">", instruction->kind, user ? user->kind : NULL, NULL));
    if (instruction->visited)
      return;
    instruction->visited = true;
    g_ptr_array_add(r->uses,
                    g_strconcat(instruction->takes_constant ? "#" : "", instruction->kind, NULL));
    user = instruction;
  } else {
    const void *goal = user ? (const void *)user : r;
    if (instruction->passed == goal)
      return;
    instruction->passed = goal;
  }
  for (unsigned i = 0; i < instruction->sources->len; i++)
    collect(r, instruction->sources->pdata[i], user);
}

static char *describe(const char *ptx, bool constants) {
  // Comments, the heads of functions, labels and the braces of scopes end a statement too.
  g_auto(GStrv) statements = g_regex_split_simple(
      "//.*|^\\)|[$\\w]+:(?!:)|;|\\{(?=\\s|\\.reg|[a-z][a-z0-9.]* )|(?<![\\w])\\}", ptx,
      G_REGEX_MULTILINE, 0);
  g_autoptr(GRegex) form = g_regex_new(
      "^\\s*(?:@!?(\\S+)\\s+)?([a-z][a-z0-9.:]*)\\s+(\\{[^}]*\\}|[^,\\s]+)\\s*(?:,(.*))?$",
      G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) instructions = g_ptr_array_new_with_free_func(instruction_free);
  g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) kinds = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) uses = g_ptr_array_new_with_free_func(g_free);
  Reader reader = {form, values, instructions, pairs, kinds, uses, false};
  for (char **statement = statements; *statement; statement++)
    read_statement(&reader, *statement);
  for (unsigned i = 0; i < instructions->len; i++)
    if (((Instruction *)instructions->pdata[i])->root)
      collect(&reader, instructions->pdata[i], NULL);
  return words_join_set(constants ? uses : pairs->len ? pairs : kinds);
}

char *ptx_flow(const char *ptx) { return describe(ptx, false); }

char *ptx_constants(const char *ptx) { return describe(ptx, true); }
