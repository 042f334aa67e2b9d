// Follows operands to their writers, and results to their readers.
#include "ptx/values.h"

enum { MOST_COPIES = 16 };

static const PtxStatement *statement_at(const PtxValues *values, unsigned index) {
  return values->function->body->pdata[index];
}

PtxValues *ptx_values_new(const PtxModule *module, const PtxFunction *function) {
  unsigned length = function->body->len;
  PtxValues *values = g_new(PtxValues, 1);
  *values = (PtxValues){module, function, ptx_graph_new(function), g_new0(unsigned, length + 1),
                        g_new0(int, length + 1)};
  unsigned stretch = 0;
  int loops = 0;
  for (unsigned i = 0; i < length; i++) {
    const PtxStatement *statement = statement_at(values, i);
    PtxStatements jumps = ptx_graph_jumps(values->graph, statement);
    if (jumps.count) {
      stretch = i;
      const PtxStatement *last = jumps.items[jumps.count - 1];
      if (last->index > i) {
        loops++;
        values->loops[last->index + 1]--;
      }
    }
    values->stretch[i] = stretch;
    loops += values->loops[i];
    values->loops[i] = loops;
  }
  return values;
}

void ptx_values_free(PtxValues *values) {
  if (!values)
    return;
  ptx_graph_free(values->graph);
  g_free(values->stretch);
  g_free(values->loops);
  g_free(values);
}

bool ptx_reads_carry(const PtxInstruction *instruction) {
  return ptx_is_one_of(instruction, "addc subc madc");
}

static const char *find_last_type(const PtxInstruction *instruction, unsigned *bits) {
  unsigned count = 0;
  while (instruction->modifiers[count])
    count++;
  *bits = 0;
  while (count-- > 0) {
    *bits = ptx_type_bits(instruction->modifiers[count]);
    if (*bits)
      return instruction->modifiers[count];
  }
  return "";
}

const char *ptx_last_type(const PtxInstruction *instruction) {
  return find_last_type(instruction, &(unsigned){0});
}

// Constants

static guint64 float_bits(const char *text, unsigned width) {
  char form = g_ascii_tolower(text[1]);
  if (form == 'f' || (form == 'd' && width == 64))
    return g_ascii_strtoull(text + 2, NULL, 16);
  union {
    double real;
    guint64 bits;
  } wide = {g_ascii_strtod(text, NULL)};
  if (form == 'd')
    wide.bits = g_ascii_strtoull(text + 2, NULL, 16);
  if (width == 64)
    return wide.bits;
  const union {
    float real;
    guint32 bits;
  } narrow = {(float)wide.real};
  return narrow.bits;
}

static PtxValue constant_of(const PtxInstruction *reader, const PtxOperand *operand) {
  unsigned width;
  find_last_type(reader, &width);
  if (width == 0 || width > 64)
    width = 64;
  guint64 bits = (guint64)operand->value;
  if (operand->kind == PTX_FLOAT)
    bits = float_bits(operand->text, width);
  return (PtxValue){PTX_VALUE_CONSTANT, .bits = bits & G_MAXUINT64 >> (64 - width), .width = width};
}

gint64 ptx_value_signed(PtxValue constant) {
  guint64 sign = (guint64)1 << (constant.width - 1);
  return (gint64)((constant.bits ^ sign) - sign);
}

static double float32_of(PtxValue constant) {
  const union {
    guint32 bits;
    float real;
  } narrow = {(guint32)constant.bits};
  return narrow.real;
}

static PtxValue double_constant(double real) {
  const union {
    double real;
    guint64 bits;
  } wide = {real};
  return (PtxValue){PTX_VALUE_CONSTANT, .bits = wide.bits, .width = 64};
}

PtxValue ptx_value_exact(const PtxValues *values, PtxValue value) {
  const PtxValue none = {.kind = PTX_VALUE_OTHER};
  if (value.kind == PTX_VALUE_CONSTANT && value.width == 32)
    return double_constant(float32_of(value));
  if (value.kind != PTX_VALUE_RESULT)
    return none;
  const PtxInstruction *instruction = &value.statement->instruction;
  if (!ptx_is_one_of(instruction, "add sub") || !g_str_equal(ptx_last_type(instruction), "f32"))
    return none;
  PtxValue left = ptx_value_read(values, value.statement, 0);
  PtxValue right = ptx_value_read(values, value.statement, 1);
  if (left.kind != PTX_VALUE_CONSTANT || right.kind != PTX_VALUE_CONSTANT)
    return none;
  if (ptx_is_one_of(instruction, "sub"))
    return double_constant(float32_of(left) - float32_of(right));
  return double_constant(float32_of(left) + float32_of(right));
}

