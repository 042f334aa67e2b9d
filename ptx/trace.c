// Makes a trace in three passes:
//
//   1. Walk backwards from the last wanted statement to the function's start. Keep every branch on
//      the way, and each writer of a register that a kept step reads.
//   2. Going forwards, join the steps that share an input into sets.
//   3. Going backwards, keep the wanted steps, the branches in their sets, and what those read.
#include "ptx/trace.h"

static const char COMPUTING[] =
    "mov cvt add addc sub subc mul mad madc mul24 mad24 fma div rem abs neg min max sad dp2a dp4a "
    "and or xor not cnot lop3 shl shr shf popc clz brev bfind fns bfe bfi bmsk szext prmt set setp "
    "selp slct testp copysign rcp sqrt rsqrt sin cos lg2 ex2 tanh vadd vsub vabsdiff vmin vmax "
    "vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 "
    "vabsdiff4 vmin4 vmax4 vset4";

// Steps

static bool takes_address(const PtxValues *values, const PtxInstruction *instruction) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  ptx_collect_names(instruction->operands, instruction->count, names);
  for (unsigned i = 0; i < names->len; i++) {
    const PtxOperand *name = names->pdata[i];
    if (ptx_register(name) || g_ptr_array_find(values->function->params, name->variable, NULL))
      continue;
    if (name->variable || !strchr("%_", *name->text))
      return true;
  }
  return false;
}

static PtxStepKind kind_of(const PtxValues *values, const PtxStatement *statement) {
  const PtxInstruction *instruction = &statement->instruction;
  if (ptx_is_one_of(instruction, COMPUTING) && !takes_address(values, instruction))
    return PTX_STEP_COMPUTE;
  if (ptx_is_one_of(instruction, "ld") && ptx_has_modifier(instruction, "param")) {
    if (!ptx_value_parameter(values, statement)) // It is the result of a call.
      return PTX_STEP_UNKNOWN;
    if (values->function->is_kernel)
      return PTX_STEP_PARAMETER;
  }
  if (ptx_is_one_of(instruction, "ld ldu ldmatrix atom tex suld mma wmma wgmma"))
    return PTX_STEP_INPUT;
  if (ptx_is_one_of(instruction, "shfl") && instruction->count > 1)
    return PTX_STEP_SHUFFLE;
  if (ptx_is_one_of(instruction, "st") && instruction->count > 1)
    return PTX_STEP_STORE;
  if (ptx_is_one_of(instruction, "bra") && instruction->guard)
    return PTX_STEP_BRANCH;
  return PTX_STEP_UNKNOWN;
}

static void add_registers(const PtxOperand *operands, unsigned count, GPtrArray *registers) {
  for (unsigned i = 0; i < count; i++) {
    if (ptx_register(&operands[i]))
      g_ptr_array_add(registers, (void *)operands[i].variable);
    add_registers(operands[i].items, operands[i].count, registers);
  }
}

GPtrArray *ptx_step_results(const PtxStep *step) {
  GPtrArray *registers = g_ptr_array_new();
  if (step->kind == PTX_STEP_MERGE) {
    g_ptr_array_add(registers, (void *)step->reg);
    return registers;
  }
  const PtxInstruction *instruction = &step->statement->instruction;
  add_registers(instruction->operands, ptx_result_count(instruction), registers);
  if (ptx_has_modifier(instruction, "cc"))
    g_ptr_array_add(registers, (void *)&ptx_carry);
  return registers;
}

// A step with a guard may leave its results as they were, so it counts as reading them.
static GPtrArray *step_operands(const PtxStep *step) {
  if (step->kind == PTX_STEP_MERGE)
    return ptx_step_results(step);
  const PtxInstruction *instruction = &step->statement->instruction;
  GPtrArray *registers = g_ptr_array_new();
  if (instruction->guard) {
    add_registers(instruction->guard, 1, registers);
    g_ptr_array_extend_and_steal(registers, ptx_step_results(step));
  }
  bool reads_all = step->kind == PTX_STEP_COMPUTE || step->kind == PTX_STEP_PARAMETER;
  if (reads_all && instruction->count)
    add_registers(instruction->operands + 1, instruction->count - 1, registers);
  if (step->kind == PTX_STEP_SHUFFLE || step->kind == PTX_STEP_STORE)
    add_registers(instruction->operands + 1, 1, registers);
  if (ptx_reads_carry(instruction))
    g_ptr_array_add(registers, (void *)&ptx_carry);
  return registers;
}

static bool writes_any(const PtxStep *step, GHashTable *needed) {
  g_autoptr(GPtrArray) results = ptx_step_results(step);
  for (unsigned i = 0; i < results->len; i++)
    if (g_hash_table_contains(needed, results->pdata[i]))
      return true;
  return false;
}

