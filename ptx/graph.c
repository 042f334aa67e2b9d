// Lists each register's writes, and searches backwards from a read for those that reach it.
#include "ptx/graph.h"

const PtxVariable ptx_carry = {.name = "carry", .space = PTX_REGISTER, .type = "pred", .lanes = 1};

struct PtxGraph {
  const PtxFunction *function;
  GHashTable *writes;  // By register: a GPtrArray of statements.
  GHashTable *read;    // The set of registers that are read.
  GHashTable *jumps;   // By label: a GPtrArray of the branches to it.
  GPtrArray *indirect; // The branches through a table, which are taken to reach any label.
};

unsigned ptx_result_count(const PtxInstruction *instruction) {
  if (!instruction->count || instruction->operands[0].kind == PTX_ADDRESS)
    return 0;
  if (ptx_is_one_of(instruction, "call"))
    return instruction->operands[0].kind == PTX_LIST;
  if (ptx_is_one_of(instruction, "bar barrier"))
    return ptx_has_modifier(instruction, "red");
  if (ptx_has_modifier(instruction, "dealloc"))
    return 0;
  return !ptx_is_one_of(instruction, "bra brx nanosleep pmevent setmaxnreg stackrestore");
}

static void add_to_list(GHashTable *lists, const void *key, const PtxStatement *statement) {
  GPtrArray *list = g_hash_table_lookup(lists, key);
  if (!list) {
    list = g_ptr_array_new();
    g_hash_table_insert(lists, (void *)key, list);
  }
  if (!list->len || list->pdata[list->len - 1] != statement)
    g_ptr_array_add(list, (void *)statement);
}

static void add_instruction(PtxGraph *graph, const PtxStatement *statement) {
  const PtxInstruction *instruction = &statement->instruction;
  unsigned results = ptx_result_count(instruction);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  ptx_collect_names(instruction->operands, results, names);
  unsigned written = names->len;
  for (unsigned i = results; i < instruction->count; i++)
    ptx_collect_names(&instruction->operands[i], 1, names);
  if (instruction->guard)
    g_ptr_array_add(names, instruction->guard);
  for (unsigned i = 0; i < names->len; i++) {
    const PtxOperand *name = names->pdata[i];
    if (name->label && ptx_is_one_of(instruction, "bra"))
      add_to_list(graph->jumps, name->label, statement);
    else if (ptx_register(name) && i < written)
      add_to_list(graph->writes, name->variable, statement);
    else if (ptx_register(name))
      g_hash_table_add(graph->read, (void *)name->variable);
  }
  if (ptx_has_modifier(instruction, "cc"))
    add_to_list(graph->writes, &ptx_carry, statement);
  if (ptx_is_one_of(instruction, "brx"))
    g_ptr_array_add(graph->indirect, (void *)statement);
}

PtxGraph *ptx_graph_new(const PtxFunction *function) {
  PtxGraph *graph = g_new(PtxGraph, 1);
  GDestroyNotify free_list = (GDestroyNotify)g_ptr_array_unref;
  *graph = (PtxGraph){function, g_hash_table_new_full(NULL, NULL, NULL, free_list),
                      g_hash_table_new(NULL, NULL),
                      g_hash_table_new_full(NULL, NULL, NULL, free_list), g_ptr_array_new()};
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_INSTRUCTION)
      add_instruction(graph, statement);
  }
  return graph;
}

void ptx_graph_free(PtxGraph *graph) {
  if (!graph)
    return;
  g_hash_table_unref(graph->writes);
  g_hash_table_unref(graph->read);
  g_hash_table_unref(graph->jumps);
  g_ptr_array_unref(graph->indirect);
  g_free(graph);
}

static bool falls_through(const PtxStatement *statement) {
  return statement->kind != PTX_INSTRUCTION || statement->instruction.guard ||
         !ptx_is_one_of(&statement->instruction, "bra brx ret exit trap");
}

// Appends the statements that can run just before this one.
static void add_predecessors(const PtxGraph *graph, const PtxStatement *statement,
                             GPtrArray *list) {
  void **body = graph->function->body->pdata;
  if (statement->index > 0 && falls_through(body[statement->index - 1]))
    g_ptr_array_add(list, body[statement->index - 1]);
  if (statement->kind != PTX_LABEL)
    return;
  GPtrArray *jumps = g_hash_table_lookup(graph->jumps, statement);
  if (jumps)
    g_ptr_array_extend(list, jumps, NULL, NULL);
  g_ptr_array_extend(list, graph->indirect, NULL, NULL);
}

GPtrArray *ptx_graph_writers(const PtxGraph *graph, const PtxStatement *reader,
                             const PtxVariable *reg) {
  enum { WRITES = 1, REACHED = 2 };
  GPtrArray *writes = g_hash_table_lookup(graph->writes, reg), *found = g_ptr_array_new();
  if (!writes)
    return found;
  if (writes->len == 1) {
    g_ptr_array_add(found, writes->pdata[0]);
    return found;
  }
  g_autofree guint8 *marks = g_malloc0(graph->function->body->len);
  for (unsigned i = 0; i < writes->len; i++)
    marks[((PtxStatement *)writes->pdata[i])->index] = WRITES;
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  add_predecessors(graph, reader, pending);
  while (pending->len) {
    const PtxStatement *statement = g_ptr_array_steal_index(pending, pending->len - 1);
    guint8 mark = marks[statement->index];
    marks[statement->index] |= REACHED;
    // A write that is guarded, or that may be to one lane of a vector, lets earlier ones through.
    bool hides_earlier = (mark & WRITES) && !statement->instruction.guard && reg->lanes == 1;
    if (!(mark & REACHED) && !hides_earlier)
      add_predecessors(graph, statement, pending);
  }
  for (unsigned i = 0; i < writes->len; i++)
    if (marks[((PtxStatement *)writes->pdata[i])->index] & REACHED)
      g_ptr_array_add(found, writes->pdata[i]);
  return found;
}

bool ptx_graph_is_used(const PtxGraph *graph, const PtxInstruction *instruction) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  ptx_collect_names(instruction->operands, ptx_result_count(instruction), names);
  for (unsigned i = 0; i < names->len; i++) {
    const PtxVariable *reg = ptx_register(names->pdata[i]);
    if (g_hash_table_contains(graph->read, reg))
      return true;
    if (reg && g_ptr_array_find(graph->function->results, reg, NULL))
      return true;
  }
  return false;
}

bool ptx_graph_reads_unwritten(const PtxGraph *graph) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, graph->read);
  for (void *reg; g_hash_table_iter_next(&each, &reg, NULL);)
    if (!g_hash_table_contains(graph->writes, reg) &&
        !g_ptr_array_find(graph->function->params, reg, NULL))
      return true;
  return false;
}