// Writers

// How many of the statements come before this index.
static unsigned count_before(PtxStatements statements, unsigned index) {
  unsigned low = 0, high = statements.count;
  while (low < high) {
    unsigned middle = low + (high - low) / 2;
    if (statements.items[middle]->index < index)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool runs_whenever(const PtxStatement *writer, const PtxStatement *reader) {
  const PtxOperand *first = writer->instruction.guard, *second = reader->instruction.guard;
  if (!first)
    return true;
  return second && first->variable == second->variable && first->negated == second->negated;
}

static PtxValue value_in(const PtxValues *values, const PtxStatement *reader,
                         const PtxVariable *reg) {
  PtxValue value = {PTX_VALUE_MERGED, .reg = reg};
  PtxStatements writers = ptx_graph_all_writers(values->graph, reg);
  unsigned earlier = count_before(writers, reader->index);
  if (earlier == 0)
    return value;
  value.statement = writers.items[earlier - 1];
  unsigned stretch = values->stretch[reader->index];
  if (writers.count > 1 && value.statement->index < stretch)
    value.statement = statement_at(values, stretch);
  else if (writers.count == 1 || runs_whenever(value.statement, reader))
    value.kind = PTX_VALUE_RESULT;
  return value;
}

// A conversion between integers of one width counts.
static bool is_copy(const PtxInstruction *instruction) {
  if (instruction->count != 2 || instruction->operands[0].kind != PTX_NAME ||
      instruction->operands[1].kind == PTX_VECTOR || *instruction->operands[0].selector)
    return false;
  if (strcmp(instruction->name, "mov") == 0)
    return true;
  const char *const *types = instruction->modifiers;
  if (strcmp(instruction->name, "cvt") != 0 || !types[0] || !types[1] || types[2])
    return false;
  if (strcmp(types[0] + 1, types[1] + 1) != 0)
    return false;
  if (ptx_type_is_float(types[0]) || ptx_type_is_float(types[1]))
    return false;
  return ptx_type_bits(types[0]) >= 32;
}

PtxValue ptx_value_of(const PtxValues *values, const PtxStatement *reader,
                      const PtxOperand *operand) {
  for (unsigned copies = 0;; copies++) {
    if (operand->kind == PTX_INTEGER || operand->kind == PTX_FLOAT)
      return constant_of(&reader->instruction, operand);
    if (operand->kind != PTX_NAME)
      return (PtxValue){.kind = PTX_VALUE_OTHER};
    if (!ptx_register(operand))
      return (PtxValue){PTX_VALUE_NAMED, .name = operand};
    if (*operand->selector)
      return (PtxValue){.kind = PTX_VALUE_OTHER};
    PtxValue value = value_in(values, reader, operand->variable);
    value.copied = copies > 0;
    if (value.kind != PTX_VALUE_RESULT || copies == MOST_COPIES ||
        !is_copy(&value.statement->instruction))
      return value;
    reader = value.statement;
    operand = &reader->instruction.operands[1];
  }
}

// An operand by its number among those that are read. If there are too few, it gives NULL and
// leaves in *number how many more were asked for.
static const PtxOperand *find_read(const PtxInstruction *instruction, unsigned *number) {
  for (unsigned i = ptx_result_count(instruction); i < instruction->count; i++) {
    const PtxOperand *operands = &instruction->operands[i];
    unsigned count = 1;
    if (operands->kind == PTX_VECTOR) {
      count = operands->count;
      operands = operands->items;
    }
    if (*number < count)
      return &operands[*number];
    *number -= count;
  }
  return NULL;
}

const PtxVariable *ptx_register_read(const PtxInstruction *instruction, unsigned number) {
  const PtxOperand *operand = find_read(instruction, &number);
  if (!operand)
    return NULL;
  return ptx_register(operand);
}

const PtxVariable *ptx_register_written(const PtxInstruction *instruction, unsigned number) {
  if (!ptx_result_count(instruction))
    return NULL;
  const PtxOperand *results = instruction->operands;
  if (number < results->count)
    return ptx_register(&results->items[number]);
  if (number == 0)
    return ptx_register(results);
  return NULL;
}

PtxValue ptx_value_read(const PtxValues *values, const PtxStatement *reader, unsigned number) {
  const PtxOperand *operand = find_read(&reader->instruction, &number);
  if (operand)
    return ptx_value_of(values, reader, operand);
  if (number == 0 && ptx_reads_carry(&reader->instruction))
    return value_in(values, reader, &ptx_carry);
  return (PtxValue){.kind = PTX_VALUE_OTHER};
}

PtxValue ptx_value_made(const PtxStatement *statement) {
  return (PtxValue){PTX_VALUE_RESULT, .statement = statement,
                    .reg = ptx_register_written(&statement->instruction, 0)};
}

PtxValue ptx_value_at_start(const PtxValues *values, PtxValue value) {
  const PtxStatement *label = value.statement;
  if (value.kind != PTX_VALUE_MERGED || !label || label->kind != PTX_LABEL)
    return (PtxValue){.kind = PTX_VALUE_OTHER};
  PtxStatements writers = ptx_graph_all_writers(values->graph, value.reg);
  const PtxStatement *writer = writers.items[count_before(writers, label->index) - 1];
  if (is_copy(&writer->instruction))
    return ptx_value_read(values, writer, 0);
  return (PtxValue){PTX_VALUE_RESULT, .statement = writer, .reg = value.reg};
}

bool ptx_value_equal(PtxValue a, PtxValue b) {
  if (a.kind != b.kind || a.kind == PTX_VALUE_OTHER)
    return false;
  if (a.kind == PTX_VALUE_CONSTANT)
    return a.bits == b.bits;
  if (a.kind == PTX_VALUE_NAMED)
    return g_str_equal(a.name->text, b.name->text) &&
           g_str_equal(a.name->selector, b.name->selector) && a.name->value == b.name->value;
  return a.statement == b.statement && a.reg == b.reg;
}

// Readers

static void add_readers(const PtxValues *values, PtxValue value, unsigned copies, unsigned most,
                        GPtrArray *found) {
  PtxStatements readers = ptx_graph_all_readers(values->graph, value.reg);
  unsigned first = 0;
  if (value.statement)
    first = count_before(readers, value.statement->index + 1);
  for (unsigned i = first; i < readers.count && found->len < most; i++) {
    const PtxStatement *reader = readers.items[i];
    if (value_in(values, reader, value.reg).statement != value.statement)
      break; // The register has another value from here on.
    unsigned before = found->len;
    if (copies < MOST_COPIES && is_copy(&reader->instruction))
      add_readers(values, ptx_value_made(reader), copies + 1, most, found);
    // A copy whose readers cannot be told, as at the end of a loop, stands for them.
    if (found->len == before)
      g_ptr_array_add(found, (void *)reader);
  }
}

GPtrArray *ptx_value_readers(const PtxValues *values, PtxValue value, unsigned most) {
  GPtrArray *found = g_ptr_array_new();
  if (value.reg)
    add_readers(values, value, 0, most, found);
  return found;
}

const PtxVariable *ptx_value_parameter(const PtxValues *values, const PtxStatement *load) {
  const PtxInstruction *instruction = &load->instruction;
  if (!ptx_is_one_of(instruction, "ld") || !ptx_has_modifier(instruction, "param") ||
      instruction->count < 2 || instruction->operands[1].count != 1)
    return NULL;
  PtxValue address = ptx_value_of(values, load, instruction->operands[1].items);
  if (address.kind != PTX_VALUE_NAMED ||
      !g_ptr_array_find(values->function->params, address.name->variable, NULL))
    return NULL;
  return address.name->variable;
}

PtxValue ptx_value_parameter_at(const PtxValues *values, PtxValue load) {
  const PtxValue none = {.kind = PTX_VALUE_OTHER};
  if (load.kind != PTX_VALUE_RESULT || !values->function->is_kernel)
    return none;
  if (!ptx_value_parameter(values, load.statement))
    return none;
  const PtxOperand *address = load.statement->instruction.operands[1].items;
  guint64 offset = 0;
  for (unsigned i = 0; i < values->function->params->len; i++) {
    const PtxVariable *parameter = values->function->params->pdata[i];
    guint64 align = MAX(parameter->align, 1);
    offset = (offset + align - 1) / align * align;
    if (parameter == address->variable)
      return (PtxValue){PTX_VALUE_CONSTANT, .bits = offset + (guint64)address->value, .width = 64};
    offset += parameter->size;
  }
  return none;
}

PtxValue ptx_value_returned_at(const PtxValues *values, PtxValue store) {
  const PtxValue none = {.kind = PTX_VALUE_OTHER};
  if (store.kind != PTX_VALUE_RESULT)
    return none;
  const PtxInstruction *instruction = &store.statement->instruction;
  if (!ptx_is_one_of(instruction, "st") || !instruction->count ||
      instruction->operands[0].count != 1)
    return none;
  const PtxOperand *address = instruction->operands[0].items;
  if (!g_ptr_array_find(values->function->results, address->variable, NULL))
    return none;
  return (PtxValue){PTX_VALUE_CONSTANT, .bits = (guint64)address->value, .width = 64};
}