// Keeps a step while going backwards: its operands are needed in the place of its results.
static void keep(GArray *steps, PtxStep step, GHashTable *needed) {
  g_autoptr(GPtrArray) results = ptx_step_results(&step), operands = step_operands(&step);
  for (unsigned i = 0; i < results->len; i++)
    if (((const PtxVariable *)results->pdata[i])->lanes == 1)
      g_hash_table_remove(needed, results->pdata[i]);
  for (unsigned i = 0; i < operands->len; i++)
    g_hash_table_add(needed, operands->pdata[i]);
  g_array_append_val(steps, step);
}

gint64 ptx_step_offset(const PtxValues *values, const PtxStep *step) {
  const PtxOperand *address = step->statement->instruction.operands[1].items;
  PtxValue base = ptx_value_of(values, step->statement, address);
  if (base.name == address)
    return address->value;
  return base.name->value + address->value;
}

// The first pass

typedef struct {
  const PtxValues *values;
  const GPtrArray *wanted;
  GArray *steps; // The last first.
  GHashTable *needed;
  unsigned earliest; // The lowest index so far.
} Walk;

static const PtxStatement *statement_at(const Walk *walk, unsigned index) {
  return walk->values->function->body->pdata[index];
}

static bool is_wanted(const Walk *walk, const PtxStatement *statement) {
  return g_ptr_array_find((GPtrArray *)walk->wanted, statement, NULL);
}

// The branch where the ways that meet at a label part, if nothing that matters lies between.
static const PtxStatement *find_parting(const Walk *walk, const PtxStatement *label) {
  unsigned top = label->index;
  for (unsigned i = label->index; i >= top && i > 0; i--) {
    const PtxStatement *statement = statement_at(walk, i);
    PtxStatements jumps = ptx_graph_jumps(walk->values->graph, statement);
    if (jumps.count)
      top = MIN(top, jumps.items[0]->index);
    if (statement->kind != PTX_INSTRUCTION)
      continue;
    if (is_wanted(walk, statement) || writes_any(&(PtxStep){.statement = statement}, walk->needed))
      return NULL;
  }
  if (top == label->index)
    return NULL;
  return statement_at(walk, top);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const PtxVariable *)a)->name, ((const PtxVariable *)b)->name);
}

static void keep_merges(Walk *walk, const PtxStatement *label) {
  g_autoptr(GList) registers = g_list_sort(g_hash_table_get_keys(walk->needed), compare_names);
  for (const GList *each = registers; each; each = each->next) {
    PtxStatements writers = ptx_graph_all_writers(walk->values->graph, each->data);
    if (writers.count > 1 && each->data != &ptx_carry)
      keep(walk->steps, (PtxStep){PTX_STEP_MERGE, label, .reg = each->data}, walk->needed);
  }
}

// The last jump before the earliest statement so far, or else the first.
static const PtxStatement *choose_jump(const Walk *walk, PtxStatements jumps) {
  const PtxStatement *chosen = jumps.items[0];
  for (unsigned i = 1; i < jumps.count; i++)
    if (jumps.items[i]->index < walk->earliest)
      chosen = jumps.items[i];
  return chosen;
}

static void keep_branch(Walk *walk, const PtxStatement *statement, bool taken) {
  if (statement->kind == PTX_INSTRUCTION && statement->instruction.guard &&
      ptx_is_one_of(&statement->instruction, "bra ret exit trap"))
    keep(walk->steps, (PtxStep){PTX_STEP_BRANCH, statement, .taken = taken}, walk->needed);
}

// The statement that runs before this one on the way, or NULL.
static const PtxStatement *step_back(Walk *walk, const PtxStatement *at) {
  if (at->index == 0)
    return NULL;
  const PtxStatement *above = statement_at(walk, at->index - 1);
  PtxStatements jumps = ptx_graph_jumps(walk->values->graph, at);
  bool falls = ptx_falls_through(above);
  if (jumps.count && (falls || jumps.count > 1)) {
    const PtxStatement *parting = find_parting(walk, at);
    if (parting)
      return parting;
    keep_merges(walk, at);
  }
  // The test of a loop may stand after its body. The way into it is then a jump over the body.
  if (jumps.count && (!falls || at->index > walk->earliest)) {
    const PtxStatement *jump = choose_jump(walk, jumps);
    keep_branch(walk, jump, true);
    return jump;
  }
  if (!falls)
    return NULL;
  keep_branch(walk, above, false);
  return above;
}

