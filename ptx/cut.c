// Prints a trace as a kernel. Registers and parameters get new names, in the order of their use, so
// that like code in two functions gives the same text.
#include "ptx/cut.h"
#include "ptx/trace.h"

enum { COLUMN_BYTES = PTX_CUT_ROWS * sizeof(guint64) };

static const char START[] = "  .reg .b64 %in, %out, %at, %zero64;\n"
                            "  .reg .b32 %row, %word, %way, %zero32;\n"
                            "  .reg .b16 %zero16;\n"
                            "  .reg .pred %false;\n"
                            "  mov.u32 %way, 0;\n"
                            "  mov.u32 %row, %ctaid.x;\n"
                            "  mov.u32 %word, %ntid.x;\n"
                            "  mul.lo.u32 %row, %row, %word;\n"
                            "  mov.u32 %word, %tid.x;\n"
                            "  add.u32 %row, %row, %word;\n";
static const char ROW_ALONG_Y[] = "  mov.u32 %word, %ctaid.y;\n"
                                  "  mov.u32 %zero32, %ntid.y;\n"
                                  "  mad.lo.u32 %row, %word, %zero32, %row;\n"
                                  "  mov.u32 %word, %tid.y;\n"
                                  "  add.u32 %row, %row, %word;\n";
static const char POINTERS[] = "  mul.wide.u32 %at, %row, 8;\n"
                               "  ld.param.u64 %in, [inputs];\n"
                               "  cvta.to.global.u64 %in, %in;\n"
                               "  add.u64 %in, %in, %at;\n"
                               "  ld.param.u64 %out, [outputs];\n"
                               "  cvta.to.global.u64 %out, %out;\n"
                               "  add.u64 %out, %out, %at;\n"
                               "  ld.global.u64 %zero64, [%in];\n"
                               "  cvt.u32.u64 %zero32, %zero64;\n"
                               "  cvt.u16.u64 %zero16, %zero64;\n"
                               "  setp.ne.u32 %false, %zero32, 0;\n";

typedef struct {
  const PtxValues *values;
  PtxCut *cut;
  GHashTable *names;  // By variable.
  GHashTable *traced; // The set of statements.
  GString *declarations, *body;
  unsigned ways; // Taken branches so far.
  bool stores_way;
  bool fits; // False once something could not be written.
} Cutter;

static const char *name_of(Cutter *c, const PtxVariable *variable) {
  char *name = g_hash_table_lookup(c->names, variable);
  if (name)
    return name;
  name = g_strdup_printf("%%v%u", g_hash_table_size(c->names));
  g_hash_table_insert(c->names, (void *)variable, name);
  g_string_append_printf(c->declarations, "  %s %s;\n", variable->qualifiers, name);
  c->fits &= variable->lanes == 1 && ptx_type_bits(variable->type) <= 64;
  return name;
}

static void note_position(Cutter *c, const PtxOperand *special) {
  c->cut->reads_position = true;
  c->cut->reads_y |= g_str_equal(special->selector, ".y");
}

// A copy with the new names. `blocks` gets what it points to.
static PtxOperand *rename_operands(Cutter *c, const PtxOperand *operands, unsigned count,
                                   GPtrArray *blocks) {
  PtxOperand *copies = g_memdup2(operands, count * sizeof *operands);
  g_ptr_array_add(blocks, copies);
  for (unsigned i = 0; i < count; i++) {
    if (operands[i].variable)
      copies[i].text = name_of(c, operands[i].variable);
    else if (operands[i].kind == PTX_NAME && *operands[i].text == '%')
      note_position(c, &operands[i]);
    copies[i].items = rename_operands(c, operands[i].items, operands[i].count, blocks);
  }
  return copies;
}

static void print_renamed(Cutter *c, const PtxStatement *statement) {
  g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
  PtxStatement copy = *statement;
  PtxInstruction *instruction = &copy.instruction;
  copy.depth = 1;
  instruction->operands = rename_operands(c, instruction->operands, instruction->count, blocks);
  if (instruction->guard)
    instruction->guard = rename_operands(c, instruction->guard, 1, blocks);
  ptx_print_statement(c->body, &copy);
}

static void print_guard(Cutter *c, const PtxOperand *guard, bool inverted) {
  g_string_append(c->body, "  ");
  if (!guard)
    return;
  c->fits &= ptx_register(guard) != NULL;
  if (c->fits)
    g_string_append_printf(c->body, "@%s%s ", guard->negated != inverted ? "!" : "",
                           name_of(c, guard->variable));
}

static void note_constants(Cutter *c, const PtxStatement *statement) {
  for (unsigned i = 0; i < statement->instruction.count; i++) {
    PtxValue value = ptx_value_read(c->values, statement, i);
    if (value.kind == PTX_VALUE_CONSTANT)
      g_array_append_val(c->cut->constants, value.bits);
  }
}

// Inputs

