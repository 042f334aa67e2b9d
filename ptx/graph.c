// Lists each register's writes, and searches backwards from a read for those that reach it.
#include "ptx/graph.h"

const PtxVariable ptx_carry = {.name = "carry", .space = PTX_REGISTER, .type = "pred", .lanes = 1};

typedef enum { USE_WRITE, USE_READ, USE_JUMP, USE_COUNT } UseKind;

// The statements that use one register or label.
typedef struct {
  const void *subject;
  PtxStatements lists[USE_COUNT];
} Uses;

// One of those, before the lists have their room.
typedef struct {
  const PtxStatement *statement;
  unsigned subject;
  UseKind kind;
} Use;

struct PtxGraph {
  const PtxFunction *function;
  GHashTable *numbers;       // By register or label: 1 more than its place in `uses`.
  GArray *uses;              // Of Uses.
  const PtxStatement **room; // For all their lists.
  GPtrArray *indirect;       // The branches through a table, which are taken to reach any label.
};

unsigned ptx_result_count(const PtxInstruction *instruction) {
  if (!instruction->count || instruction->operands[0].kind == PTX_ADDRESS)
    return 0;
  // This saves most instructions the tests below, which find no other with several operands.
  char letter = *instruction->name;
  if (instruction->count > 1 && letter != 'b' && letter != 'c' && letter != 't')
    return 1;
  if (ptx_is_one_of(instruction, "call"))
    return instruction->operands[0].kind == PTX_LIST;
  if (ptx_is_one_of(instruction, "bar barrier"))
    return ptx_has_modifier(instruction, "red");
  if (ptx_has_modifier(instruction, "dealloc"))
    return 0;
  return !ptx_is_one_of(instruction, "bra brx nanosleep pmevent setmaxnreg stackrestore");
}

static void add_use(PtxGraph *graph, GArray *all, const void *subject, UseKind kind,
                    const PtxStatement *statement) {
  unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(graph->numbers, subject));
  if (!number) {
    const Uses uses = {.subject = subject};
    g_array_append_val(graph->uses, uses);
    number = graph->uses->len;
    g_hash_table_insert(graph->numbers, (void *)subject, GUINT_TO_POINTER(number));
  }
  g_array_index(graph->uses, Uses, number - 1).lists[kind].count++;
  const Use use = {statement, number - 1, kind};
  g_array_append_val(all, use);
}

static void add_operands(PtxGraph *graph, GArray *all, const PtxOperand *operands, unsigned count,
                         UseKind kind, const PtxStatement *statement) {
  for (unsigned i = 0; i < count; i++) {
    const PtxOperand *operand = &operands[i];
    if (operand->label && ptx_is_one_of(&statement->instruction, "bra"))
      add_use(graph, all, operand->label, USE_JUMP, statement);
    else if (ptx_register(operand))
      add_use(graph, all, operand->variable, kind, statement);
    add_operands(graph, all, operand->items, operand->count, kind, statement);
  }
}

static void add_instruction(PtxGraph *graph, GArray *all, const PtxStatement *statement) {
  const PtxInstruction *instruction = &statement->instruction;
  unsigned results = ptx_result_count(instruction);
  for (unsigned i = 0; i < instruction->count; i++)
    add_operands(graph, all, &instruction->operands[i], 1, i < results ? USE_WRITE : USE_READ,
                 statement);
  if (instruction->guard)
    add_operands(graph, all, instruction->guard, 1, USE_READ, statement);
  if (ptx_has_modifier(instruction, "cc"))
    add_use(graph, all, &ptx_carry, USE_WRITE, statement);
  if (ptx_is_one_of(instruction, "brx"))
    g_ptr_array_add(graph->indirect, (void *)statement);
}

// The lists have been counted. They share one allocation, since a function has many short ones.
static void fill_lists(PtxGraph *graph, const GArray *all) {
  const PtxStatement **next = graph->room = g_new(const PtxStatement *, all->len + 1);
  for (unsigned i = 0; i < graph->uses->len; i++) {
    PtxStatements *lists = g_array_index(graph->uses, Uses, i).lists;
    for (UseKind kind = 0; kind < USE_COUNT; kind++) {
      unsigned count = lists[kind].count;
      lists[kind] = (PtxStatements){next, 0};
      next += count;
    }
  }
  for (unsigned i = 0; i < all->len; i++) {
    const Use *use = &g_array_index(all, Use, i);
    PtxStatements *list = &g_array_index(graph->uses, Uses, use->subject).lists[use->kind];
    if (!list->count || list->items[list->count - 1] != use->statement)
      list->items[list->count++] = use->statement;
  }
}