// False unless it passes all that is wanted, and gets to the start.
static bool walk_back(Walk *walk) {
  const PtxStatement *at = walk->wanted->pdata[0];
  for (unsigned i = 1; i < walk->wanted->len; i++)
    if (((const PtxStatement *)walk->wanted->pdata[i])->index > at->index)
      at = walk->wanted->pdata[i];
  g_autofree bool *visited = g_new0(bool, walk->values->function->body->len);
  unsigned passed = 0;
  for (; at && !visited[at->index]; at = step_back(walk, at)) {
    visited[at->index] = true;
    walk->earliest = MIN(walk->earliest, at->index);
    if (at->kind != PTX_INSTRUCTION)
      continue;
    PtxStep step = {.statement = at, .wanted = is_wanted(walk, at)};
    if (!step.wanted && !writes_any(&step, walk->needed))
      continue;
    step.kind = kind_of(walk->values, at);
    step.taken = step.kind == PTX_STEP_BRANCH;
    passed += step.wanted;
    keep(walk->steps, step, walk->needed);
  }
  return passed == walk->wanted->len && walk->earliest == 0;
}

// The second pass

// A step's set is that of `parents[step]`, until that is itself.
static unsigned find_set(unsigned *parents, unsigned step) {
  while (parents[step] != step)
    step = parents[step] = parents[parents[step]];
  return step;
}

// What stands for the parameter or the special register that a step reads, or NULL.
static const char *source_of(const PtxValues *values, const PtxStep *step) {
  g_autofree char *name = NULL;
  if (step->kind == PTX_STEP_PARAMETER)
    name =
        g_strdup_printf("%s+%" G_GINT64_FORMAT, ptx_value_parameter(values, step->statement)->name,
                        ptx_step_offset(values, step));
  if (step->kind == PTX_STEP_COMPUTE && step->statement->instruction.count == 2) {
    const PtxOperand *operand = &step->statement->instruction.operands[1];
    if (operand->kind == PTX_NAME && !operand->variable)
      name = g_strconcat(operand->text, operand->selector, NULL);
  }
  return g_intern_string(name);
}

// Constants join nothing. The sets of all wanted steps are joined to one more, after the last.
static unsigned *join_steps(const PtxValues *values, const GArray *steps) {
  unsigned *parents = g_new(unsigned, steps->len + 1);
  for (unsigned i = 0; i <= steps->len; i++)
    parents[i] = i;
  // By register or source: 1 more than the step that last gave it a value that may vary.
  g_autoptr(GHashTable) givers = g_hash_table_new(NULL, NULL);
  for (unsigned i = steps->len; i-- > 0;) {
    const PtxStep *step = &g_array_index(steps, PtxStep, i);
    g_autoptr(GPtrArray) operands = step_operands(step), results = ptx_step_results(step);
    const char *source = source_of(values, step);
    if (source) {
      g_ptr_array_add(operands, (char *)source);
      g_ptr_array_add(results, (char *)source);
    }
    bool varies = source || step->kind == PTX_STEP_INPUT || step->kind == PTX_STEP_UNKNOWN;
    for (unsigned j = 0; j < operands->len; j++) {
      unsigned giver = GPOINTER_TO_UINT(g_hash_table_lookup(givers, operands->pdata[j]));
      if (giver)
        parents[find_set(parents, giver - 1)] = i;
      varies |= giver != 0;
    }
    for (unsigned j = 0; j < results->len; j++)
      g_hash_table_insert(givers, results->pdata[j], GUINT_TO_POINTER(varies * (i + 1)));
    if (step->wanted)
      parents[find_set(parents, steps->len)] = i;
  }
  return parents;
}

// The third pass

static GArray *select_steps(const GArray *steps, unsigned *parents) {
  g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(PtxStep));
  g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
  for (unsigned i = 0; i < steps->len; i++) {
    PtxStep step = g_array_index(steps, PtxStep, i);
    bool decides =
        step.kind == PTX_STEP_BRANCH && find_set(parents, i) == find_set(parents, steps->len);
    if (!step.wanted && !decides && !writes_any(&step, needed))
      continue;
    if (step.kind == PTX_STEP_UNKNOWN || (step.wanted && step.kind == PTX_STEP_SHUFFLE))
      return NULL;
    keep(kept, step, needed);
  }
  GArray *forwards = g_array_new(FALSE, FALSE, sizeof(PtxStep));
  for (unsigned i = kept->len; i-- > 0;)
    g_array_append_val(forwards, g_array_index(kept, PtxStep, i));
  return forwards;
}

GArray *ptx_trace(const PtxValues *values, const GPtrArray *wanted) {
  g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(PtxStep));
  g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
  if (!walk_back(&(Walk){values, wanted, steps, needed, G_MAXUINT}))
    return NULL;
  g_autofree unsigned *parents = join_steps(values, steps);
  return select_steps(steps, parents);
}