static void add_parameter_input(Cutter *c, const PtxVariable *param, gint64 offset,
                                unsigned width) {
  unsigned number = 0;
  g_ptr_array_find(c->values->function->params, param, &number);
  c->fits &= offset >= 0 && width >= 8 && width <= 64 && (guint64)offset + width / 8 <= param->size;
  PtxCutInput input = {.width = width, .param = number, .offset = (size_t)offset};
  for (unsigned i = 0; i < c->cut->inputs->len; i++) {
    PtxCutInput *other = &g_array_index(c->cut->inputs, PtxCutInput, i);
    if (!other->column && other->param == input.param && other->offset == input.offset) {
      other->width = MAX(other->width, width);
      return;
    }
  }
  if (offset)
    input.name = g_strdup_printf("%s+%zu", param->name, input.offset);
  else
    input.name = g_strdup(param->name);
  g_array_append_val(c->cut->inputs, input);
}

static void print_parameter(Cutter *c, const PtxStep *step) {
  const PtxInstruction *load = &step->statement->instruction;
  unsigned width = ptx_type_bits(ptx_last_type(load));
  for (unsigned i = 0; i < MAX(load->operands[0].count, 1); i++)
    add_parameter_input(c, ptx_value_parameter(c->values, step->statement),
                        ptx_step_offset(c->values, step) + i * width / 8, width);
  print_renamed(c, step->statement);
}

static void print_input(Cutter *c, const PtxStep *step) {
  const PtxInstruction *instruction = &step->statement->instruction;
  g_autoptr(GPtrArray) results = ptx_step_results(step);
  for (unsigned i = 0; i < results->len; i++) {
    const PtxVariable *reg = results->pdata[i];
    g_autofree char *type = g_strdup_printf("b%u", ptx_type_bits(reg->type));
    const char *loaded = type;
    if (ptx_is_one_of(instruction, "ld ldu"))
      loaded = ptx_last_type(instruction);
    PtxCutInput input = {g_strdup(reg->name), ptx_type_bits(loaded), .column = c->cut->columns++};
    g_array_append_val(c->cut->inputs, input);
    c->fits &= input.width >= 8 && input.width <= 64;
    print_guard(c, instruction->guard, false);
    g_string_append_printf(c->body, "ld.global.%s %s, [%%in+%u];\n", loaded, name_of(c, reg),
                           input.column * COLUMN_BYTES);
  }
}

// A copy that the assembler cannot see through.
static void print_hidden_copy(Cutter *c, const PtxVariable *to, const PtxVariable *from) {
  unsigned width = ptx_type_bits(to->type);
  const char *target = name_of(c, to), *source = name_of(c, from);
  if (width == 0)
    g_string_append_printf(c->body, "xor.pred %s, %s, %%false;\n", target, source);
  else
    g_string_append_printf(c->body, "xor.b%u %s, %s, %%zero%u;\n", width, target, source, width);
}

static void print_shuffle(Cutter *c, const PtxStatement *statement) {
  const PtxVariable *to = ptx_value_made(statement).reg;
  const PtxVariable *from = ptx_register(&statement->instruction.operands[1]);
  c->fits &= to && from;
  if (!to || !from)
    return;
  print_guard(c, statement->instruction.guard, false);
  print_hidden_copy(c, to, from);
}

// Outputs

static void print_output(Cutter *c, const PtxOperand *guard, const char *type,
                         const PtxVariable *reg) {
  const char *name = name_of(c, reg);
  if (!ptx_type_bits(reg->type)) {
    g_string_append_printf(c->body, "  selp.u32 %%word, 1, 0, %s;\n", name);
    name = "%word";
    type = "b32";
  }
  print_guard(c, guard, false);
  g_string_append_printf(c->body, "st.global.%s [%%out+%u], %s;\n", type,
                         c->cut->outputs->len * COLUMN_BYTES, name);
  g_ptr_array_add(c->cut->outputs, g_strdup(reg->name));
}

static void print_store(Cutter *c, const PtxInstruction *store) {
  const PtxOperand *value = &store->operands[1];
  if (value->kind == PTX_VECTOR && value->count)
    value = value->items;
  const PtxVariable *reg = ptx_register(value);
  if (reg)
    print_output(c, store->guard, ptx_last_type(store), reg);
}

static bool is_read_outside(Cutter *c, PtxValue value) {
  g_autoptr(GPtrArray) readers = ptx_value_readers(c->values, value, G_MAXUINT);
  for (unsigned i = 0; i < readers->len; i++)
    if (!g_hash_table_contains(c->traced, readers->pdata[i]))
      return true;
  return false;
}

// Stores those that the rest of the function reads. That also keeps the assembler from merging
// instructions here which it has to keep apart there.
static void print_results(Cutter *c, const PtxStep *step) {
  g_autoptr(GPtrArray) results = ptx_step_results(step);
  for (unsigned i = 0; i < results->len; i++) {
    const PtxVariable *reg = results->pdata[i];
    if (!is_read_outside(c, (PtxValue){PTX_VALUE_RESULT, step->statement, .reg = reg}))
      continue;
    g_autofree char *type = g_strdup_printf("b%u", ptx_type_bits(reg->type));
    print_output(c, step->statement->instruction.guard, type, reg);
  }
}

