// Makes an edit while printing, and then parses the text again and sweeps it.
#include "ptx/shrink.h"
#include "ptx/graph.h"
#include "ptx/inspect.h"
#include "ptx/kernel.h"

static bool has_effect(const PtxInstruction *instruction) {
  return !ptx_result_count(instruction) || ptx_is_one_of(instruction, "atom call mbarrier");
}

static bool can_delete(const PtxInstruction *instruction) {
  return has_effect(instruction) && (instruction->guard || !ptx_is_one_of(instruction, "ret"));
}

// The register that the instruction does no more than compute, or NULL.
static const PtxVariable *plain_result(const PtxInstruction *instruction) {
  if (has_effect(instruction) || ptx_has_modifier(instruction, "cc"))
    return NULL;
  const PtxOperand *result = &instruction->operands[0];
  if (result->kind == PTX_VECTOR && result->count == 1)
    result = &result->items[0];
  const PtxVariable *reg = ptx_register(result);
  return reg && reg->lanes == 1 ? reg : NULL;
}

static GPtrArray *list_instructions(const PtxModule *module) {
  GPtrArray *all = g_ptr_array_new();
  for (unsigned i = 0; i < module->functions->len; i++) {
    const GPtrArray *body = ((const PtxFunction *)module->functions->pdata[i])->body;
    for (unsigned k = 0; k < body->len; k++)
      if (((const PtxStatement *)body->pdata[k])->kind == PTX_INSTRUCTION)
        g_ptr_array_add(all, body->pdata[k]);
  }
  return all;
}

// Listing edits

static void list_deletions(const GPtrArray *instructions, GArray *edits) {
  unsigned count = 0;
  for (unsigned i = 0; i < instructions->len; i++)
    count += can_delete(&((const PtxStatement *)instructions->pdata[i])->instruction);
  for (unsigned size = (count + 1) / 2; size > 0; size /= 2)
    for (unsigned first = 0; first < count; first += size)
      g_array_append_val(edits, ((PtxEdit){PTX_DELETE_EFFECTS, first, size, NULL, 0}));
}

// 64 bits mostly hold an address. Losing that costs a fault, and its base is the first operand.
static bool is_wide(const PtxVariable *reg) { return ptx_type_bits(reg->type) == 64; }

static void list_bypasses(const PtxStatement *statement, const PtxVariable *result, GArray *edits) {
  const PtxInstruction *instruction = &statement->instruction;
  for (unsigned i = 1; i < instruction->count; i++) {
    const PtxVariable *from = ptx_register(&instruction->operands[i]);
    if (from && from != result && ptx_type_bits(from->type) == ptx_type_bits(result->type))
      g_array_append_val(edits, ((PtxEdit){PTX_BYPASS, .statement = statement, .choice = i}));
  }
}

static void list_constants(const PtxStatement *statement, const PtxVariable *result,
                           GArray *edits) {
  const PtxInstruction *instruction = &statement->instruction;
  bool is_constant = ptx_is_one_of(instruction, "mov") && instruction->operands[1].kind != PTX_NAME;
  if (is_constant || (is_wide(result) && ptx_is_one_of(instruction, "add cvta ld mad mov")))
    return;
  for (unsigned value = 0; value <= !is_wide(result); value++)
    g_array_append_val(edits, ((PtxEdit){PTX_CONSTANT, .statement = statement, .choice = value}));
}

GArray *ptx_list_edits(const PtxModule *module, PtxEditKind kind) {
  GArray *edits = g_array_new(FALSE, FALSE, sizeof(PtxEdit));
  g_autoptr(GPtrArray) instructions = list_instructions(module);
  if (kind == PTX_DELETE_EFFECTS) {
    list_deletions(instructions, edits);
    return edits;
  }
  for (unsigned i = instructions->len; i-- > 0;) {
    const PtxStatement *statement = instructions->pdata[i];
    const PtxVariable *result = plain_result(&statement->instruction);
    if (!result || statement->instruction.count < 2)
      continue;
    if (kind == PTX_BYPASS)
      list_bypasses(statement, result, edits);
    else
      list_constants(statement, result, edits);
  }
  return edits;
}

// Editing

typedef struct {
  const PtxEdit *edit;
  unsigned effects; // So far.
} Editor;

static void print_move(GString *out, const PtxVariable *to, const char *from) {
  if (ptx_type_bits(to->type))
    g_string_append_printf(out, "  mov.b%u %s, %s;\n", ptx_type_bits(to->type), to->name, from);
  else
    g_string_append_printf(out, "  mov.pred %s, %s;\n", to->name, from);
}

static void print_edited(GString *out, const PtxStatement *statement, void *data) {
  Editor *editor = data;
  const PtxEdit *edit = editor->edit;
  const PtxInstruction *instruction = &statement->instruction;
  if (statement->kind == PTX_INSTRUCTION && can_delete(instruction)) {
    if (editor->effects++ - edit->first < edit->size)
      return;
  }
  if (statement != edit->statement)
    ptx_print_statement(out, statement);
  else if (edit->kind == PTX_BYPASS)
    print_move(out, plain_result(instruction), instruction->operands[edit->choice].text);
  else
    print_move(out, plain_result(instruction), edit->choice ? "1" : "0");
}

// Sweeping

typedef struct {
  GHashTable *dead; // Statements.
  GHashTable *used; // Variables and labels.
} Sweep;

