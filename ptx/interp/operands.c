// Decodes operands to registers and constants.
#include "ptx/interp/decoder.h"
#include "ptx/interp/matrix.h"

static unsigned bits_of(const Type *type) { return type->bits * type->lanes; }

static void append(Decoder *d, Operand operand) {
  g_array_append_val(d->function->operands, operand);
}

static Operand typed(const Type *type, Bank bank, unsigned index) {
  return (Operand){low_mask(bits_of(type)), type, .index = index, .bank = (guint8)bank};
}

static Operand constant(Decoder *d, const Type *type, guint64 bits) {
  Value value = value_exact(bits);
  g_array_append_val(d->function->constants, value);
  return typed(type, BANK_CONSTANTS, d->function->constants->len - 1);
}

static Operand preset(Decoder *d, const Type *type, const Special *special, gint64 offset) {
  GArray *presets = d->function->presets;
  for (guint i = 0; special && i < presets->len; i++)
    if (g_array_index(presets, Preset, i).special == special)
      return typed(type, BANK_REGISTERS, g_array_index(presets, Preset, i).index);
  Preset added = {d->function->register_count++, special, offset};
  g_array_append_val(presets, added);
  return typed(type, BANK_REGISTERS, added.index);
}

// A vector or a b128 takes several registers in a row.
static unsigned register_parts(const PtxVariable *variable) {
  if (variable->size == 16 && variable->lanes == 1)
    return 2;
  return MAX(variable->lanes, 1);
}

static unsigned register_of(Decoder *d, const PtxVariable *variable) {
  unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(d->registers, variable));
  if (known)
    return known - 1;
  unsigned index = d->function->register_count;
  d->function->register_count += register_parts(variable);
  g_hash_table_insert(d->registers, (void *)variable, GUINT_TO_POINTER(index + 1));
  return index;
}

static const Slot *slot_of(const Decoder *d, const PtxVariable *variable) {
  unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(d->slots, variable));
  if (!known)
    return NULL;
  return &g_array_index(d->function->slots, Slot, known - 1);
}

static unsigned selected_element(Decoder *d, const PtxOperand *name) {
  static const char letters[] = "xyzwrgba";
  const char *letter = NULL;
  if (strlen(name->selector) == 2)
    letter = strchr(letters, name->selector[1]);
  if (letter && (letter - letters) % 4 < name->variable->lanes)
    return (unsigned)(letter - letters) % 4;
  decoder_fail(d, "the vector %s does not fit here", name->text);
  return 0;
}

static Operand named_register(Decoder *d, const PtxOperand *name, const Type *type) {
  Operand operand = typed(type, BANK_REGISTERS, register_of(d, name->variable));
  operand.negated = name->negated;
  bool takes_selectors = d->form && d->form->row->name[0] == 'v';
  if (name->variable->lanes > 1)
    operand.index += selected_element(d, name);
  else if (*name->selector && !takes_selectors)
    decoder_fail(d, "%s has no part %s", name->text, name->selector);
  if (name->has_offset || *name->variable->dimensions)
    decoder_fail(d, "the interpreter lacks this use of the register %s", name->text);
  return operand;
}

static guint64 variable_address(Decoder *d, const PtxVariable *variable) {
  guint64 address = 0;
  const char *problem = variables_address(d->machine, variable, &address);
  if (problem)
    decoder_fail(d, "%s %s", variable->name, problem);
  return address;
}

static Operand named_value(Decoder *d, const PtxOperand *name, const Type *type) {
  const Slot *slot = slot_of(d, name->variable);
  if (slot)
    return preset(d, type, NULL, (gint64)(slot->offset + (guint64)name->value));
  if (name->variable)
    return constant(d, type, variable_address(d, name->variable) + (guint64)name->value);
  const Special *special = special_find(name->text, name->selector);
  if (special && !special_is_clock(special))
    return preset(d, type, special, 0);
  const Function *function = g_hash_table_lookup(d->machine->function_names, name->text);
  if (function)
    return constant(d, type, function->address);
  decoder_fail(d, "%s%s is not declared, or the interpreter lacks it", name->text, name->selector);
  return constant(d, type, 0);
}

static Operand scalar(Decoder *d, const PtxOperand *operand, const Type *type, bool is_result) {
  if (operand->kind == PTX_VECTOR && operand->count == 1)
    operand = operand->items;
  if (ptx_register(operand))
    return named_register(d, operand, type);
  if (is_result) {
    if (!g_str_equal(operand->text, "_"))
      decoder_fail(d, "its result is not a declared register");
    return typed(type, BANK_REGISTERS, REGISTER_SINK);
  }
  if (operand->kind == PTX_NAME)
    return named_value(d, operand, type);
  guint64 bits = 0;
  if (!variables_literal(operand, type, &bits))
    decoder_fail(d, "the interpreter cannot read the operand '%.40s'", operand->text);
  return constant(d, type, bits);
}