// It keeps its direction, on which some bugs depend. %way tells where a thread has left.
static void print_branch(Cutter *c, const PtxStep *step) {
  print_guard(c, step->statement->instruction.guard, false);
  if (!step->taken) {
    g_string_append(c->body, "bra DONE;\n");
    return;
  }
  unsigned way = ++c->ways;
  g_string_append_printf(c->body, "bra WAY%u;\n  mov.u32 %%way, %u;\n  bra DONE;\nWAY%u:\n", way,
                         way, way);
  c->stores_way |= step->wanted;
}

static void print_end(Cutter *c) {
  g_string_append(c->body, "  mov.u32 %way, 0;\nDONE:\n");
  if (c->stores_way) {
    g_string_append_printf(c->body, "  st.global.b32 [%%out+%u], %%way;\n",
                           c->cut->outputs->len * COLUMN_BYTES);
    g_ptr_array_add(c->cut->outputs, g_strdup("the number of the first branch not taken"));
  }
  g_string_append(c->body, "  ret;\n}\n");
}

// The kernel

static void print_step(Cutter *c, const PtxStep *step) {
  const PtxInstruction *instruction = &step->statement->instruction;
  switch (step->kind) {
  case PTX_STEP_COMPUTE:
    print_renamed(c, step->statement);
    note_constants(c, step->statement);
    break;
  case PTX_STEP_PARAMETER:
    print_parameter(c, step);
    break;
  case PTX_STEP_INPUT:
    print_input(c, step);
    break;
  case PTX_STEP_SHUFFLE:
    print_shuffle(c, step->statement);
    break;
  case PTX_STEP_STORE:
    print_store(c, instruction);
    break;
  case PTX_STEP_BRANCH:
    print_branch(c, step);
    break;
  case PTX_STEP_MERGE:
    print_guard(c, NULL, false);
    print_hidden_copy(c, step->reg, step->reg);
    break;
  case PTX_STEP_UNKNOWN:
    g_assert_not_reached();
  }
  if (step->wanted)
    print_results(c, step);
}

static void print_head(Cutter *c, const char *arch, GString *out) {
  g_string_append_printf(out, ".version 99.9\n.target %s\n.address_size 64\n", arch);
  g_string_append(out, ".visible .entry " PTX_CUT_KERNEL "(");
  const PtxFunction *function = c->values->function;
  for (unsigned i = 0; function->is_kernel && i < function->params->len; i++) {
    const PtxVariable *param = function->params->pdata[i];
    size_t size = param->size;
    g_hash_table_insert(c->names, (void *)param, g_strdup_printf("param%u", i));
    g_string_append_printf(out, "%s param%u%s, ", param->qualifiers, i, param->dimensions);
    g_array_append_val(c->cut->param_sizes, size);
    c->fits &= size > 0 && size <= G_MAXINT16;
  }
  g_string_append(out, ".param .u64 inputs, .param .u64 outputs)\n{\n");
}

static void clear_input(void *input) { g_free(((PtxCutInput *)input)->name); }

PtxCut *ptx_cut(const PtxValues *values, const GPtrArray *statements, const char *arch) {
  g_autoptr(GArray) steps = ptx_trace(values, statements);
  if (!steps || steps->len > PTX_CUT_MOST_STEPS)
    return NULL;
  g_autoptr(PtxCut) cut = g_new(PtxCut, 1);
  *cut = (PtxCut){.inputs = g_array_new(FALSE, FALSE, sizeof(PtxCutInput)),
                  .columns = 1,
                  .param_sizes = g_array_new(FALSE, FALSE, sizeof(size_t)),
                  .outputs = g_ptr_array_new_with_free_func(g_free),
                  .constants = g_array_new(FALSE, FALSE, sizeof(guint64))};
  g_array_set_clear_func(cut->inputs, clear_input);
  g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) traced = g_hash_table_new(NULL, NULL);
  g_autoptr(GString) head = g_string_new(NULL), body = g_string_new(POINTERS);
  Cutter cutter = {values, cut, names, traced, head, body, .fits = true};
  print_head(&cutter, arch, head);
  for (unsigned i = 0; i < steps->len; i++)
    g_hash_table_add(traced, (void *)g_array_index(steps, PtxStep, i).statement);
  for (unsigned i = 0; i < steps->len; i++)
    print_step(&cutter, &g_array_index(steps, PtxStep, i));
  print_end(&cutter);
  if (!cutter.fits || !cut->outputs->len)
    return NULL;
  g_string_append(head, START);
  if (cut->reads_y)
    g_string_append(head, ROW_ALONG_Y);
  cut->text = g_strconcat(head->str, body->str, NULL);
  return g_steal_pointer(&cut);
}

void ptx_cut_free(PtxCut *cut) {
  if (!cut)
    return;
  g_free(cut->text);
  g_array_unref(cut->inputs);
  g_array_unref(cut->param_sizes);
  g_ptr_array_unref(cut->outputs);
  g_array_unref(cut->constants);
  g_free(cut);
}