static GPtrArray *names_in(const PtxInstruction *instruction) {
  GPtrArray *names = g_ptr_array_new();
  ptx_collect_names(instruction->operands, instruction->count, names);
  if (instruction->guard)
    ptx_collect_names(instruction->guard, 1, names);
  return names;
}

// Marks the slice of each instruction with an effect, and leaves the others dead.
static void sweep_function(const PtxFunction *function, Sweep *sweep) {
  g_autoptr(PtxGraph) graph = ptx_graph_new(function);
  g_autoptr(GPtrArray) live = g_ptr_array_new();
  for (unsigned i = 0; i < function->body->len; i++) {
    PtxStatement *statement = function->body->pdata[i];
    if (statement->kind != PTX_INSTRUCTION)
      continue;
    if (has_effect(&statement->instruction) || ptx_has_modifier(&statement->instruction, "cc"))
      g_ptr_array_add(live, statement);
    else
      g_hash_table_add(sweep->dead, statement);
  }
  for (unsigned i = 0; i < live->len; i++) {
    const PtxStatement *reader = live->pdata[i];
    g_autoptr(GPtrArray) names = names_in(&reader->instruction);
    for (unsigned k = 0; k < names->len; k++) {
      const PtxOperand *name = names->pdata[k];
      g_hash_table_add(sweep->used, (void *)name->variable);
      g_hash_table_add(sweep->used, (void *)name->label);
      if (!ptx_register(name))
        continue;
      g_autoptr(GPtrArray) writers = ptx_graph_writers(graph, reader, name->variable);
      for (unsigned w = 0; w < writers->len; w++)
        if (g_hash_table_remove(sweep->dead, writers->pdata[w]))
          g_ptr_array_add(live, writers->pdata[w]);
    }
  }
}

static bool is_needed(const Sweep *sweep, const PtxStatement *statement) {
  if (statement->kind == PTX_INSTRUCTION)
    return !g_hash_table_contains(sweep->dead, statement);
  if (statement->kind == PTX_LABEL)
    return g_hash_table_contains(sweep->used, statement);
  if (statement->kind != PTX_DECLARATION || statement->depth == 0)
    return true;
  for (const PtxVariable *variable = statement->variable; variable;
       variable = variable->next_member)
    if (g_hash_table_contains(sweep->used, variable))
      return true;
  return false;
}

static void print_live(GString *out, const PtxStatement *statement, void *sweep) {
  if (is_needed(sweep, statement))
    ptx_print_statement(out, statement);
}

// Copies

static unsigned count_writers(const GPtrArray *instructions, const PtxVariable *reg) {
  unsigned count = 0;
  for (unsigned i = 0; i < instructions->len; i++) {
    const PtxInstruction *instruction =
        &((const PtxStatement *)instructions->pdata[i])->instruction;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    ptx_collect_names(instruction->operands, ptx_result_count(instruction), names);
    for (unsigned k = 0; k < names->len; k++)
      count += ((const PtxOperand *)names->pdata[k])->variable == reg;
  }
  return count;
}

// Where each is written once, a bypassed register can go altogether. Otherwise NULL.
static char *without_register(const PtxModule *module, const PtxEdit *edit) {
  g_autoptr(GPtrArray) instructions = list_instructions(module);
  const PtxInstruction *instruction = &edit->statement->instruction;
  const PtxVariable *gone = plain_result(instruction);
  const PtxVariable *kept = ptx_register(&instruction->operands[edit->choice]);
  if (module->functions->len > 1 || *gone->name != '%' || count_writers(instructions, gone) != 1 ||
      count_writers(instructions, kept) != 1)
    return NULL;
  g_autofree char *edited = ptx_print(module, print_edited, &(Editor){edit, 0});
  g_autoptr(GString) move = g_string_new(NULL), text = g_string_new(edited);
  print_move(move, gone, kept->name);
  g_string_replace(text, move->str, "", 1);
  g_autofree char *escaped = g_regex_escape_string(gone->name, -1);
  g_autofree char *pattern =
      g_strdup_printf("(?m)^ *\\.reg .*(*SKIP)(*FAIL)|%s(?![\\w$])", escaped);
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  return g_regex_replace_literal(regex, text->str, -1, 0, kept->name, 0, NULL);
}

char *ptx_shrink(const PtxModule *module, const char *kernel, const PtxEdit *edit) {
  g_autofree char *text = NULL;
  if (edit && edit->kind == PTX_BYPASS)
    text = without_register(module, edit);
  if (!text)
    text = ptx_print(module, edit ? print_edited : NULL, &(Editor){edit, 0});
  g_autoptr(PtxModule) edited = ptx_parse(text, NULL);
  if (!edited)
    return NULL;
  g_autoptr(GHashTable) dead = g_hash_table_new(NULL, NULL), used = g_hash_table_new(NULL, NULL);
  Sweep sweep = {dead, used};
  for (unsigned i = 0; i < edited->functions->len; i++)
    sweep_function(edited->functions->pdata[i], &sweep);
  g_autofree char *live = ptx_print(edited, print_live, &sweep);
  g_autoptr(PtxModule) swept = ptx_parse(live, NULL);
  if (!swept || ptx_reads_unwritten(live))
    return NULL;
  return ptx_isolate(swept, kernel);
}
