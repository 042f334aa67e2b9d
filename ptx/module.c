// Small questions about the parts of a module.
#include "ptx/module.h"

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier) {
  for (const char *const *each = instruction->modifiers; *each; each++) {
    if (**each != *modifier)
      continue;
    size_t length = strcspn(*each, ":");
    if (strncmp(*each, modifier, length) == 0 && !modifier[length])
      return true;
  }
  return false;
}

bool ptx_is_one_of(const PtxInstruction *instruction, const char *names) {
  const char *name = instruction->name;
  for (const char *at = names; (at = strchr(at, *name)); at++) {
    if (at > names && at[-1] != ' ')
      continue;
    size_t same = 1;
    while (name[same] && name[same] == at[same])
      same++;
    if (!name[same] && (at[same] == ' ' || !at[same]))
      return true;
  }
  return false;
}

unsigned ptx_type_bits(const char *type) {
  if (g_str_has_prefix(type, "bf") || g_str_has_prefix(type, "tf"))
    type++;
  if (!*type || !strchr("bsuf", *type) || !g_ascii_isdigit(type[1]))
    return 0;
  char *rest;
  guint64 bits = g_ascii_strtoull(type + 1, &rest, 10);
  if (bits > 1024)
    return 0;
  if (g_str_equal(rest, "x2"))
    return 2 * (unsigned)bits;
  if (g_str_equal(rest, "x4"))
    return 4 * (unsigned)bits;
  return *rest ? 0 : (unsigned)bits;
}

bool ptx_type_is_float(const char *type) { return ptx_type_bits(type) && strchr(type, 'f'); }

const PtxVariable *ptx_register(const PtxOperand *operand) {
  if (operand->variable && operand->variable->space == PTX_REGISTER)
    return operand->variable;
  return NULL;
}

void ptx_collect_names(const PtxOperand *operands, unsigned count, GPtrArray *names) {
  for (unsigned i = 0; i < count; i++) {
    if (operands[i].kind == PTX_NAME)
      g_ptr_array_add(names, (void *)&operands[i]);
    ptx_collect_names(operands[i].items, operands[i].count, names);
  }
}