// A register that holds `count` values of the type.
static void add_parts(Decoder *d, const PtxOperand *operand, const Type *type, unsigned count) {
  const PtxVariable *variable = ptx_register(operand);
  if (!variable || register_parts(variable) != count) {
    decoder_fail(d, "an operand is not a register of %u parts", count);
    return;
  }
  for (unsigned i = 0; i < count; i++)
    append(d, typed(type, BANK_REGISTERS, register_of(d, variable) + i));
}

static void add_scalar(Decoder *d, const PtxOperand *operand, const Type *type, bool is_result) {
  if (type->bits == 128)
    add_parts(d, operand, form_type("b64"), 2);
  else
    append(d, scalar(d, operand, type, is_result));
}

static void add_vector(Decoder *d, const PtxOperand *operand, const Type *type, unsigned count,
                       bool is_result) {
  if (count == 1)
    add_scalar(d, operand, type, is_result);
  else if (operand->kind != PTX_VECTOR)
    add_parts(d, operand, type, count);
  else if (operand->count != count)
    decoder_fail(d, "a vector has %u parts, and not %u", operand->count, count);
  else
    for (unsigned i = 0; i < count; i++)
      append(d, scalar(d, &operand->items[i], type, is_result));
}

static void add_movable(Decoder *d, const PtxOperand *operand, const Type *type, bool is_result) {
  unsigned count = d->form->vector;
  if (count == 1 && operand->kind == PTX_VECTOR)
    count = operand->count;
  if (count == 1 && ptx_register(operand) && !*operand->selector)
    count = operand->variable->lanes;
  if (count == d->form->vector) {
    add_vector(d, operand, type, count, is_result);
    return;
  }
  if ((count != 2 && count != 4) || bits_of(type) / count < 8) {
    decoder_fail(d, "it cannot have %u parts", count);
    return;
  }
  char name[16];
  g_snprintf(name, sizeof name, "b%u", bits_of(type) / count);
  add_vector(d, operand, form_type(name), count, is_result);
}

static void add_address(Decoder *d, const PtxOperand *brackets, const Type *type) {
  if (brackets->kind != PTX_ADDRESS || brackets->count != 1) {
    decoder_fail(d, "the interpreter cannot read its address");
    return;
  }
  PtxOperand base = brackets->items[0];
  guint64 offset = 0;
  if (base.has_offset) {
    offset = (guint64)base.value;
    base.value = 0;
    base.has_offset = false;
  }
  const Type *wide = form_operand_type(d->form, 'l');
  const Slot *slot = slot_of(d, base.variable);
  Operand operand = typed(wide, BANK_REGISTERS, REGISTER_FRAME);
  if (slot)
    offset += slot->offset;
  else
    operand = scalar(d, &base, wide, false);
  if (ptx_register(&base))
    operand.mask = low_mask(ptx_type_bits(base.variable->type));
  else if (base.variable && d->form->space == SPACE_GENERIC)
    offset += memory_window(slot ? PTX_LOCAL : base.variable->space);
  operand.offset = (gint64)offset;
  operand.type = type ? type : wide; // That of what lies there, for an atomic's evaluator.
  append(d, operand);
}

static void add_fragment(Decoder *d, const PtxOperand *operand, char letter, bool is_result) {
  static const char letters[] = MATRIX_LETTERS;
  const Fragment fragment =
      matrix_fragment(d->form, (MatrixRole)(strchr(letters, letter) - letters));
  const Type *type = fragment.type;
  if (fragment.packed > 1 || type == form_type("tf32"))
    type = form_type("b32");
  add_vector(d, operand, type, fragment.registers, is_result);
}

void operands_add(Decoder *d, const PtxOperand *operand, char letter, bool is_result) {
  const Type *type = form_operand_type(d->form, letter);
  if (letter == 'A')
    add_address(d, operand, type);
  else if (strchr(MATRIX_LETTERS, letter))
    add_fragment(d, operand, letter, is_result);
  else if (letter == 'M')
    add_movable(d, operand, type, is_result);
  else if (letter == '*' || letter == '#')
    add_vector(d, operand, type, d->form->vector, is_result);
  else
    add_scalar(d, operand, type, is_result);
}

void operands_add_constant(Decoder *d, guint64 bits) {
  append(d, constant(d, form_type("b64"), bits));
}

void operands_add_sink(Decoder *d) {
  append(d, typed(form_type("pred"), BANK_REGISTERS, REGISTER_SINK));
}

void operands_add_passed(Decoder *d, const PtxOperand *operand, bool is_result) {
  const Slot *slot = slot_of(d, operand->variable);
  if (slot) {
    append(d, (Operand){.offset = (gint64)slot->offset,
                        .index = (guint32)operand->variable->size,
                        .bank = BANK_FRAME});
    return;
  }
  const Type *type = form_type("b64");
  if (ptx_register(operand))
    type = form_type(operand->variable->type);
  if (!type || bits_of(type) > 64 || operand->kind == PTX_FLOAT) {
    decoder_fail(d, "the interpreter cannot pass %s", operand->text);
    type = form_type("b64");
  }
  append(d, scalar(d, operand, type, is_result));
}