PtxGraph *ptx_graph_new(const PtxFunction *function) {
  PtxGraph *graph = g_new(PtxGraph, 1);
  *graph = (PtxGraph){function, g_hash_table_new(NULL, NULL),
                      g_array_new(FALSE, FALSE, sizeof(Uses)), .indirect = g_ptr_array_new()};
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Use));
  for (unsigned i = 0; i < function->body->len; i++) {
    const PtxStatement *statement = function->body->pdata[i];
    if (statement->kind == PTX_INSTRUCTION)
      add_instruction(graph, all, statement);
  }
  fill_lists(graph, all);
  return graph;
}

void ptx_graph_free(PtxGraph *graph) {
  if (!graph)
    return;
  g_hash_table_unref(graph->numbers);
  g_array_unref(graph->uses);
  g_free(graph->room);
  g_ptr_array_unref(graph->indirect);
  g_free(graph);
}

static PtxStatements find_list(const PtxGraph *graph, const void *subject, UseKind kind) {
  unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(graph->numbers, subject));
  if (!number)
    return (PtxStatements){0};
  return g_array_index(graph->uses, Uses, number - 1).lists[kind];
}

PtxStatements ptx_graph_all_writers(const PtxGraph *graph, const PtxVariable *reg) {
  return find_list(graph, reg, USE_WRITE);
}

PtxStatements ptx_graph_all_readers(const PtxGraph *graph, const PtxVariable *reg) {
  return find_list(graph, reg, USE_READ);
}

PtxStatements ptx_graph_jumps(const PtxGraph *graph, const PtxStatement *label) {
  if (label->kind != PTX_LABEL)
    return (PtxStatements){0};
  return find_list(graph, label, USE_JUMP);
}

bool ptx_falls_through(const PtxStatement *statement) {
  return statement->kind != PTX_INSTRUCTION || statement->instruction.guard ||
         !ptx_is_one_of(&statement->instruction, "bra brx ret exit trap");
}

// Appends the statements that can run just before this one.
static void add_predecessors(const PtxGraph *graph, const PtxStatement *statement,
                             GPtrArray *list) {
  void **body = graph->function->body->pdata;
  if (statement->index > 0 && ptx_falls_through(body[statement->index - 1]))
    g_ptr_array_add(list, body[statement->index - 1]);
  if (statement->kind != PTX_LABEL)
    return;
  PtxStatements jumps = ptx_graph_jumps(graph, statement);
  for (unsigned i = 0; i < jumps.count; i++)
    g_ptr_array_add(list, (void *)jumps.items[i]);
  g_ptr_array_extend(list, graph->indirect, NULL, NULL);
}

GPtrArray *ptx_graph_writers(const PtxGraph *graph, const PtxStatement *reader,
                             const PtxVariable *reg) {
  enum { WRITES = 1, REACHED = 2 };
  PtxStatements writes = ptx_graph_all_writers(graph, reg);
  GPtrArray *found = g_ptr_array_new();
  if (!writes.count)
    return found;
  if (writes.count == 1) {
    g_ptr_array_add(found, (void *)writes.items[0]);
    return found;
  }
  g_autofree guint8 *marks = g_malloc0(graph->function->body->len);
  for (unsigned i = 0; i < writes.count; i++)
    marks[writes.items[i]->index] = WRITES;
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
  for (unsigned i = 0; i < writes.count; i++)
    if (marks[writes.items[i]->index] & REACHED)
      g_ptr_array_add(found, (void *)writes.items[i]);
  return found;
}

bool ptx_graph_is_used(const PtxGraph *graph, const PtxInstruction *instruction) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  ptx_collect_names(instruction->operands, ptx_result_count(instruction), names);
  for (unsigned i = 0; i < names->len; i++) {
    const PtxVariable *reg = ptx_register(names->pdata[i]);
    if (ptx_graph_all_readers(graph, reg).count)
      return true;
    if (reg && g_ptr_array_find(graph->function->results, reg, NULL))
      return true;
  }
  return false;
}

bool ptx_graph_reads_unwritten(const PtxGraph *graph) {
  for (unsigned i = 0; i < graph->uses->len; i++) {
    const Uses *uses = &g_array_index(graph->uses, Uses, i);
    if (uses->lists[USE_READ].count && !uses->lists[USE_WRITE].count &&
        !g_ptr_array_find(graph->function->params, uses->subject, NULL))
      return true;
  }
  return false;
}
