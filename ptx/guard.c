// Puts a test before each instruction whose counterpart in C++ is undefined for some operands:
//
//   { .reg .pred wd_bad; setp.eq.s32 wd_bad, %r1, -2147483648; @wd_bad trap; }
//   abs.s32 %r2, %r1;
#include "ptx/guard.h"

// Appends a trap for when a register compares in this way with `limit`.
static void trap_if(GString *out, const PtxInstruction *instruction, unsigned operand,
                    const char *comparison, const char *type, const char *limit) {
  const PtxVariable *reg = ptx_register(&instruction->operands[operand]);
  if (!reg || reg->lanes > 1 || ptx_type_bits(reg->type) != ptx_type_bits(type))
    return;
  g_string_append_printf(out, "{ .reg .pred wd_bad; setp.%s.%s wd_bad, %s, %s;", comparison, type,
                         reg->name, limit);
  const PtxOperand *guard = instruction->guard;
  if (guard && guard->negated)
    g_string_append_printf(out, " @%s mov.pred wd_bad, 0;", guard->text);
  else if (guard)
    g_string_append_printf(out, " @!%s mov.pred wd_bad, 0;", guard->text);
  g_string_append(out, " @wd_bad trap; }\n");
}

static void guard_conversion(GString *out, const PtxInstruction *convert, const char *to,
                             const char *from) {
  if (!strchr("su", *to) || !(g_str_equal(from, "f32") || g_str_equal(from, "f64")))
    return;
  bool is_signed = *to == 's';
  double top = 2.0 * (double)((guint64)1 << (ptx_type_bits(to) - 1 - is_signed));
  g_autofree char *above = g_strdup_printf("%.1f", top);
  g_autofree char *below = g_strdup_printf("%.1f", is_signed ? -top : -1);
  trap_if(out, convert, 1, "geu", from, above);
  trap_if(out, convert, 1, is_signed ? "lt" : "le", from, below);
}

static void guard(GString *out, const PtxInstruction *instruction, bool all_arithmetic) {
  guint count = g_strv_length((char **)instruction->modifiers);
  if (count == 0 || instruction->count < 2)
    return;
  const char *type = instruction->modifiers[count - 1];
  // Narrower integers are promoted in C++, and cannot overflow in these ways.
  bool is_signed = g_str_equal(type, "s32") || g_str_equal(type, "s64");
  const char *lowest = g_str_equal(type, "s32") ? "0x80000000" : "0x8000000000000000";
  if (is_signed && ptx_is_one_of(instruction, all_arithmetic ? "abs neg" : "abs"))
    trap_if(out, instruction, 1, "eq", type, lowest);
  if (!all_arithmetic)
    return;
  if (ptx_is_one_of(instruction, "cvt") && count >= 2 && !ptx_has_modifier(instruction, "sat"))
    guard_conversion(out, instruction, instruction->modifiers[count - 2], type);
  if (instruction->count < 3 || ptx_type_is_float(type))
    return;
  if (ptx_is_one_of(instruction, "shl shr"))
    trap_if(out, instruction, 2, "ge", "u32", ptx_type_bits(type) == 64 ? "64" : "32");
  if (ptx_is_one_of(instruction, "div rem"))
    trap_if(out, instruction, 2, "eq", type, "0");
  if (is_signed && ptx_is_one_of(instruction, "div rem"))
    trap_if(out, instruction, 1, "eq", type, lowest);
}

static void print_guarded(GString *out, const PtxStatement *statement, void *all_arithmetic) {
  if (statement->kind == PTX_INSTRUCTION)
    guard(out, &statement->instruction, *(bool *)all_arithmetic);
  ptx_print_statement(out, statement);
}

char *ptx_guard(const PtxModule *module, bool all_arithmetic) {
  return ptx_print(module, print_guarded, &all_arithmetic);
}
