// Reads PTX just far enough to say which kinds of instruction feed which.
#include "harness/triage/key.h"

typedef struct {
  char *kind;
  GPtrArray *sources; // The Instructions that last wrote its operands.
  bool root, visited;
} Instruction;

static void instruction_free(void *data) {
  Instruction *instruction = data;
  g_free(instruction->kind);
  g_ptr_array_unref(instruction->sources);
  g_free(instruction);
}

// "min.s32" and "max.u32" are both "minmax.32": ptxas makes one instruction of them.
static char *kind_of(const char *opcode) {
  static const char *const merged[][2] = {{"min", "minmax"}, {"max", "minmax"}};
  g_auto(GStrv) parts = g_strsplit(opcode, ".", -1);
  GString *kind = g_string_new(parts[0]);
  for (size_t i = 0; i < G_N_ELEMENTS(merged); i++)
    if (g_str_equal(parts[0], merged[i][0]))
      g_string_assign(kind, merged[i][1]);
  for (char **part = parts + 1; *part; part++)
    if (strchr("subf", **part) && g_ascii_isdigit((*part)[1]))
      g_string_append_printf(kind, ".%s", *part + (**part != 'f'));
  return g_string_free(kind, FALSE);
}

static void read_statement(const char *text, GHashTable *writers, GPtrArray *instructions) {
  g_autoptr(GMatchInfo) match = NULL;
  g_autoptr(GRegex) form =
      g_regex_new("(?:@!?(\\S+)\\s+)?\\b([a-z][a-z0-9.]*)\\s+(\\{[^}]*\\}|[^,\\s]+)(?:,(.*))?$",
                  G_REGEX_DOTALL, 0, NULL);
  if (text[0] == '.' || !g_regex_match(form, text, G_REGEX_MATCH_ANCHORED, &match))
    return;
  g_autofree char *guard = g_match_info_fetch(match, 1), *opcode = g_match_info_fetch(match, 2);
  g_autofree char *targets = g_match_info_fetch(match, 3), *operands = g_match_info_fetch(match, 4);
  Instruction *instruction = g_new0(Instruction, 1);
  instruction->kind = kind_of(opcode);
  instruction->sources = g_ptr_array_new();
  instruction->root = g_str_has_prefix(opcode, "st.") || g_str_has_prefix(opcode, "bra");
  g_ptr_array_add(instructions, instruction);
  g_autofree char *read =
      g_strjoin(" ", guard, g_str_has_prefix(opcode, "ld.") ? NULL : operands, NULL);
  g_auto(GStrv) names = g_strsplit_set(read, " \t\n,{}!", -1);
  for (char **name = names; *name; name++)
    if (g_hash_table_contains(writers, *name))
      g_ptr_array_add(instruction->sources, g_hash_table_lookup(writers, *name));
  g_auto(GStrv) written = g_strsplit_set(targets, " \t,{}|", -1);
  for (char **name = written; *name && !instruction->root; name++)
    if (**name)
      g_hash_table_insert(writers, g_strdup(*name), instruction);
}

static bool is_plumbing(const Instruction *instruction) {
  return instruction->root || g_str_has_prefix(instruction->kind, "mov") ||
         g_str_has_prefix(instruction->kind, "ld.");
}

static void collect(Instruction *instruction, const char *user, GTree *edges) {
  if (!is_plumbing(instruction)) {
    g_tree_insert(edges, g_strconcat(instruction->kind, ">", user, NULL), NULL);
    user = instruction->kind;
    if (instruction->visited)
      return;
    instruction->visited = true;
  }
  for (unsigned i = 0; i < instruction->sources->len; i++)
    collect(instruction->sources->pdata[i], user, edges);
}

static int compare(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  return strcmp(a, b);
}

char *key_ptx_flow(const char *ptx) {
  // Comments, the heads of functions, labels and the braces of scopes end a statement too.
  g_auto(GStrv) statements = g_regex_split_simple(
      "\\s*(?://.*|^\\)|[$\\w]+:|;|(?<![\\w,] |\\w \\t)\\{(?!%)|(?<![\\w])\\})\\s*", ptx,
      G_REGEX_MULTILINE, 0);
  g_autoptr(GHashTable) writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) instructions = g_ptr_array_new_with_free_func(instruction_free);
  for (char **statement = statements; *statement; statement++)
    read_statement(*statement, writers, instructions);
  g_autoptr(GTree) edges = g_tree_new_full(compare, NULL, g_free, NULL);
  for (unsigned i = 0; i < instructions->len; i++) {
    Instruction *instruction = instructions->pdata[i];
    if (instruction->root)
      collect(instruction, g_str_has_prefix(instruction->kind, "bra") ? "bra" : "st", edges);
  }
  GString *out = g_string_new(NULL);
  for (GTreeNode *n = g_tree_node_first(edges); n; n = g_tree_node_next(n))
    g_string_append_printf(out, "%s%s", out->len ? " " : "", (char *)g_tree_node_key(n));
  return g_string_free(out, FALSE);
}
